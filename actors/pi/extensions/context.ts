import { klona } from "klona/json";
import type { Fields } from "../../../events/common/json.ts";
import { inLanes } from "../../../events/queue.ts";
import type { CompactionResult } from "../../../projections/pi/events.ts";
import { protectedPaths } from "../../sdk/index.ts";
import type { Context } from "./extension.ts";
import { registryView } from "./models/registry-view.ts";
import type { ExtensionRuntime } from "./runtime.ts";
import { sessionView } from "./session-view.ts";
import { uiOf } from "./ui.ts";

interface CompactOptions {
  customInstructions?: string;
  onComplete?(result: CompactionResult): void;
  onError?(error: Error): void;
}

function methodsOf(runtime: ExtensionRuntime): Fields {
  return {
    isIdle: () => runtime.session.isIdle,
    isProjectTrusted(): boolean {
      const { workspace, cwd, agentDir } = runtime.agent;
      // As in Pi, a project with nothing to ask about counts as trusted.
      return workspace.trust.trusted || protectedPaths(cwd, agentDir).length === 0;
    },
    hasPendingMessages: () => inLanes(runtime.session.state.activity.queue, "steer", "followUp").length > 0,
    abort: () => void runtime.session.abort(),
    getSystemPrompt: () => runtime.session.systemPrompt,
    getContextUsage: () => runtime.session.contextUsage,
    shutdown(): void {
      const { mode, onShutdown } = runtime.home.options;
      // A print run ends by itself.
      if (mode !== "print" && mode !== "json") void runtime.session.idle().then(onShutdown);
    },
    compact({ customInstructions, onComplete, onError }: CompactOptions = {}): void {
      // Subscribers hear of a failure from the session itself.
      runtime.session.compact(customInstructions).then(onComplete, onError ?? ((): void => {}));
    },
  };
}

/** The `ctx` of handlers. Each field is read when it is used, and throws once the session is gone. */
export function contextOf(runtime: ExtensionRuntime): Context {
  const { home } = runtime;
  const [ui, modelRegistry] = [uiOf(runtime), registryView(runtime)];
  let sessionManager: object | undefined;
  const fields: Record<string, () => unknown> = {
    ui: () => ui,
    mode: () => home.options.mode ?? "print",
    hasUI: () => home.options.ui !== undefined,
    cwd: () => home.cwd,
    sessionManager(): object {
      sessionManager ??= sessionView(runtime.session, runtime.agent);
      return sessionManager;
    },
    modelRegistry: () => modelRegistry,
    model: () => klona(runtime.session.model),
    scopedModels: () => klona(runtime.scopedModels),
    thinkingLevel: () => runtime.session.thinkingLevel,
    signal: () => runtime.session.signal,
    agent: () => runtime.agent,
  };
  const context = methodsOf(runtime);
  for (const [name, read] of Object.entries(fields)) {
    const get = (): unknown => {
      runtime.assertLive();
      return read();
    };
    Object.defineProperty(context, name, { get, enumerable: true, configurable: true });
  }
  return context;
}

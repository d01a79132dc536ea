import type { Agent, AgentOptions, Session, Settings } from "../../sdk/index.ts";
import type { Extension } from "../extensions/extension.ts";
import { Asking } from "../extensions/hooks/asking.ts";
import { beforeToolCall } from "../extensions/hooks/calls.ts";
import type { ExtensionRuntime, Home } from "../extensions/runtime.ts";

/** The settings of the parent's process, with its rules in every layer: a child in another folder would not read them. */
export function settingsUnder({ agent, options }: Home, wished: Settings = {}): Settings {
  const layers = [wished, options.settings, agent?.settings.project].map((layer) => layer?.permissions);
  const [ask, deny] = (["ask", "deny"] as const).map((list) => layers.flatMap((rules) => rules?.[list] ?? []));
  const allow = [wished, options.settings].flatMap((layer) => layer?.permissions?.allow ?? []);
  return { ...wished, ...options.settings, permissions: { allow, ask, deny } };
}

/** The extensions of an agent and of those above it. */
function lineage(home?: Home): { runtime: ExtensionRuntime; extension: Extension }[] {
  const { runtime } = home ?? {};
  return runtime ? [...runtime.extensions.map((extension) => ({ runtime, extension })), ...lineage(home?.parent)] : [];
}

/** Those that a child must load for itself. Another process needs all guards. */
export function guardingExtensionsOf(home: Home, isOtherProcess: boolean = false): Extension[] {
  return lineage(home)
    .map(({ extension }) => extension)
    .filter((one) => one.hasShell || (isOtherProcess && one.handles("tool_call")))
    .filter(({ sourceInfo }) => sourceInfo.source !== "inline");
}

export function guardOptionsOf(home: Home, wished?: Settings): AgentOptions {
  const { agent, options } = home;
  const mode = agent?.session
    ? { permissions: agent.session.guards.mode }
    : { ask: options.ask, permissions: options.permissions };
  return { ...mode, settings: settingsUnder(home, wished), canAsk: personOf(home) !== undefined };
}

/** Tells of each change to a session's guards. Returns the way to stop. */
export function onGuardsChanged(session: Session, listener: () => void): () => void {
  return session.follow(({ record }) => void (record?.event.type === "guards.changed" && listener()));
}

/** Keeps an open child in its parent's mode, with what the user has allowed there, for as long as it lives. */
export function followMode(child: Agent, parent: Session): void {
  const copy = (): void => child.session.setGuards({ mode: parent.guards.mode, allowed: parent.guards.allowed });
  copy();
  child.sessions$.subscribe({ complete: onGuardsChanged(parent, () => child.session.isOpen && copy()) });
}

/** The parent's own `tool_call` handlers judge a child's calls, since only they know what the user has told them. */
export function askParentsGuards(child: Session, home: Home): void {
  const guards = (): ReturnType<typeof lineage> =>
    lineage(home).filter(({ extension }) => extension.handles("tool_call"));
  if (guards().length === 0) return;
  child.addHooks({
    name: "parent",
    async beforeToolCall(call): ReturnType<typeof beforeToolCall> {
      let { args } = call;
      for (const { runtime, extension } of guards()) {
        const asking = beforeToolCall(new Asking(runtime, extension, call.signal), { ...call, args });
        const verdict = await child.whileAsking(asking);
        if (verdict?.block) return verdict;
        args = verdict?.args ?? args;
      }
      return args === call.args ? undefined : { args };
    },
  });
}

/** The user interface of the topmost agent. */
export function personOf({ options, parent }: Home): AgentOptions["ui"] {
  return parent ? personOf(parent) : options.ui;
}

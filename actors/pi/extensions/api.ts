import { klona } from "klona/json";
import { UserError } from "../../../events/common/errors.ts";
import { isRecord } from "../../../events/common/json.ts";
import type { EntryOf } from "../../../events/entries.ts";
import type { Content } from "../../../events/messages.ts";
import type { ModelSpec, ThinkingLevel } from "../../../events/model.ts";
import { standInVariables } from "../children/pi-command.ts";
import { describeCommands } from "./commands.ts";
import type { ExecOptions } from "./exec.ts";
import type { Command, Extension, Flag, Handler, Renderer, Shortcut, ToolDefinition } from "./extension.ts";
import { serverMethods } from "./mcp-servers.ts";
import { type CustomDraft, sendMessage, sendUserMessage } from "./messages.ts";
import { providerMethods } from "./models/registry-view.ts";
import type { ExtensionRuntime } from "./runtime.ts";
import { describeTools } from "./tools.ts";

type Methods = Record<string, (...args: never[]) => unknown>;

const TOOL_NAME = /^[\w-]{1,64}$/;

/** One tool that a provider refuses would fail every request. */
function checkTool({ name, description, parameters, execute }: ToolDefinition): void {
  if (typeof name !== "string" || !TOOL_NAME.test(name))
    throw new UserError(`The tool name "${name}" must be 1 to 64 letters, digits, hyphens and underscores.`);
  if (typeof description !== "string") throw new UserError(`The tool ${name} has no description.`);
  if (!isRecord(parameters)) throw new UserError(`The tool ${name} needs an object schema as its parameters.`);
  if (typeof execute !== "function") throw new UserError(`The tool ${name} has no execute function.`);
}

function registrations(runtime: ExtensionRuntime, extension: Extension): Methods {
  const { handlers } = extension;
  return {
    on(event: string, handler: Handler): () => void {
      const own: Handler = (...args) => handler(...args);
      handlers.set(event, [...(handlers.get(event) ?? []), own]);
      return (): void => void handlers.set(event, handlers.get(event)?.filter((other) => other !== own) ?? []);
    },
    registerTool(tool: ToolDefinition): void {
      checkTool(tool);
      extension.tools.set(tool.name, tool);
    },
    registerCommand: (name: string, command: Command) => void extension.commands.set(name, command),
    registerShortcut: (key: string, shortcut: Shortcut) => void extension.shortcuts.set(key, shortcut),
    registerFlag: (name: string, flag: Flag) => void extension.flags.set(name, flag),
    registerMessageRenderer: (type: string, renderer: Renderer) => void extension.messageRenderers.set(type, renderer),
    registerEntryRenderer: (type: string, renderer: Renderer) => void extension.entryRenderers.set(type, renderer),
    registerToolRenderer: (resolver: Extension["toolRenderers"][number]) => void extension.toolRenderers.push(resolver),
    registerMarkdownTransformer(
      transform: Renderer,
      { messageTypes = ["user", "assistant", "assistant-thinking"] }: { messageTypes?: string[] } = {},
    ): void {
      extension.markdownTransformer = { transform, messageTypes };
    },
    ...providerMethods(runtime, () => extension),
  };
}

function actions(runtime: ExtensionRuntime, extension: Extension): Methods {
  const unawaited = (doing: string, work: Promise<unknown>): void =>
    void work.catch((error) => runtime.ended.aborted || runtime.report(extension, doing, error));
  return {
    sendMessage: (message: CustomDraft, options?: object) =>
      runtime.session && unawaited("send_message", sendMessage(runtime, message, options)),
    sendUserMessage: (content: string | Content, options?: object) =>
      unawaited("send_user_message", sendUserMessage(runtime, content, options)),
    appendEntry: (customType: string, data?: unknown) =>
      void runtime.session.append({ type: "custom", customType, data }),
    appendUsage: ({ kind, provider, model, usage }: EntryOf<"usage">) =>
      void runtime.session.append({ type: "usage", kind, provider, model, usage }),
    setSessionName: (name: string) => runtime.session.setName(name),
    getSessionName: () => runtime.session.name,
    setLabel: (entryId: string, label?: string) => runtime.session.setLabel(entryId, label),
    getActiveTools: () => runtime.session.tools.active().map(({ name }) => name),
    getAllTools: () => describeTools(runtime),
    setActiveTools(names: string[]): void {
      const { tools } = runtime.session;
      tools.setActive(names.filter((name) => tools.get(name)));
    },
    getCommands: () => describeCommands(runtime),
    getSettings: () => klona(runtime.home.agent?.settings.current ?? {}),
    async setModel({ provider, id }: ModelSpec): Promise<boolean> {
      const { models } = runtime.agent;
      const model = models.hasCredentials(provider) ? await models.find(provider, id) : undefined;
      if (model) runtime.session.setModel(model);
      return model !== undefined;
    },
    getThinkingLevel: () => runtime.session.thinkingLevel,
    setThinkingLevel: (level: ThinkingLevel) => runtime.session.setThinkingLevel(level),
    getFlag(name: string): boolean | string | undefined {
      const flag = extension.flags.get(name);
      const given = flag && runtime.home.options.flags?.get(name);
      if (given === undefined) return flag?.default;
      return flag?.type === "boolean" ? true : given;
    },
    exec: async (command: string, args: string[] = [], options: ExecOptions = {}) =>
      (await import("./exec.ts")).exec(
        command,
        args,
        { ...options, cwd: options.cwd ?? runtime.home.cwd },
        { ...process.env, ...standInVariables(runtime.home) },
      ),
    ...serverMethods(runtime, extension),
  };
}

/** The `pi` that an extension's factory is given. */
export function apiOf(runtime: ExtensionRuntime, extension: Extension): object {
  const guarded = (methods: Methods, afterwards?: () => void): Methods =>
    Object.fromEntries(
      Object.entries(methods).map(([name, method]) => [
        name,
        (...args: never[]): unknown => {
          runtime.assertLive();
          const result = method(...args);
          afterwards?.();
          return result;
        },
      ]),
    );
  return {
    ...guarded(registrations(runtime, extension), () => runtime.changed()),
    ...guarded(actions(runtime, extension)),
    events: guarded({
      emit: runtime.bus.emit,
      on: (channel: string, listener: (data: unknown) => unknown) =>
        runtime.bus.on(channel, (data) => runtime.attempt(extension, channel, () => listener(data))),
    }),
  };
}

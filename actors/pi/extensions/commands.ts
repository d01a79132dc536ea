import type { Fields } from "../../../events/common/json.ts";
import type { PromptCommand, Session, Switched } from "../../sdk/index.ts";
import type { Context, Extension } from "./extension.ts";
import { promptOptionsOf } from "./hooks/prompt-options.ts";
import { sendMessage, sendUserMessage } from "./messages.ts";
import type { ExtensionRuntime } from "./runtime.ts";
import { writableSessionView } from "./session-view.ts";

interface Replacing {
  withSession?(context: Context): Promise<void>;
}

interface TreeOptions {
  summarize?: boolean;
  customInstructions?: string;
  label?: string;
}

/** Each session's extensions, so that a command can go on in the session that replaces its own. */
const runtimes = new WeakMap<Session, ExtensionRuntime>();

/** What only a command may do. In a handler that the loop waits for, these would wait for ever. */
function controlsOf(runtime: ExtensionRuntime, extension: Extension): Fields {
  const goOn = async (change: Promise<Switched>, { withSession }: Replacing): Promise<Switched> => {
    const { agent } = runtime;
    const { cancelled } = await change;
    const next = runtimes.get(agent.session);
    if (cancelled || !withSession || !next) return { cancelled };
    await next.run(extension, withSession, {
      ...controlsOf(next, extension),
      sendMessage: sendMessage.bind(undefined, next),
      sendUserMessage: sendUserMessage.bind(undefined, next),
    });
    return { cancelled };
  };
  return {
    getSystemPromptOptions: () => promptOptionsOf(runtime),
    waitForIdle: () => runtime.sent().then(() => runtime.session.idle()),
    newSession(
      options: Replacing & { parentSession?: string; setup?(view: object): Promise<void> } = {},
    ): Promise<Switched> {
      const { agent } = runtime;
      const prepare = async (session: Session): Promise<void> => options.setup?.(writableSessionView(session, agent));
      return goOn(agent.newSession({ parent: options.parentSession, prepare }), options);
    },
    fork: (entryId: string, options: Replacing & { position?: "before" | "at" } = {}) =>
      goOn(runtime.agent.fork(entryId, options.position), options),
    switchSession: (path: string, options: Replacing = {}) => goOn(runtime.agent.switchSession(path), options),
    async navigateTree(entryId: string, { summarize, customInstructions, label }: TreeOptions = {}): Promise<Switched> {
      const { cancelled, editorText } = await runtime.session.navigate(entryId, {
        summarize,
        instructions: customInstructions,
        label,
      });
      const editor = runtime.screen as { getEditorText?(): string; setEditorText?(text: string): void };
      // What the user is typing stays.
      if (editorText && editor.getEditorText?.().trim() === "") editor.setEditorText?.(editorText);
      return { cancelled };
    },
    reload: () => runtime.agent.reload(),
  };
}

/** Commands that share a name become `name:1`, `name:2` and so on. */
export function commandsOf(runtime: ExtensionRuntime): PromptCommand[] {
  runtimes.set(runtime.session, runtime);
  return runtime.extensions.flatMap((extension) =>
    [...extension.commands].map(([name, command]): PromptCommand => {
      const rivals = runtime.extensions.filter(({ commands }) => commands.has(name));
      return {
        name: rivals.length > 1 ? `${name}:${rivals.indexOf(extension) + 1}` : name,
        description: command.description,
        sourceInfo: extension.sourceInfo,
        completeArguments:
          command.getArgumentCompletions &&
          (async (prefix): ReturnType<NonNullable<PromptCommand["completeArguments"]>> => {
            const items = await runtime.attempt(extension, "command", () => command.getArgumentCompletions?.(prefix));
            return Array.isArray(items) ? items : undefined;
          }),
        async run(args): Promise<void> {
          // The user may have logged in since the models were listed.
          await runtime.home.models.refresh();
          try {
            await runtime.run(extension, (context) => command.handler(args, context), controlsOf(runtime, extension));
          } catch (error) {
            // The command may have replaced the session that would report this.
            runtime.report(extension, "command", error);
          }
          await runtime.sent();
        },
      };
    }),
  );
}

/** What `pi.getCommands` lists. */
export function describeCommands({ session, agent }: ExtensionRuntime): Fields[] {
  const describe =
    (source: string, prefix = ""): ((command: Omit<PromptCommand, "run">) => Fields) =>
    ({ name, description, sourceInfo }): Fields => ({ name: prefix + name, description, source, sourceInfo });
  return [
    ...[...session.inputs.commands.values()].map(describe("extension")),
    ...agent.resources.templates.map(describe("prompt")),
    ...agent.resources.skills.map(describe("skill", "skill:")),
  ];
}

import { klona } from "klona/json";
import type { Fields } from "../../../../events/common/json.ts";
import type { Input, InputHandler, MoveOptions } from "../../../sdk/index.ts";
import type { Extension } from "../extension.ts";
import type { ExtensionRuntime } from "../runtime.ts";
import { viewOf } from "../session-view.ts";
import type { Notifier } from "./notifier.ts";

type Answer<Name extends keyof InputHandler> = InputHandler[Name] extends
  | ((...args: never[]) => infer Result)
  | undefined
  ? Result
  : never;

async function onInput(runtime: ExtensionRuntime, extension: Extension, input: Input): Answer<"onInput"> {
  const { text, source, whileBusy: streamingBehavior } = input;
  const event = {
    type: "input",
    text,
    images: input.images.length ? klona(input.images) : undefined,
    source,
    streamingBehavior,
  };
  let isChanged = false;
  const take = (answer: Fields): boolean => {
    if (answer.action !== "transform") return answer.action !== "handled";
    Object.assign(event, { text: String(answer.text ?? event.text), images: answer.images ?? event.images });
    isChanged = true;
    return true;
  };
  if (!(await runtime.dispatch(extension, event, { take }))) return "handled";
  return isChanged ? { text: event.text, images: event.images } : undefined;
}

/** A handler that fails may have meant the command to run elsewhere, so it does not run here. */
async function onShell(runtime: ExtensionRuntime, extension: Extension, shell: Fields): Answer<"onShell"> {
  for (const handler of extension.handlers.get("user_bash") ?? []) {
    try {
      const event = { type: "user_bash", ...shell, cwd: runtime.home.cwd };
      const answer = await runtime.patience.wait(runtime.run(extension, (context) => handler(event, context)));
      if (answer) return answer;
    } catch (error) {
      runtime.report(extension, "user_bash", error);
      const output = `The command did not run, because ${extension.path} failed.`;
      return { result: { output, exitCode: 1, cancelled: false, truncated: false } };
    }
  }
  return undefined;
}

async function onMove(
  runtime: ExtensionRuntime,
  extension: Extension,
  { toId, chosenId }: { toId: string | null; chosenId: string | null },
  options: MoveOptions,
): Answer<"onMove"> {
  if (!extension.handles("session_before_tree")) return undefined;
  const { session } = runtime;
  const oldLeafId = session.state.branch.leafId;
  const { ancestorId, left } = session.tree().between(oldLeafId, toId);
  const preparation = {
    ...{ targetId: chosenId, oldLeafId, commonAncestorId: ancestorId, entriesToSummarize: left.map(viewOf) },
    ...{ userWantsSummary: Boolean(options.summarize), customInstructions: options.instructions, label: options.label },
  };
  const changed = { ...options };
  const take = ({ cancel, summary, customInstructions, label }: Fields): boolean => {
    Object.assign(changed, {
      summary: (options.summarize && summary) || changed.summary,
      instructions: customInstructions ?? changed.instructions,
      label: label ?? changed.label,
    });
    return !cancel;
  };
  const event = { type: "session_before_tree", preparation, signal: runtime.ended };
  return (await runtime.dispatch(extension, event, { take })) ? changed : "cancelled";
}

/** What one extension makes of the user's prompts, shell commands and moves in the tree. */
export function inputHandlerOf(runtime: ExtensionRuntime, extension: Extension, notifier: Notifier): InputHandler {
  return {
    name: extension.path,
    get onInput(): InputHandler["onInput"] {
      return extension.handles("input") ? (input): Answer<"onInput"> => onInput(runtime, extension, input) : undefined;
    },
    onShell: (shell) => onShell(runtime, extension, shell),
    async onMove(target, options): Answer<"onMove"> {
      const answer = await onMove(runtime, extension, target, options);
      notifier.summaryIsTheirs = answer !== "cancelled" && (answer ?? options).summary !== undefined;
      return answer;
    },
  };
}

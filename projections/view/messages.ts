import type { Entry } from "../../events/entries.ts";
import type { AssistantMessage, BashExecutionMessage, Message } from "../../events/messages.ts";
import type { BlockEvent } from "../../events/model.ts";
import { closeAllCalls, closeCall, newCall, outcomeOf, trackCall } from "./calls.ts";
import { itemAt } from "./sequence.ts";
import { add, type Item, lastItem, notify, put, type ShellItem, type View } from "./state.ts";

export function withBlockEvent(view: View, event: BlockEvent): View {
  const index = view.blocks[event.contentIndex] ?? view.items.length;
  const before = itemAt(view.items, index);
  const next = put(view, index, grown(before, event));
  return before ? next : { ...next, blocks: { ...view.blocks, [event.contentIndex]: index } };
}

function grown(before: Item | undefined, event: BlockEvent): Item {
  const kind = event.type.startsWith("text") ? "text" : "thinking";
  switch (event.type) {
    case "text_start":
    case "thinking_start":
      return { kind, text: "", live: true };
    case "text_delta":
    case "thinking_delta":
      return { kind, text: (before?.kind === kind ? before.text : "") + event.delta, live: true };
    case "text_end":
    case "thinking_end":
      return { kind, text: event.content, live: false };
    case "toolcall_start":
      return newCall(event.id, event.toolName, {}, "streaming");
    case "toolcall_delta": {
      const call = before?.kind === "call" ? before : newCall("", "", {}, "streaming");
      return { ...call, argsText: (call.argsText ?? "") + event.delta };
    }
    case "toolcall_end":
      return itemOf(event.toolCall);
  }
}

function itemOf(block: AssistantMessage["content"][number] | undefined): Item {
  if (block?.type === "toolCall") return newCall(block.id, block.name, block.arguments, "waiting");
  if (block?.type === "thinking") return { kind: "thinking", text: block.thinking, live: false };
  return { kind: "text", text: block?.text ?? "", live: false };
}

/** The finished reply takes the places of what streamed. A place that is left over holds an empty text. */
function withFinalBlocks(view: View, content: AssistantMessage["content"]): View {
  const places = Object.values(view.blocks);
  let next: View = { ...view, blocks: {} };
  for (let nth = 0; nth < Math.max(places.length, content.length); nth++) {
    const index = places[nth] ?? next.items.length;
    const item = itemOf(content[nth]);
    next = put(next, index, item);
    if (item.kind === "call") next = trackCall(next, item.id, [index]);
  }
  return next;
}

function withReply(view: View, { content, stopReason, errorMessage }: AssistantMessage, reply: string): View {
  const next = withFinalBlocks(closeAllCalls(view), content);
  const ending = (level: "warning" | "error", text: string): View => add(next, { kind: "notice", level, text, reply });
  if (stopReason === "aborted") return ending("warning", errorMessage || "Aborted.");
  if (stopReason === "error") return ending("error", errorMessage || "The model call failed.");
  return stopReason === "length" ? notify(next, "warning", "The reply was cut off at the model's output limit.") : next;
}

/** A `!` command's result takes the place where it ran, if it was seen running. */
export function withShellResult(view: View, message: BashExecutionMessage): View {
  const isIts = (index: number): boolean => (itemAt(view.items, index) as ShellItem).command === message.command;
  const index = Object.values(view.shells).find(isIts) ?? view.items.length;
  const shells = Object.fromEntries(Object.entries(view.shells).filter(([, other]) => other !== index));
  return { ...put(view, index, { ...message, kind: "shell" }), shells };
}

function withMessage(view: View, message: Message, id: string): View {
  switch (message.role) {
    case "user":
      return add(view, { kind: "user", content: message.content });
    case "assistant":
      return withReply(view, message, id);
    case "toolResult":
      return closeCall(view, message.toolCallId, outcomeOf(message, message.durationMs));
    case "bashExecution":
      return withShellResult(view, message);
    case "custom":
      return message.display ? add(view, { kind: "custom", message }) : view;
    case "branchSummary":
      return add(view, { kind: "summary", of: "branch", text: message.summary });
    case "compactionSummary":
      return add(view, {
        kind: "summary",
        of: "compaction",
        text: message.summary,
        tokensBefore: message.tokensBefore,
      });
  }
}

/** Every entry reaches the screen through here, whether it is new, or its session was opened or is played. */
export function withEntry(view: View, entry: Entry, tokensAfter?: number): View {
  if (entry.type === "message") return withMessage(view, entry.message, entry.id);
  if (entry.type === "custom") return add(view, { kind: "entry", entry });
  if (entry.type === "branchSummary") return add(view, { kind: "summary", of: "branch", text: entry.summary });
  if (entry.type === "compaction")
    return add(view, {
      kind: "summary",
      of: "compaction",
      text: entry.summary,
      tokensBefore: entry.tokensBefore,
      tokensAfter,
    });
  // A failed reply leaves the context when it is tried again.
  const last = lastItem(view);
  const isRetry = entry.type === "contextEdit" && last?.kind === "notice" && last.reply === entry.targetId;
  return isRetry ? put(view, view.items.length - 1, { ...last, level: "retried" }) : view;
}

import type { Entry } from "../../events/entries.ts";
import type { AssistantMessage, Message } from "../../events/messages.ts";
import type { BlockEvent } from "../../events/model.ts";
import { closeAllCalls, closeCall, newCall, trackCall } from "./calls.ts";
import { itemAt } from "./sequence.ts";
import { add, EMPTY_VIEW, type Item, notify, put, type View } from "./state.ts";

export const ABORTED = "Aborted.";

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

function withReply(view: View, { content, stopReason, errorMessage }: AssistantMessage): View {
  const next = withFinalBlocks(closeAllCalls(view), content);
  if (stopReason === "aborted")
    return notify(next, "warning", errorMessage?.match(/interrupt/i) ? errorMessage : ABORTED);
  if (stopReason === "error") return notify(next, "error", errorMessage ?? "The model call failed.");
  return stopReason === "length" ? notify(next, "warning", "The reply was cut off at the model's output limit.") : next;
}

export function withMessage(view: View, message: Message): View {
  switch (message.role) {
    case "user":
      return add(view, { kind: "user", content: message.content });
    case "assistant":
      return withReply(view, message);
    case "toolResult": {
      const { toolCallId, content, details, isError, durationMs } = message;
      const outcome = { status: isError ? "failed" : "done", result: { content, details } } as const;
      return closeCall(view, toolCallId, durationMs === undefined ? outcome : { ...outcome, durationMs });
    }
    case "bashExecution":
      if (view.heldShells > 0) return { ...view, heldShells: view.heldShells - 1 };
      return { ...put(view, view.shell ?? view.items.length, { ...message, kind: "shell" }), shell: undefined };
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

export function withEntry(view: View, entry: Entry): View {
  if (entry.type === "message") return withMessage(view, entry.message);
  if (entry.type === "custom") return add(view, { kind: "entry", entry });
  if (entry.type === "branchSummary") return add(view, { kind: "summary", of: "branch", text: entry.summary });
  if (entry.type !== "compaction") return view;
  return add(view, { kind: "summary", of: "compaction", text: entry.summary, tokensBefore: entry.tokensBefore });
}

/** The view of a branch, in place of another. */
export function reopened({ epoch }: View, entries: readonly Entry[]): View {
  return entries.reduce(withEntry, { ...EMPTY_VIEW, epoch: epoch + 1 });
}

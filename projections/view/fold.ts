import type { PublicEvent } from "../pi/events.ts";
import { changeCall, closeAllCalls, closeCall, newCall, placeCall } from "./calls.ts";
import { ABORTED, withBlockEvent, withMessage } from "./messages.ts";
import { withShellOutput } from "./shell.ts";
import { add, lastItem, notify, put, type RetryItem, type View } from "./state.ts";

type EventOf<Type extends PublicEvent["type"]> = Extract<PublicEvent, { type: Type }>;

/** The view after an event that happened `at` some Unix millisecond. */
export function foldView(view: View, event: PublicEvent, at: number): View {
  switch (event.type) {
    case "message_update":
      return withBlockEvent(view, event.assistantMessageEvent);
    case "message_end":
      return withMessage(view, event.message);
    case "agent_start":
      return { ...view, busy: true, busySince: view.busySince ?? at };
    case "agent_settled":
      return settled(view, event);
    case "tool_execution_start": {
      const call = newCall(event.toolCallId, event.toolName, event.args, "running");
      const placed = placeCall(view, call, event.parentToolCallId);
      return changeCall(placed, call.id, () => ({ status: "running", args: call.args, startedAt: at }));
    }
    case "tool_execution_update":
      return changeCall(view, event.toolCallId, () => ({ result: event.partialResult }));
    case "tool_execution_end":
      return toolEnded(view, event);
    case "approval_request": {
      const asking = { ...view.asking, [event.call]: event.toolCallId };
      return changeCall({ ...view, asking }, event.toolCallId, () => ({ status: "asking" }));
    }
    case "approval_end": {
      const { [event.call]: id = "", ...asking } = view.asking;
      return changeCall({ ...view, asking }, id, ({ status }) =>
        status === "asking" ? { status: "running", startedAt: at } : {},
      );
    }
    case "bash_execution_update":
      return withShellOutput(view, event.delta);
    case "queue_update":
      return { ...view, queue: { steering: event.steering, followUp: event.followUp } };
    case "entry_appended": {
      const entry = event.entry as { type: string; customType: string };
      return entry.type === "custom" ? add(view, { kind: "entry", entry }) : view;
    }
    case "compaction_start":
      return { ...view, compacting: { since: at } };
    case "compaction_end":
      return compacted({ ...waitEnded(view), compacting: undefined }, event);
    case "auto_retry_start":
    case "summarization_retry_scheduled": {
      const { attempt, maxAttempts, errorMessage: error, delayMs } = event;
      return retrying(waitEnded(view), { kind: "retry", attempt, maxAttempts, error, until: at + delayMs });
    }
    case "turn_start":
    case "auto_retry_end":
    case "summarization_retry_attempt_start":
    case "summarization_retry_finished":
      return waitEnded(view);
    case "extension_error":
      return notify(view, "error", `The extension ${event.extensionPath} failed in ${event.event}: ${event.error}`);
    case "notice":
      return notify(view, event.level, event.message);
    case "message_start":
    case "turn_end":
    case "agent_end":
    case "session_info_changed":
    case "thinking_level_changed":
    case "model_changed":
    case "tree_moved":
      return view;
  }
}

function toolEnded(
  view: View,
  { toolCallId, result, isError, durationMs, parentToolCallId }: EventOf<"tool_execution_end">,
): View {
  const outcome = { status: isError ? "failed" : "done", result, durationMs } as const;
  // A call of the model's own stays open for its result message; one made by a tool gets none.
  return parentToolCallId ? closeCall(view, toolCallId, outcome) : changeCall(view, toolCallId, () => outcome);
}

/** A retry takes the place of the error that caused it. */
function retrying(view: View, retry: RetryItem): View {
  const last = lastItem(view);
  const index = view.items.length - (last?.kind === "notice" && last.level === "error" ? 1 : 0);
  return { ...put(view, index, retry), retry: { ...retry, index } };
}

function waitEnded(view: View): View {
  if (!view.retry) return view;
  const { index, until: _, ...retry } = view.retry;
  return { ...put(view, index, retry), retry: undefined };
}

function compacted(view: View, { result, aborted, errorMessage }: EventOf<"compaction_end">): View {
  if (aborted) return notify(view, "warning", "Compaction was cancelled.");
  if (!result) return errorMessage ? notify(view, "error", errorMessage) : view;
  const { summary: text, tokensBefore, estimatedTokensAfter: tokensAfter } = result;
  return add(view, { kind: "summary", of: "compaction", text, tokensBefore, tokensAfter });
}

function settled(view: View, { outcome, reason }: EventOf<"agent_settled">): View {
  const idle = {
    ...closeAllCalls(waitEnded(view)),
    busy: false,
    busySince: undefined,
    compacting: undefined,
    blocks: {},
  };
  if (outcome === "aborted") return notify(idle, "warning", ABORTED);
  if (outcome === "completed" || !reason) return idle;
  return notify(idle, outcome === "failed" ? "error" : "warning", reason);
}

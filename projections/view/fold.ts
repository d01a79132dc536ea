import type { Entry } from "../../events/entries.ts";
import type { Activity, QueuedMessages } from "../activity.ts";
import { blamesIn } from "../blames.ts";
import { entriesOf } from "../branch.ts";
import { closingLine, isChangeOfRun } from "../history/closing-line.ts";
import type { Delta, News } from "../news.ts";
import { callActorOf, callAt } from "../open-calls.ts";
import type { Change, SessionState } from "../state.ts";
import { contextTokens } from "../tokens.ts";
import { addChild, changeCall, closeAllCalls, closeCall, outcomeOf } from "./calls.ts";
import { withBlockEvent, withEntry, withShellResult } from "./messages.ts";
import { itemAt } from "./sequence.ts";
import { add, EMPTY_VIEW, lastItem, notify, put, type View } from "./state.ts";

/** Of a `!` command that still runs, only the end is kept. */
const LIVE_OUTPUT_CHARS = 50_000;

/** The view of a session as it stands, in place of another. It costs what the live context costs. */
export function viewOf(session: SessionState, { epoch }: View): View {
  const { queue, lastTrace, trace } = session.activity;
  const blank: View = { ...EMPTY_VIEW, epoch: epoch + 1, session };
  const view = entriesOf(session.branch).reduce((next, entry) => withEntryOfRun(next, entry), blank);
  return withQueued(lastTrace && !trace ? withChangesTold(ended(view, lastTrace)) : view, queue);
}

export function foldNews(view: View, news: News): View {
  return news.delta ? withDelta(view, news.delta) : news.changes.reduce(withChange, view);
}

function withDelta(view: View, delta: Delta): View {
  switch (delta.type) {
    case "reply.streamed":
      return withBlockEvent(view, delta.event);
    case "call.progressed":
      return changeCall(view, callAt(view.session?.activity.calls ?? [], delta.actor)?.call.id, () => ({
        result: delta.partial,
      }));
    case "shell.printed": {
      const index = view.shells[delta.shell] ?? -1;
      const shell = itemAt(view.items, index);
      if (shell?.kind !== "shell") return view;
      const kept = shell.output.length > 2 * LIVE_OUTPUT_CHARS ? shell.output.slice(-LIVE_OUTPUT_CHARS) : shell.output;
      return put(view, index, { ...shell, output: kept + delta.text });
    }
    case "notice":
      return notify(view, delta.level, delta.message);
    case "extension.failed":
      return notify(view, "error", `The extension ${delta.extension} failed in ${delta.doing}: ${delta.error}`);
    case "log.failed":
      return ended(view, { outcome: "failed", reason: delta.reason });
    default:
      return view;
  }
}

function withChange(last: View, change: Change): View {
  const { happening, before, after, added } = change;
  const leaps = happening.type === "entry.imported" && happening.entry.parentId !== before.branch.leafId;
  if (leaps || happening.type === "tree.moved") return viewOf(after, last);
  let view: View = { ...last, session: after };
  for (const entry of added) {
    if (happening.type === "messages.delivered" && isShell(entry)) continue;
    view = withEntryOfRun(view, entry, entry.type === "compaction" ? contextTokens(after.branch).tokens : undefined);
  }
  view = withQueued(view, after.activity.queue.slice(before.activity.queue.length));
  return blamesIn(happening).reduce(withDelta, withProgress(withCall(view, change), change));
}

function withChangesTold(view: View): View {
  if (!view.changed) return view;
  const [line, told] = [closingLine(view.changed), { ...view, changed: undefined }];
  return line ? notify(told, "info", line) : told;
}

/** A reopened session has only entries, so they must tell where a run ends: at its last reply, or the next prompt. */
function withEntryOfRun(view: View, entry: Entry, tokensAfter?: number): View {
  const message = entry.type === "message" && !entry.steers ? entry.message : undefined;
  const next = withEntry(message?.role === "user" ? withChangesTold(view) : view, entry, tokensAfter);
  if (isChangeOfRun(entry)) return { ...next, changed: [...(next.changed ?? []), entry] };
  return message?.role === "assistant" && message.stopReason === "stop" ? withChangesTold(next) : next;
}

function isShell(entry: Entry): boolean {
  return entry.type === "message" && entry.message.role === "bashExecution";
}

/** The result of a `!` command shows as soon as it is queued, though its entry waits for the turn to end. */
function withQueued(view: View, queue: readonly QueuedMessages[]): View {
  const messages = queue.flatMap((queued) => queued.messages);
  return messages.filter((message) => message.role === "bashExecution").reduce(withShellResult, view);
}

function withCall(view: View, { happening, after: { activity, at } }: Change): View {
  const actor = callActorOf(happening);
  const open = actor && callAt(activity.calls, actor);
  if (!open) return view;
  const { id } = open.call;
  switch (happening.type) {
    case "tool.requested":
      return open.made.slice(-1).reduce((next, child) => (child ? addChild(next, id, child) : next), view);
    case "tool.asked":
      return changeCall(view, id, () => ({ status: "asking" }));
    case "tool.waived":
    case "approval.decided":
      return changeCall(view, id, () => ({ status: "allow" in happening && happening.allow ? "approved" : "waiting" }));
    case "tool.launched":
      return changeCall(view, id, () => ({ status: "running", startedAt: at }));
    case "tool.ended": {
      const outcome = open.result ? outcomeOf(open.result, open.durationMs) : {};
      // A call of the model's own stays open for its entry; one made by a tool gets none.
      return open.parent ? closeCall(view, id, outcome) : changeCall(view, id, () => outcome);
    }
    default:
      return view;
  }
}

/** What is under way, and what went wrong on the way. */
function withProgress(view: View, { happening, before, after: { activity, at, seq } }: Change): View {
  switch (happening.type) {
    case "session.opened":
      return { ...view, compactingSince: undefined, retry: undefined };
    case "trace.started":
      return { ...view, busySince: at, outcome: undefined };
    case "trace.settled":
      return withChangesTold(ended(view, happening));
    case "shell.started": {
      const { command, excludeFromContext } = happening;
      const unfinished = { output: "", cancelled: false, truncated: false, startedAt: at };
      const shells = { ...view.shells, [seq]: view.items.length };
      return { ...add(view, { kind: "shell", command, excludeFromContext, ...unfinished }), shells };
    }
    case "retry.scheduled": {
      const { attempt, maxAttempts, delayMs, errorMessage } = happening;
      const told = activity.summary ? notify(view, "retried", errorMessage) : view;
      return { ...told, retry: { attempt, maxAttempts, until: at + delayMs } };
    }
    case "turn.started":
    case "request.built":
      return { ...view, retry: undefined };
    case "summary.started":
      return { ...view, retry: undefined, compactingSince: happening.cause === "branch" ? undefined : at };
    case "summary.ended": {
      const over = { ...view, retry: undefined, compactingSince: undefined };
      if (before.activity.summary?.cause === "branch") return over;
      if (happening.outcome === "aborted") return notify(over, "warning", "Compaction was cancelled.");
      return happening.errorMessage ? notify(over, "error", happening.errorMessage) : over;
    }
    case "notice.raised":
      return notify(view, happening.level, happening.message);
    default:
      return view;
  }
}

function ended(view: View, { outcome, reason }: NonNullable<Activity["lastTrace"]>): View {
  const stopped = { busySince: undefined, compactingSince: undefined, retry: undefined, blocks: {} };
  const idle = { ...closeAllCalls(view), ...stopped, outcome };
  const last = lastItem(view);
  const wasCut = outcome === "aborted" || outcome === "interrupted";
  // A reply that was cut short has said so already.
  if (outcome === "completed" || (wasCut && last?.kind === "notice" && last.reply && last.level === "warning"))
    return idle;
  const text = outcome === "aborted" ? "Aborted." : reason;
  return text ? notify(idle, outcome === "failed" ? "error" : "warning", text) : idle;
}

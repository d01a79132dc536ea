import { dollars, oneLine } from "../../events/common/wording.ts";
import { textOf } from "../../events/content.ts";
import type { Event, EventOf } from "../../events/events.ts";
import type { Fact } from "../../events/facts.ts";
import { referenceOf } from "../../events/model.ts";
import { amount, callSubject, duration, entryLine, messageLine, plural } from "./words.ts";

/** The fields that hooks set in their answer. */
export function changedBy({ verdict }: EventOf<"hook.answered">): string[] {
  return Object.entries(verdict).flatMap(([field, value]) => (Array.isArray(value) && !value.length ? [] : field));
}

function hookLine(event: EventOf<"hook.answered">): string {
  const { hook, by, verdict, errors } = event;
  if (errors[0]) return `${hook}: ${errors[0].by} failed: ${errors[0].message}`;
  const who = by.join(", ") || "a hook";
  if (verdict.block) return `${hook}: ${who} blocked the call. ${verdict.reason ?? ""}`;
  const changed = changedBy(event);
  return changed.length ? `${hook}: ${who} set ${changed.join(", ")}` : `${hook}: no change`;
}

function eventWords(event: Event): string {
  switch (event.type) {
    case "session.opened":
      return event.unfinished ? "Opened, with a run that the last process left unfinished" : `Opened in ${event.cwd}`;
    case "policy.changed":
      return "The settings that guards read have changed";
    case "message.queued":
      return `${event.lane}: ${event.messages.map(messageLine).join(" ")}`;
    case "queue.cleared":
      return "The queued messages were taken back";
    case "trace.resumed":
      return "The run goes on";
    case "abort.requested":
      return event.failure ?? "The user aborted";
    case "retry.abandoned":
      return "The user gave up the retry";
    case "compaction.requested":
      return event.instructions ?? "The user asked for a compaction";
    case "move.requested":
      return `${event.cause ?? "move"}${event.withFiles ? " with the files" : ""}${event.toId ? "" : ", to the start"}`;
    case "entry.appended":
    case "entry.imported":
      return entryLine(event.entry);
    case "approval.decided":
      return `The user ${event.allow ? "allowed" : "refused"} the call. ${event.reason ?? ""}`;
    case "shell.started":
    case "job.started":
      return event.command;
    case "job.ended":
      return event.report ? messageLine(event.report) : `Job ${event.job} was stopped`;
    case "hook.answered":
      return hookLine(event);
    case "context.measured":
      return `${amount(event.tokens)} of ${amount(event.contextWindow)} tokens`;
    case "summary.planned":
      return `${plural(event.plan.chars, "character")} to summarise`;
    case "request.built":
      return event.payload ? `Changed by ${event.payload.by.join(", ")}` : "Ready to send";
    case "model.started":
      return "The reply begins";
    case "model.progressed":
      return event.deltas.map(({ text }) => text).join(" ");
    case "model.replied":
      return event.failure?.message ?? messageLine(event.message);
    case "fallback.chosen":
      return event.model ? `${referenceOf(event.model)} takes over` : "No fallback model is left";
    case "tool.prepared":
      return event.args ? "Valid, after a repair of its arguments" : "Valid";
    case "tool.rejected":
      return event.error;
    case "tool.judged":
      return `${event.verdict}: ${event.reason}`;
    case "tool.progressed":
      return event.tail.trim().split("\n").at(-1) ?? "";
    case "tool.requested":
      return `Calls ${event.call.name} ${callSubject(event.call)}`;
    case "file.saved":
      return event.path;
    case "tool.finished":
      return textOf(event.result.content) || "No text";
    case "files.restored":
      return `${plural(event.restored.length, "file")} restored, ${event.skipped.length} skipped`;
    case "restore.requested":
      return `The user takes back ${plural(event.changes.length, "file")}`;
    case "project.seen":
      return `The project as it was found${event.origin.commit ? `, at commit ${event.origin.commit.slice(0, 8)}` : ""}`;
    case "files.changed":
      return `${event.by ? "" : "By somebody else: "}${event.changes.map(({ path }) => path).join(", ") || event.unrecorded}`;
    case "breakpoints.changed":
      return `Breaks on ${[...event.breakpoints.states, ...event.breakpoints.tools].join(", ") || "nothing"}`;
    case "pause.lifted":
      return event.step ? "The user steps" : "The user goes on";
    case "context.shelved":
      return `About ${amount(event.tokens)} tokens leave the context`;
    case "cache.weighed":
      return event.stakes
        ? `Warming costs ${dollars(event.stakes.warmCost)}, and a miss ${dollars(event.stakes.missCost)}`
        : "The cache is of no more use";
    case "cache.warmed":
      return event.failure?.message ?? `${amount(event.usage.cacheRead)} tokens were kept warm`;
    case "guards.changed":
      return `The permission mode is ${event.guards.mode}`;
    case "input.submitted":
      return "A message waits for its review";
    case "input.reviewed":
      return "The review is over";
    case "shell.cancelled":
      return "The user stopped their commands";
    case "shell.finished":
      return messageLine(event.message);
    case "answer.checked":
      return event.problem ?? "The answer fits the schema";
    case "timer.elapsed":
      return "The wait is over";
    case "deadline.passed":
      return event.waitingFor ? `${event.waitingFor.by} did not answer ${event.waitingFor.hook}` : "Out of time";
    case "effect.failed":
      return event.message;
  }
}

/** What happened, in one line. */
export function eventLine(event: Event): string {
  return oneLine(eventWords(event));
}

/** What a fact says beyond its type. */
export function factLine(fact: Fact): string {
  switch (fact.type) {
    case "trace.settled":
      return fact.reason ? `${fact.outcome}: ${fact.reason}` : fact.outcome;
    case "messages.delivered":
      return `queued in record ${fact.ids.join(", ")}`;
    case "reply.abandoned":
      return fact.errorMessage;
    case "tool.ended":
      return fact.refusal ? textOf(fact.refusal.content) : "";
    case "retry.scheduled":
      return `attempt ${fact.attempt} of ${fact.maxAttempts}, in ${duration(fact.delayMs)}`;
    case "summary.started":
      return fact.cause;
    case "summary.ended":
      return fact.errorMessage ?? fact.outcome;
    case "entry.added":
      return entryLine(fact.entry);
    case "tree.moved":
      return fact.toId ? `to entry ${fact.toId}` : "to the start";
    case "notice.raised":
      return fact.message;
    default:
      return "";
  }
}

/** The event or fact that a record is about names this chart. */
export function actorOf(event: Event): string {
  return "actor" in event ? event.actor : event.type === "approval.decided" ? event.call : "session";
}

/** The logs of subagents that a result names, itself or in a list. */
export function sessionPathsIn(details: unknown, depth: number = 3): string[] {
  if (typeof details !== "object" || details === null || depth === 0) return [];
  const { sessionPath } = details as { sessionPath?: unknown };
  if (typeof sessionPath === "string") return [sessionPath];
  return Object.values(details).flatMap((inner) => sessionPathsIn(inner, depth - 1));
}

import { type Draft, Immer } from "immer";
import { DEFAULT_POLICY } from "../events/default-policy.ts";
import type { Event, EventOf, Queued, SummaryPlan, Unfinished } from "../events/events.ts";
import type { Fact, FactOf } from "../events/facts.ts";
import type { AssistantMessage, Message } from "../events/messages.ts";
import type { Policy } from "../events/policy.ts";
import { applyToCalls, callActorOf, type OpenCalls } from "./open-calls.ts";
import { applyToTurn, countsWith, type OpenTurn } from "./open-turn.ts";

/** A record is its event, then its facts. Projections fold them one by one. */
export type Happening = Event | Fact;

export interface QueuedMessages extends Queued {
  messages: Message[];
}

export interface OpenSummary extends Omit<FactOf<"summary.started">, "type"> {
  plan?: SummaryPlan;
  lastReply?: AssistantMessage;
  /** The reply that covers the pieces before this one. */
  soFar?: AssistantMessage;
}

/** What is under way: all that a crash can leave open. */
export interface Activity {
  policy: Policy;
  counts: Record<string, number>;
  queue: QueuedMessages[];
  trace?: { systemPrompt?: string };
  lastTrace?: Pick<FactOf<"trace.settled">, "outcome" | "reason">;
  turn?: OpenTurn;
  calls: OpenCalls;
  summary?: OpenSummary;
  /** The user's own commands, by the record that started them. */
  shells: Record<number, Omit<EventOf<"shell.started">, "type">>;
  /** The commands of background jobs, by job. */
  jobs: Record<string, string>;
}

export const NO_ACTIVITY: Activity = { policy: DEFAULT_POLICY, counts: {}, queue: [], calls: [], shells: {}, jobs: {} };

// Freezing would walk every message once more, for each record.
const { produce } = new Immer({ autoFreeze: false });

/** These come with every turn and change nothing here, so they are spared a draft. */
const LEAVE_NO_MARK: ReadonlySet<Happening["type"]> = new Set([
  "context.measured",
  "request.built",
  "model.started",
  "entry.appended",
  "entry.imported",
]);

function noteVerdict(activity: Draft<Activity>, { hook, verdict }: EventOf<"hook.answered">): void {
  const { trace, turn } = activity;

  if (hook === "beforeTrace" && trace) {
    trace.systemPrompt = verdict.systemPrompt;
    activity.queue.find(({ lane }) => lane === "prompt")?.messages.push(...(verdict.messages ?? []));
  }
  if (hook === "transformContext" && turn)
    Object.assign(turn, { context: verdict.context, systemPrompt: verdict.systemPrompt });
  if (hook === "afterReply" && turn && verdict.reply) turn.reply = verdict.reply;
}

function apply(activity: Draft<Activity>, before: Activity, happening: Happening, seq: number): void {
  switch (happening.type) {
    case "session.opened":
      Object.assign(activity, { policy: happening.policy, summary: undefined, jobs: {}, shells: {} });
      Object.assign(activity, { calls: before.calls.map((open) => open && { ...open, made: [] }) });
      break;
    case "policy.changed":
      activity.policy = happening.policy;
      break;
    case "message.queued":
      activity.queue.push({ id: seq, lane: happening.lane, messages: happening.messages });
      if (happening.shell) delete activity.shells[happening.shell];
      break;
    case "queue.cleared":
      activity.queue = before.queue.filter(({ lane }) => lane !== "steer" && lane !== "followUp");
      break;
    case "messages.delivered":
      activity.queue = before.queue.filter(({ id }) => !happening.ids.includes(id));
      break;
    case "shell.started":
      activity.shells[seq] = { command: happening.command, excludeFromContext: happening.excludeFromContext };
      break;
    case "job.started":
      activity.jobs[happening.job] = happening.command;
      break;
    case "job.ended":
      delete activity.jobs[happening.job];
      if (happening.report) activity.queue.push({ id: seq, lane: "aside", messages: [happening.report] });
      break;
    case "trace.started":
      activity.counts = countsWith(before.counts, happening.actor);
      activity.trace = {};
      break;
    case "trace.settled":
      Object.assign(activity, { trace: undefined, turn: undefined, calls: [] });
      activity.lastTrace = { outcome: happening.outcome, reason: happening.reason };
      break;
    case "tree.moved":
      activity.lastTrace = undefined;
      break;
    case "model.replied":
      if (activity.summary) activity.summary.lastReply = happening.message;
      break;
    case "hook.answered":
      noteVerdict(activity, happening);
      break;
    case "summary.started": {
      const { type: _type, ...summary } = happening;
      activity.counts = countsWith(before.counts, happening.actor);
      activity.summary = summary;
      break;
    }
    case "summary.planned":
      if (activity.summary) activity.summary.plan = happening.plan;
      break;
    case "summary.advanced":
      if (activity.summary) activity.summary.soFar = before.summary?.lastReply;
      break;
    case "summary.ended":
      activity.summary = undefined;
      break;
  }
}

/** Every step tolerates a missing predecessor, since a damaged line must cost only itself. */
export function applyActivity(before: Activity, happening: Happening, seq: number): Activity {
  if (LEAVE_NO_MARK.has(happening.type)) return before;
  const actor = callActorOf(happening);
  if (actor) return { ...before, calls: applyToCalls(before.calls, actor, happening) };
  return applyToTurn(before, happening) ?? produce(before, (draft) => apply(draft, before, happening, seq));
}

/** What the charts must pick up when this state is all that a process left behind. */
export function unfinishedOf({ trace, turn, calls, queue }: Activity): Unfinished | undefined {
  if (!turn) return trace || queue.some(({ lane }) => lane === "prompt") ? {} : undefined;
  const crashed = calls.flatMap((open) => (open ? [{ stage: open.stage, readOnly: open.readOnly }] : []));
  return { turn: { actor: turn.actor, replied: turn.replied, calls: crashed } };
}

import { type Draft, Immer } from "immer";
import { callActor, chartOf } from "../events/actor-names.ts";
import { toolCallsOf } from "../events/content.ts";
import { DEFAULT_POLICY } from "../events/default-policy.ts";
import type { FileChange } from "../events/entries.ts";
import type { ContextPieces, CrashedCall, Event, EventOf, Queued, SummaryPlan, Unfinished } from "../events/events.ts";
import type { Fact, FactOf } from "../events/facts.ts";
import type { AssistantMessage, Message, ToolCall, ToolResult, Usage } from "../events/messages.ts";
import type { Policy } from "../events/policy.ts";

/** A record is its event, then its facts. Projections fold them one by one. */
export type Happening = Event | Fact;

export interface QueuedMessages extends Queued {
  messages: Message[];
}

export interface OpenTurn {
  actor: string;
  /** What was journalled of the reply while it streamed. */
  streamed: EventOf<"model.progressed">["deltas"];
  usage?: Usage;
  reply?: AssistantMessage;
  /** The reply is in the tree. */
  replied: boolean;
  /** What `transformContext` made of this turn's request. */
  context?: ContextPieces;
  systemPrompt?: string;
}

export interface OpenCall extends CrashedCall {
  call: ToolCall;
  /** The arguments after repair and hooks. */
  args: Record<string, unknown>;
  /** The call that made this one, and how many this one has made. */
  parent?: string;
  made: number;
  judgement?: Pick<EventOf<"tool.judged">, "reason" | "preview" | "rules">;
  isAsking?: boolean;
  tail?: string;
  result?: ToolResult;
  durationMs?: number;
  changes?: FileChange[];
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
  calls: Record<string, OpenCall>;
  summary?: OpenSummary;
  /** The user's own commands, by the record that started them. */
  shells: Record<number, Omit<EventOf<"shell.started">, "type">>;
  /** The commands of background jobs, by job. */
  jobs: Record<string, string>;
}

export const NO_ACTIVITY: Activity = { policy: DEFAULT_POLICY, counts: {}, queue: [], calls: {}, shells: {}, jobs: {} };

// Freezing would walk every message once more, for each record.
const { produce } = new Immer({ autoFreeze: false });

/** These come with every turn and change nothing here, so they are spared a draft. */
const LEAVE_NO_MARK: ReadonlySet<Happening["type"]> = new Set([
  "context.measured",
  "request.built",
  "model.started",
  "tool.admitted",
  "entry.appended",
  "entry.imported",
]);

function opened(call: ToolCall, parent?: string): OpenCall {
  return { call, args: call.arguments, parent, made: 0, stage: "proposed", readOnly: false };
}

function count(activity: Draft<Activity>, actor: string): void {
  activity.counts[chartOf(actor)] = Number(actor.slice(actor.indexOf(":") + 1));
}

function noteVerdict(activity: Draft<Activity>, { actor, hook, verdict }: EventOf<"hook.answered">): void {
  const { trace, turn } = activity;
  const call = activity.calls[actor];
  if (hook === "beforeTrace" && trace) {
    trace.systemPrompt = verdict.systemPrompt;
    activity.queue.find(({ lane }) => lane === "prompt")?.messages.push(...(verdict.messages ?? []));
  }
  if (hook === "transformContext" && turn)
    Object.assign(turn, { context: verdict.context, systemPrompt: verdict.systemPrompt });
  if (hook === "afterReply" && turn && verdict.reply) turn.reply = verdict.reply;
  if (hook === "beforeToolCall" && call && verdict.args) call.args = verdict.args;
  if (hook === "afterToolCall" && call?.result) {
    const { stop: _stop, reason: _reason, ...changes } = verdict;
    // Structured content repeats the text, so a hook that takes something out of the one must not leave it in the other.
    Object.assign(call.result, changes.content && { structuredContent: undefined }, changes);
  }
}

/** Changes of files count for the call that the model made, also when a call below it wrote them. */
function noteChange(activity: Draft<Activity>, { actor, path, before, after }: EventOf<"file.saved">): void {
  let call = activity.calls[actor];
  while (call?.parent) call = activity.calls[call.parent];
  if (call) call.changes = [...(call.changes ?? []), { path, before, after }];
}

function applyToCall(activity: Draft<Activity>, call: Draft<OpenCall>, happening: Happening & { actor: string }): void {
  switch (happening.type) {
    case "tool.prepared":
      call.args = happening.args ?? call.call.arguments;
      call.readOnly = happening.access === "read";
      break;
    case "tool.judged":
      call.judgement = { reason: happening.reason, preview: happening.preview, rules: happening.rules };
      break;
    case "tool.asked":
      call.isAsking = true;
      break;
    case "tool.launched":
      call.stage = "launched";
      break;
    case "tool.progressed":
      call.tail = happening.tail;
      break;
    case "tool.requested":
      activity.calls[callActor(happening.actor, call.made++)] = opened(happening.call, happening.actor);
      break;
    case "tool.finished":
      Object.assign(call, { stage: "finished", result: happening.result, durationMs: happening.durationMs });
      break;
    case "tool.ended": {
      const { refusal } = happening;
      const printed = call.tail ? [{ type: "text" as const, text: `Its last output:\n${call.tail}` }] : [];
      if (refusal) call.result = { ...refusal, content: [...refusal.content, ...printed] };
      Object.assign(call, { stage: "ended", isAsking: false });
      break;
    }
    case "tool.answered":
      if (call.parent) delete activity.calls[happening.actor];
      else call.stage = "answered";
      break;
  }
}

function applyToModelCall(
  { turn, summary }: Draft<Activity>,
  happening: EventOf<"model.progressed" | "model.replied">,
): void {
  if (happening.type === "model.replied") {
    if (chartOf(happening.actor) === "summary" && summary) summary.lastReply = happening.message;
    else if (turn) Object.assign(turn, { reply: happening.message, streamed: [] });
  } else if (turn) {
    turn.streamed.push(...happening.deltas);
    turn.usage = happening.usage;
  }
}

function apply(activity: Draft<Activity>, before: Activity, happening: Happening, seq: number): void {
  switch (happening.type) {
    case "session.opened":
      Object.assign(activity, { policy: happening.policy, summary: undefined, jobs: {}, shells: {} });
      for (const [actor, call] of Object.entries(before.calls)) if (call.parent) delete activity.calls[actor];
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
      count(activity, happening.actor);
      activity.trace = {};
      break;
    case "trace.settled":
      Object.assign(activity, { trace: undefined, turn: undefined, calls: {} });
      activity.lastTrace = { outcome: happening.outcome, reason: happening.reason };
      break;
    case "tree.moved":
      activity.lastTrace = undefined;
      break;
    case "turn.started":
      count(activity, happening.actor);
      Object.assign(activity, { turn: { actor: happening.actor, streamed: [], replied: false }, calls: {} });
      break;
    case "model.progressed":
    case "model.replied":
      applyToModelCall(activity, happening);
      break;
    case "reply.kept":
    case "reply.abandoned": {
      const reply = happening.type === "reply.kept" ? before.turn?.reply : undefined;
      const calls = reply && reply.stopReason !== "error" ? toolCallsOf(reply) : [];
      if (activity.turn) activity.turn.replied = true;
      activity.calls = Object.fromEntries(
        calls.map((call, index) => [callActor(happening.actor, index), opened(call)]),
      );
      break;
    }
    case "turn.ended":
      Object.assign(activity, { turn: undefined, calls: {} });
      break;
    case "hook.answered":
      noteVerdict(activity, happening);
      break;
    case "approval.decided":
      Object.assign(activity.calls[happening.call] ?? {}, { isAsking: false });
      break;
    case "file.saved":
      noteChange(activity, happening);
      break;
    case "summary.started": {
      const { type: _type, ...summary } = happening;
      count(activity, happening.actor);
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
    default:
      if ("actor" in happening && before.calls[happening.actor]) {
        applyToCall(activity, activity.calls[happening.actor] as Draft<OpenCall>, happening);
      }
  }
}

/** Every step tolerates a missing predecessor, since a damaged line must cost only itself. */
export function applyActivity(before: Activity, happening: Happening, seq: number): Activity {
  if (LEAVE_NO_MARK.has(happening.type)) return before;
  return produce(before, (draft) => apply(draft, before, happening, seq));
}

/** What the charts must pick up when this state is all that a process left behind. */
export function unfinishedOf({ trace, turn, calls, queue }: Activity): Unfinished | undefined {
  if (!turn) return trace || queue.some(({ lane }) => lane === "prompt") ? {} : undefined;
  const crashed = Object.values(calls).flatMap(({ parent, stage, readOnly }) => (parent ? [] : [{ stage, readOnly }]));
  return { turn: { actor: turn.actor, replied: turn.replied, calls: crashed } };
}

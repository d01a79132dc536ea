import { type Draft, Immer } from "immer";
import { callActor, chartOf, numberOf } from "../events/actor-names.ts";
import { toolCallsOf } from "../events/content.ts";
import { DEFAULT_POLICY } from "../events/default-policy.ts";
import type { Restoring } from "../events/entries.ts";
import type { Breakpoints, ContextPieces, Event, EventOf, Queued, SummaryPlan, Unfinished } from "../events/events.ts";
import type { Fact, FactOf } from "../events/facts.ts";
import { type Guards, NO_GUARDS } from "../events/guards.ts";
import type { AssistantMessage, BashExecutionMessage, Message, Usage } from "../events/messages.ts";
import type { Policy } from "../events/policy.ts";
import { hasPromptIn, retractable, without } from "../events/queue.ts";
import { applyToCalls, callActorOf, type OpenCalls, opened } from "./open-calls.ts";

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

interface OpenSummary extends Omit<FactOf<"summary.started">, "type"> {
  plan?: SummaryPlan;
  /** The output cap that the provider asked for. */
  maxTokens?: number;
  lastReply?: AssistantMessage;
  /** The reply that covers the pieces before this one. */
  soFar?: AssistantMessage;
}

export type OpenShell = Pick<EventOf<"shell.started">, "command" | "excludeFromContext" | "id">;

/** What is under way: all that a crash can leave open. */
export interface Activity {
  policy: Policy;
  guards: Guards;
  counts: Record<string, number>;
  queue: QueuedMessages[];
  /** `maxTokens` is the output cap that the provider asked for, and `value` the answer that fitted the schema. */
  trace?: { systemPrompt?: string; maxTokens?: number; value?: unknown };
  lastTrace?: Pick<FactOf<"trace.settled">, "outcome" | "reason">;
  turn?: OpenTurn;
  calls: OpenCalls;
  summary?: OpenSummary;
  restoring?: Restoring;
  breakpoints?: Breakpoints;
  /** The chart and the state before whose work the run stands. */
  pause?: { actor: string; state: string };
  /** The user's own commands, by the record that started them. */
  shells: Record<number, OpenShell>;
  /** The commands of background jobs, by job. */
  jobs: Record<string, string>;
}

export const NO_ACTIVITY: Activity = {
  policy: DEFAULT_POLICY,
  guards: NO_GUARDS,
  counts: {},
  queue: [],
  calls: [],
  shells: {},
  jobs: {},
};

/** The message for a command of the user's that gave no result of its own. */
export function unfinishedShell(
  { command, excludeFromContext }: OpenShell,
  output: string,
  timestamp: number,
): BashExecutionMessage {
  return { role: "bashExecution", command, excludeFromContext, output, cancelled: true, truncated: false, timestamp };
}

/** `before` is the activity that is being drafted. It costs less to read, and what comes from it is no draft. */
type Reducer<Of> = (
  activity: Draft<Activity>,
  happening: Of,
  place: { before: Activity; seq: number; at: number },
) => void;
type Reducers = { [Tag in Happening["type"]]?: Reducer<Extract<Happening, { type: Tag }>> };

function count(activity: Draft<Activity>, actor: string): void {
  activity.counts[chartOf(actor)] = numberOf(actor);
}

function endShell(activity: Draft<Activity>, actor: string, id: number, message: Message): void {
  delete activity.shells[numberOf(actor)];
  activity.queue.push({ id, lane: "aside", messages: [message] });
}

const REDUCERS: Reducers = {
  "session.opened"(activity, { policy, guards = NO_GUARDS }): void {
    Object.assign(activity, { policy, guards, pause: undefined, summary: undefined, jobs: {}, shells: {} });
    for (const open of activity.calls) if (open) open.made = [];
  },
  "policy.changed"(activity, { policy }): void {
    activity.policy = policy;
  },
  "guards.changed"(activity, { guards }): void {
    activity.guards = guards;
  },
  "breakpoints.changed"(activity, { breakpoints }): void {
    activity.breakpoints = breakpoints;
  },
  "pause.began"(activity, { actor, state }): void {
    activity.pause = { actor, state };
  },
  "pause.ended"(activity): void {
    activity.pause = undefined;
  },
  "message.queued"(activity, { lane, messages, shell }, { seq }): void {
    activity.queue.push({ id: seq, lane, messages });
    if (shell) delete activity.shells[shell];
  },
  "message.diverted"(activity, { lane }, { seq }): void {
    for (const queued of activity.queue) if (queued.id === seq) queued.lane = lane;
  },
  "queue.cleared"(activity, _, { before: { queue } }): void {
    activity.queue = without(queue, retractable(queue));
  },
  "messages.delivered"(activity, { ids }, { before }): void {
    activity.queue = without(before.queue, ids);
  },
  "shell.started"(activity, shell, { seq }): void {
    activity.shells[seq] = shell;
  },
  "shell.finished"(activity, { actor, message }, { seq }): void {
    endShell(activity, actor, seq, message);
  },
  "shell.abandoned"(activity, { actor, reason }, { before, seq, at }): void {
    const shell = before.shells[numberOf(actor)];
    if (shell) endShell(activity, actor, seq, unfinishedShell(shell, reason, at));
  },
  "job.started"(activity, { job, command }): void {
    activity.jobs[job] = command;
  },
  "job.ended"(activity, { job, report }, { seq }): void {
    delete activity.jobs[job];
    if (report) activity.queue.push({ id: seq, lane: "report", messages: [report] });
  },
  "trace.started"(activity, { actor }): void {
    count(activity, actor);
    activity.trace = {};
  },
  "request.remedied"({ trace, summary }, { remedy }): void {
    const capped = summary ?? trace;
    if (capped && remedy.maxTokens) capped.maxTokens = remedy.maxTokens;
  },
  "answer.checked"({ trace }, { value }): void {
    if (trace) trace.value = value;
  },
  "trace.settled"(activity, { outcome, reason }): void {
    Object.assign(activity, { trace: undefined, turn: undefined, calls: [], lastTrace: { outcome, reason } });
  },
  "restore.started"(activity, { toId, cause, changes }): void {
    activity.restoring = { toId, cause, changes };
  },
  "restore.ended"(activity): void {
    activity.restoring = undefined;
  },
  "tree.moved"(activity): void {
    activity.lastTrace = undefined;
  },
  "turn.started"(activity, { actor }): void {
    count(activity, actor);
    activity.turn = { actor, streamed: [], replied: false };
    activity.calls = [];
  },
  "model.progressed"({ turn }, { deltas, usage }, { before }): void {
    if (turn) Object.assign(turn, { streamed: before.turn?.streamed.concat(deltas), usage });
  },
  "model.replied"(activity, { actor, message }): void {
    if (chartOf(actor) === "summary" && activity.summary) activity.summary.lastReply = message;
    if (chartOf(actor) === "turn" && activity.turn) Object.assign(activity.turn, { reply: message, streamed: [] });
  },
  "reply.kept"(activity, { actor }, { before }): void {
    const reply = before.turn?.reply;
    const calls = reply && reply.stopReason !== "error" ? toolCallsOf(reply) : [];
    activity.calls = calls.map((call, index) => opened(call, callActor(actor, index)));
    if (activity.turn) activity.turn.replied = true;
  },
  "reply.abandoned"({ turn }): void {
    if (turn) turn.replied = true;
  },
  "turn.ended"(activity): void {
    activity.turn = undefined;
    activity.calls = [];
  },
  "hook.answered"({ trace, turn, queue }, { hook, verdict }): void {
    if (hook === "beforeTrace" && trace) {
      trace.systemPrompt = verdict.systemPrompt;
      queue.find(({ lane }) => lane === "prompt")?.messages.push(...(verdict.messages ?? []));
    }
    if (hook === "transformContext" && turn)
      Object.assign(turn, { context: verdict.context, systemPrompt: verdict.systemPrompt });
    if (hook === "afterReply" && turn && verdict.reply) turn.reply = verdict.reply;
  },
  "summary.started"(activity, { type: _type, ...summary }): void {
    count(activity, summary.actor);
    activity.summary = summary;
  },
  "summary.planned"({ summary }, { plan }): void {
    if (summary) summary.plan = plan;
  },
  "summary.advanced"({ summary }, _, { before }): void {
    if (summary) summary.soFar = before.summary?.lastReply;
  },
  "summary.ended"(activity): void {
    activity.summary = undefined;
    if (activity.trace) activity.trace.maxTokens = undefined;
  },
};

/** These reach no deeper than `counts`, `turn` and `summary`. They get a plain copy, since Immer would walk each reply. */
const OF_EVERY_TURN = new Set<Happening["type"]>(["turn.started", "model.replied", "reply.kept", "turn.ended"]);

// Freezing would walk every message once more, for each record.
const { produce } = new Immer({ autoFreeze: false });

/** Every step tolerates a missing predecessor, since a damaged line must cost only itself. */
export function applyActivity(before: Activity, happening: Happening, seq: number, at: number): Activity {
  const call = callActorOf(happening);
  if (call) return { ...before, calls: applyToCalls(before.calls, call, happening) };
  const reducer = REDUCERS[happening.type] as Reducer<Happening> | undefined;
  if (!reducer) return before;
  const place = { before, seq, at };
  if (!OF_EVERY_TURN.has(happening.type)) return produce(before, (draft) => reducer(draft, happening, place));
  const { counts, turn, summary } = before;
  const copy = { ...before, counts: { ...counts }, turn: turn && { ...turn }, summary: summary && { ...summary } };
  reducer(copy, happening, place);
  return copy;
}

/** What the charts must pick up when this state is all that a process left behind. */
function unfinishedOf({ trace, turn, calls, queue, restoring }: Activity): Unfinished | undefined {
  if (restoring) return { restoring };
  if (!turn) return trace || hasPromptIn(queue) ? {} : undefined;
  const crashed = calls.flatMap((open) => (open ? [{ stage: open.stage, readOnly: open.readOnly }] : []));
  return { turn: { actor: turn.actor, replied: turn.replied, calls: crashed } };
}

/** What starts the charts on this activity. */
export function openingOf(
  activity: Activity,
): Pick<EventOf<"session.opened">, "guards" | "breakpoints" | "queue" | "counts" | "unfinished"> {
  const queue = activity.queue.map(({ id, lane }) => ({ id, lane }));
  return {
    guards: activity.guards,
    breakpoints: activity.breakpoints,
    queue,
    counts: activity.counts,
    unfinished: unfinishedOf(activity),
  };
}

import type { EntryDraft } from "../events/entries.ts";
import type { Failure } from "../events/messages.ts";

/** What a call is, as far as the order of its batch goes. */
export type CallKind = "readsFiles" | "writesFiles" | "command" | "changingCommand" | "inertCommand" | "other";

/** What a call tells its turn when it has its answer. */
export interface CallReport {
  /** Equal for the same call with the same result. */
  fingerprint: number;
  cost: number;
  terminate: boolean;
  waits?: boolean;
  /** Set when a hook ends the trace. */
  stopReason?: string;
}

export interface TurnReport {
  failure?: Failure;
  /** `textCall` is a reply that ends in a tool call which the model wrote out as text. */
  reply: "whole" | "cut" | "empty" | "textCall";
  cost: number;
  calls: CallReport[];
}

export interface SummaryReport {
  outcome: "written" | "aborted" | "failed";
  cost: number;
  errorMessage?: string;
  /** A branch's summary, which the session attaches once it has moved. */
  entry?: EntryDraft;
}

/** What charts tell each other within one step. Signals follow from the event, so they are not logged. */
export type Signal =
  | { type: "begin" }
  | { type: "queue.taken"; ids: number[] }
  /** From the session to its trace. */
  | { type: "queue.grew" }
  | { type: "trace.done"; isCompleted: boolean; spent: Spent }
  | { type: "input.review" }
  | { type: "input.done"; input: string }
  | { type: "shell.done" }
  /** From a turn to the session, which starts a chart to keep that request warm. */
  | { type: "request.sent"; cacheMs: number }
  | { type: "cache.superseded" }
  | { type: "cache.spent"; cost: number }
  | { type: "turn.done"; report: TurnReport }
  | { type: "summary.done"; report: SummaryReport }
  // From a turn to one of its calls.
  | { type: "call.prepare" }
  | { type: "call.run" }
  | { type: "call.answer" }
  // From a call to its turn, or to the call that made it.
  | { type: "call.cleared"; index: number; kind: CallKind; sequential: boolean }
  | { type: "call.finished"; index: number }
  | { type: "call.done"; index: number; report: CallReport }
  // From a call to the calls that it made, when it ends before them.
  | { type: "call.orphaned" };

/** What the runs since the last prompt have used. A run that a job's report wakes goes on from there. */
export interface Spent {
  runs: number;
  turns: number;
  cost: number;
  timeMs: number;
}

export const NOTHING_SPENT: Spent = { runs: 0, turns: 0, cost: 0, timeMs: 0 };

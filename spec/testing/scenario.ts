import type { Failure } from "../../events/messages.ts";
import type { HookName, Policy } from "../../events/policy.ts";
import type { DiskFault } from "./virtual-disk.ts";

/** The arguments of a simulated tool say how it behaves. */
export interface Behaviour {
  ms: number;
  /** Characters of output. */
  size: number;
  /** `deaf` ignores its abort signal and never returns, and `garbled` returns what is no result. */
  mode: "ok" | "throws" | "deaf" | "terminates" | "garbled" | "job";
  path: string;
  verdict: "allow" | "ask" | "deny";
  /** For `script`, the calls that it makes, and whether it waits for them. */
  calls?: PlannedCall[];
  waits?: boolean;
}

export interface PlannedCall {
  name: string;
  args: Behaviour | Record<string, unknown>;
  /** In place of a fresh one. */
  id?: string;
}

export interface PlannedReply {
  ms: number;
  thinks: boolean;
  text: string;
  calls: PlannedCall[];
  /** `silent` never ends. A kind of failure ends with that failure, after whatever was streamed. */
  ending: "whole" | "cut" | "silent" | Failure["kind"];
  retryAfterMs?: number;
}

/** `first` and `second` are the two things that each hook can decide. */
export type HookMove = "passes" | "throws" | "hangs" | "dawdles" | "first" | "second";

export type Action =
  | { type: "prompt" | "steer" | "followUp" | "aside"; size: number }
  | { type: "abort" | "abortRetry" | "clearQueue" | "resume" | "compact" | "undo" | "redo" }
  | { type: "move"; to: number; summarize: boolean; withFiles: boolean }
  | { type: "changeModel" | "changeThinking" | "changeTools" | "toggleHooks" | "editFile" | "snapshot" | "shell" }
  /** A subscriber throws, an effect fails or is overdue, or one answers that is no longer awaited. */
  | { type: "throwInSubscriber" | "failEffect" | "passDeadline" | "answerLate" };

/** One schedule: all that the model, the tools, the hooks, the user and the disk will do. */
export interface Scenario {
  policy: Policy;
  contextWindow: number;
  replies: PlannedReply[];
  /** What the model does once its replies run out. */
  thenRepeats: boolean;
  summaries: PlannedReply[];
  hooks: Partial<Record<HookName, HookMove[]>>;
  approvals: boolean[];
  /** Each comes some time after the one before, or with `idle`, when the session has come to rest. */
  actions: { after: number | "idle"; action: Action }[];
  /** Each springs once, when a chart is in that state while subscribers hear of a record. */
  traps: { state: string; action: Action }[];
  subscriberMs: number;
  faults: DiskFault[];
  /** After a restart, no tool is read-only any more. */
  toolsChange: boolean;
}

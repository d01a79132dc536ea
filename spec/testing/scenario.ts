import type { ExportFormat } from "../../actors/archive/export.ts";
import type { Breakpoints } from "../../events/events.ts";
import type { PermissionMode } from "../../events/guards.ts";
import type { Failure, Remedy } from "../../events/messages.ts";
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
  /** An `allow` rule covers it, so that no mode asks. */
  isCovered?: boolean;
  /** What a command shows of itself. `changes` and `hides` write to `path`, and `inert` touches no file. */
  effect?: "looks" | "inert" | "changes" | "hides";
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
  remedy?: Remedy;
  isUnreachable?: boolean;
}

/** `first` and `second` are the two things that each hook can decide. */
export type HookMove = "passes" | "throws" | "hangs" | "dawdles" | "first" | "second";

export type Action =
  | {
      type: "prompt" | "steer" | "followUp" | "aside";
      size: number;
      whileBusy?: "steer" | "followUp";
      /** The run must end in a value that fits a schema. */
      wantsValue?: boolean;
    }
  | { type: "abort" | "abortRetry" | "abortShell" | "clearQueue" | "resume" | "compact" }
  /** `takeBack` reverses the last change to a file, and leaves the conversation where it is. */
  | { type: "undo" | "redo" | "undoAndRedo" | "takeBack" }
  | { type: "setMode"; mode: PermissionMode }
  | ({ type: "setBreakpoints" } & Breakpoints)
  /** The machine sleeps for some seconds, or the process is killed between two writes. */
  | { type: "suspend" | "kill" }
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
  /** What the user does before the first prompt. */
  setup?: Action[];
  /** Each comes some time after the one before, or with `idle`, when the session has come to rest. */
  actions: { after: number | "idle"; action: Action }[];
  /** Each springs once, when a chart is in that state while subscribers hear of a record. */
  traps: { state: string; action: Action }[];
  subscriberMs: number;
  faults: DiskFault[];
  /** After a restart, no tool is read-only any more. */
  toolsChange: boolean;
  /** With these, an input handler sees what the user sends. It may rewrite it (`first`) or take it (`second`). */
  inputs?: HookMove[];
  /** How each pause ends, and what the user does in it. Once these run out, the run goes on. */
  pauses?: { ms: number; step: boolean; action?: Action }[];
  /** With these, the models have a priced cache that lasts a second. They say how each warming goes. */
  warmings?: ("hits" | "misses" | "fails" | "dawdles")[];
  isUnpriced?: boolean;
  /** Runs it on `Agent`, with real rules, tools and commands in a temporary folder. The session is then exported. */
  wholeAgent?: { exportAs: ExportFormat };
}

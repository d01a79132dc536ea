import type { SummaryCause } from "./facts.ts";
import type { HookName } from "./policy.ts";

/** Work that a chart asks of the world. What it needs beyond these fields, it reads from the projections. */
export type EffectBody =
  | { type: "askHook"; hook: HookName }
  /** `incoming` are the queued messages that are about to be delivered. It is missing when no request follows. */
  | { type: "measureContext"; incoming?: number[] }
  | { type: "planSummary"; cause: SummaryCause }
  | { type: "buildRequest"; piece?: [number, number] }
  | { type: "callModel" }
  | { type: "chooseFallback"; from: number }
  | { type: "prepareCall" }
  | { type: "judgeCall" }
  /** `changes` says that the call may change something, so its record is synced first. */
  | { type: "runTool"; changes: boolean }
  | { type: "runShell" }
  | { type: "reviewInput" }
  | { type: "checkAnswer" }
  | { type: "restoreFiles" }
  /** With `overflowed`, the provider has refused the size, whatever our own count says. */
  | { type: "planShelf"; overflowed: boolean }
  | { type: "weighCache" }
  | { type: "warmCache" }
  /** With `unref`, the process may end before it. */
  | { type: "wait"; delayMs: number; unref?: boolean };

export type Effect = EffectBody & {
  actor: string;
  /** The number of the record that asked for it. A chart awaits one effect at a time, so with `actor` it is unique. */
  id: number;
  /** 0 means none. */
  deadlineMs: number;
};
export type EffectOf<Tag extends Effect["type"]> = Extract<Effect, { type: Tag }>;

/** Tells an effect to stop. With `graceMs` its outcome is still awaited, for that long. */
export interface Cancellation {
  actor: string;
  id: number;
  graceMs?: number;
}

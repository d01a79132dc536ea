import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { CacheRetention } from "./model.ts";
import { JsonObject, oneOf } from "./schema.ts";

const Optional = Type.Optional;

export const HookName = oneOf(
  "beforeTrace",
  "prepareNextTurn",
  "transformContext",
  "afterReply",
  "beforeToolCall",
  "afterToolCall",
  "shouldStopAfterTurn",
  "beforeSettle",
  "beforeCompaction",
  "beforeWarming",
);
export type HookName = Static<typeof HookName>;

export const QueueMode = oneOf("one-at-a-time", "all");
export type QueueMode = Static<typeof QueueMode>;

/** The settings that guards read or that shape a request.
 * A duration or limit of 0 means none, and so does an optional field that a log lacks. */
export const Policy = Type.Object({
  retry: Type.Object({
    enabled: Type.Boolean(),
    maxRetries: Type.Integer(),
    baseDelayMs: Type.Number(),
    maxDelayMs: Type.Number(),
    /** The longest `Retry-After` that is waited for. */
    maxRetryAfterMs: Type.Number(),
    /** After this many retries, a fallback model takes over, and an address at which nothing answers is given up. */
    quickRetries: Optional(Type.Integer()),
  }),
  compaction: Type.Object({ enabled: Type.Boolean(), reserveTokens: Type.Number(), keepRecentTokens: Type.Number() }),
  steeringMode: QueueMode,
  followUpMode: QueueMode,
  toolExecution: oneOf("parallel", "sequential"),
  maxParallelCalls: Optional(Type.Integer()),
  deadlines: Type.Object({
    modelIdleMs: Type.Number(),
    hookMs: Type.Number(),
    /** For a tool that names none of its own. */
    toolMs: Type.Number(),
    /** How long something that was told to stop may take to do so. */
    graceMs: Type.Number(),
  }),
  /** For one trace. */
  limits: Type.Object({ maxTurns: Type.Number(), maxCost: Type.Number(), maxTimeMs: Type.Number() }),
  /** Counted in turns that repeat the calls and results of the `remembered` turns before them. */
  loopGuard: Optional(
    Type.Object({ nudgeAfter: Type.Integer(), stopAfter: Type.Integer(), remembered: Type.Integer() }),
  ),
  /** How many runs in a row the reports of background jobs may start. */
  mostWakes: Optional(Type.Integer()),
  /** How long a run waits for its background jobs before it ends, where they would end with it. */
  jobWaitMs: Optional(Type.Number()),
  /** The last reply of a run must be a value that fits this JSON Schema, within so many tries. */
  answer: Optional(Type.Object({ schema: JsonObject, maxTries: Type.Integer() })),
  /** The share of the prompt's size that the output cap leaves free, since routers count more than they report. */
  outputMargin: Optional(Type.Number()),
  /** As `provider/id`, in the order in which they take over. */
  fallbackModels: Type.Array(Type.String()),
  /** The hooks that someone listens to. The charts pass the others by. */
  hooks: Type.Array(HookName),
  /** Whether permission rules are in force. */
  judgesCalls: Type.Boolean(),
  /** Whether a person is there to answer a question. */
  canAsk: Type.Boolean(),
  /** Whether the model has a tool that reads the log, so that what leaves its context can be had back. */
  canRecall: Optional(Type.Boolean()),
  /** Results and arguments of at least `leastTokens` may be shelved after `keepTurns`, `leastBatch` or more at a time. */
  shelving: Optional(
    Type.Object({
      keepTurns: Type.Integer(),
      leastTokens: Type.Integer(),
      leastBatch: Type.Integer(),
      /** Past this, or twice the window, a summary follows after all, so that memory and the time to open stay bounded. */
      mostTokens: Type.Integer(),
    }),
  ),
  /** The chance that a wait ends before the first warming has worn off, during a run and between runs. */
  warming: Optional(Type.Object({ chanceInRun: Type.Number(), chanceWhenIdle: Type.Number() })),
  cacheRetention: CacheRetention,
  thinkingBudgets: Optional(Type.Record(Type.String(), Type.Number())),
  blockImages: Type.Boolean(),
});
export type Policy = Static<typeof Policy>;

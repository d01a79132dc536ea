import { type Static, Type } from "@sinclair/typebox";
import { CacheRetention } from "./model.ts";
import { oneOf } from "./schema.ts";

const { Optional } = Type;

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
);
export type HookName = Static<typeof HookName>;

export const QueueMode = oneOf("one-at-a-time", "all");
export type QueueMode = Static<typeof QueueMode>;

/** The settings that guards read or that shape a request. A duration or limit of 0 means none. */
export const Policy = Type.Object({
  retry: Type.Object({
    enabled: Type.Boolean(),
    maxRetries: Type.Integer(),
    baseDelayMs: Type.Number(),
    maxDelayMs: Type.Number(),
    /** The longest `Retry-After` that is waited for. */
    maxRetryAfterMs: Type.Number(),
  }),
  compaction: Type.Object({ enabled: Type.Boolean(), reserveTokens: Type.Number(), keepRecentTokens: Type.Number() }),
  steeringMode: QueueMode,
  followUpMode: QueueMode,
  toolExecution: oneOf("parallel", "sequential"),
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
  /** As `provider/id`, in the order in which they take over. */
  fallbackModels: Type.Array(Type.String()),
  /** The hooks that someone listens to. The charts pass the others by. */
  hooks: Type.Array(HookName),
  /** Whether permission rules are in force. */
  judgesCalls: Type.Boolean(),
  /** Whether a person is there to answer a question. */
  canAsk: Type.Boolean(),
  cacheRetention: CacheRetention,
  thinkingBudgets: Optional(Type.Record(Type.String(), Type.Number())),
  blockImages: Type.Boolean(),
});
export type Policy = Static<typeof Policy>;

import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import type { AssistantMessage, Failure, ProviderMessage, ToolCall, Usage } from "./messages.ts";
import { JsonObject, oneOf } from "./schema.ts";
import { THINKING_LEVELS } from "./thinking.ts";

const Optional = Type.Optional;

export const ThinkingLevel = oneOf(...THINKING_LEVELS);
export type ThinkingLevel = Static<typeof ThinkingLevel>;

export const CacheRetention = oneOf("none", "short", "long");
export type CacheRetention = Static<typeof CacheRetention>;

/** US dollars for a million tokens. */
const rates = { input: Type.Number(), output: Type.Number(), cacheRead: Type.Number(), cacheWrite: Type.Number() };

/** All that shapes a request to one model. It is written to the log, so it holds no key and no header. */
export const ModelSpec = Type.Object({
  id: Type.String(),
  name: Type.String(),
  provider: Type.String(),
  api: Type.String(),
  baseUrl: Type.String(),
  reasoning: Type.Boolean(),
  /** The provider's word for each level. `null` marks a level that the model lacks. */
  thinkingLevelMap: Optional(Type.Record(Type.String(), Type.Union([Type.String(), Type.Null()]))),
  input: Type.Array(Type.String()),
  contextWindow: Type.Number(),
  maxTokens: Type.Number(),
  cost: Type.Object({
    ...rates,
    tiers: Optional(Type.Array(Type.Object({ ...rates, inputTokensAbove: Type.Number() }))),
  }),
  samplingParams: Optional(JsonObject),
  samplingParamsByThinkingLevel: Optional(Type.Record(Type.String(), JsonObject)),
  /** Nothing says what the model costs, so the zeros in `cost` do not mean that it is free. */
  isUnpriced: Optional(Type.Boolean()),
  /** How many seconds a cached prompt lives, for each retention. */
  promptCache: Optional(Type.Object({ short: Optional(Type.Number()), long: Optional(Type.Number()) })),
  /** What may change in mid-conversation, with the head of the request left as it is. */
  amends: Optional(Type.Array(oneOf("thinking", "tools"))),
  /** It drops all reasoning that was written before an earlier message changed. Other models need theirs back. */
  bindsReasoning: Optional(Type.Boolean()),
  /** How this vendor departs from its wire API. */
  compat: Optional(JsonObject),
});
export type ModelSpec = Static<typeof ModelSpec>;

export const ToolSpec = Type.Object({ name: Type.String(), description: Type.String(), parameters: JsonObject });
export type ToolSpec = Static<typeof ToolSpec>;

/** A change that takes effect just before the message at index `before`, which may be one past the last. */
export interface Amendment {
  readonly before: number;
  readonly thinkingLevel?: ThinkingLevel;
  /** The names of the tools that arrive. */
  readonly tools?: readonly string[];
}

/** A request in its provider-neutral form. The bytes that are sent are a pure function of it. */
export interface ModelRequest {
  readonly model: ModelSpec;
  readonly systemPrompt: string;
  readonly tools: readonly ToolSpec[];
  /** Valid for `model`. A message keeps its identity between requests, so its encoding can be kept in a WeakMap. */
  readonly messages: readonly ProviderMessage[];
  /** Already clamped to the model. */
  readonly thinkingLevel: ThinkingLevel;
  readonly thinkingBudgets?: Readonly<Record<string, number>>;
  /** Already clamped to the room left in the window. */
  readonly maxTokens: number;
  readonly cacheRetention: CacheRetention;
  readonly sessionId: string;
  /** `tools` and `thinkingLevel` hold what is in force after all of these. */
  readonly amendments?: readonly Amendment[];
  /** The level before the first amendment. */
  readonly headThinkingLevel?: ThinkingLevel;
  /** The messages that should end in a cache marker of their own, besides the usual ones. */
  readonly cacheMarks?: readonly number[];
  /** The request only keeps the cache alive, so it asks for the least output. */
  readonly isWarming?: true;
}

/** A change to one block of a reply. Each costs only its own size: none carries the reply so far. */
export type BlockEvent =
  | { type: "text_start" | "thinking_start"; contentIndex: number }
  | { type: "text_delta" | "thinking_delta" | "toolcall_delta"; contentIndex: number; delta: string }
  | { type: "text_end" | "thinking_end"; contentIndex: number; content: string }
  | { type: "toolcall_start"; contentIndex: number; id: string; toolName: string }
  | { type: "toolcall_end"; contentIndex: number; toolCall: ToolCall };

/**
 * What every provider emits: `start` once the service has accepted the request, block events, and then exactly one
 * of `done` and `error`. `usage` is the count so far, where the service reports one early.
 */
export type StreamEvent =
  | { type: "start"; usage?: Usage }
  | BlockEvent
  | { type: "done"; message: AssistantMessage }
  | { type: "error"; message: AssistantMessage; failure: Failure };

/** How users, settings and the screen name a model. */
export function referenceOf({ provider, id }: Pick<ModelSpec, "provider" | "id">): string {
  return `${provider}/${id}`;
}

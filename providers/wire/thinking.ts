import type { ModelRequest } from "../../events/model.ts";
import { clampThinking } from "../../events/thinking.ts";

const BUDGETS = { off: 0, minimal: 1024, low: 2048, medium: 8192, high: 16384, xhigh: 32768, max: 65536 };
/** Thinking and the answer share the output cap. */
const ANSWER_ROOM = 1024;

/** Those that cannot stop thinking, for where they are declared by hand or served under a new name. */
const ALWAYS_THINKING = /claude-(fable|mythos|(opus|sonnet)-(5[-.][5-9]|[6-9])(?!\d))/i;

/** The request with the lowest level in place of "off", if the model refuses that. */
export function withLeastThinking(request: ModelRequest): ModelRequest {
  const { model, thinkingLevel } = request;
  if (thinkingLevel !== "off" || !(model.compat?.alwaysThinks ?? ALWAYS_THINKING.test(model.id))) return request;
  return { ...request, thinkingLevel: clampThinking(model, "low") };
}

export function isThinking({ model, thinkingLevel }: ModelRequest): boolean {
  return model.reasoning && thinkingLevel !== "off";
}

/** The provider's word for the level. Off has one only where the model names it. */
export function effortOf({ model, thinkingLevel }: ModelRequest): string | undefined {
  if (!model.reasoning) return undefined;
  return model.thinkingLevelMap?.[thinkingLevel] ?? (thinkingLevel === "off" ? undefined : thinkingLevel);
}

/** The level in tokens, for APIs that take a budget. */
export function budgetOf({ thinkingLevel, thinkingBudgets, maxTokens }: ModelRequest): number {
  const wanted = thinkingBudgets?.[thinkingLevel] ?? BUDGETS[thinkingLevel];
  return Math.max(0, Math.floor(Math.min(wanted, maxTokens - ANSWER_ROOM)));
}

/** A request that only keeps the cache warm asks for the least output. */
export function outputCapOf({ isWarming, maxTokens }: ModelRequest): number {
  return isWarming ? 1 : maxTokens;
}

/** The fields that the user has asked to add to each request. */
export function samplingOf({ model, thinkingLevel }: ModelRequest): Record<string, unknown> {
  return { ...model.samplingParams, ...model.samplingParamsByThinkingLevel?.[thinkingLevel] };
}

import type { ModelRequest } from "../../events/model.ts";

const BUDGETS = { off: 0, minimal: 1024, low: 2048, medium: 8192, high: 16384, xhigh: 32768, max: 65536 };
/** Thinking and the answer share the output cap. */
const ANSWER_ROOM = 1024;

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

/** The fields that the user has asked to add to each request. */
export function samplingOf({ model, thinkingLevel }: ModelRequest): Record<string, unknown> {
  return { ...model.samplingParams, ...model.samplingParamsByThinkingLevel?.[thinkingLevel] };
}

import type { ModelSpec } from "../../events/model.ts";

export type ModelType = "chat" | "classifier";

/** A model as the catalogue holds it. Its address and headers may hold secrets, so it never leaves `providers/`. */
export interface KnownModel extends ModelSpec {
  /** A chat model, if unset. */
  type?: ModelType;
  headers?: Record<string, string>;
  /** Of several matches for a pattern, those of the lowest rank are preferred. */
  rank?: number;
  inputLimits?: { images?: { maxPerRequest?: number } };
}

export const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** What is assumed of a model that is known by its id alone. */
export function plainModel(provider: string, id: string, api: string, baseUrl: string): KnownModel {
  const traits = { reasoning: false, input: ["text"], contextWindow: 128_000, maxTokens: 16_384, cost: FREE };
  return { id, name: id, provider, api, baseUrl, ...traits };
}

export function typeOf(model: { type?: string }): string {
  return model.type ?? "chat";
}

export function referenceOf(model: { provider: string; id: string }): string {
  return `${model.provider}/${model.id}`;
}

/** The part of a model that may be shown and logged. */
export function specOf(model: KnownModel): ModelSpec {
  const { id, name, provider, api, reasoning, input, contextWindow, maxTokens, cost } = model;
  const { thinkingLevelMap, samplingParams, samplingParamsByThinkingLevel, compat } = model;
  return {
    ...{ id, name, provider, api, baseUrl: withoutSecrets(model.baseUrl) },
    ...{ reasoning, input, contextWindow, maxTokens, cost },
    ...(thinkingLevelMap && { thinkingLevelMap }),
    ...(samplingParams && { samplingParams }),
    ...(samplingParamsByThinkingLevel && { samplingParamsByThinkingLevel }),
    ...(compat && { compat }),
  };
}

/** Drops the user, the password and the query. */
export function withoutSecrets(url: string): string {
  return url.replace(/[?#].*/s, "").replace(/\/\/[^/]*@/, "//");
}

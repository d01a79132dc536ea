import type { ModelSpec } from "../../events/model.ts";

export type ModelType = "chat" | "classifier";

/** A model as the catalogue holds it. Its address and headers may hold secrets, so it never leaves `providers/`. */
export interface KnownModel extends ModelSpec {
  /** A chat model, if unset. */
  type?: ModelType;
  headers?: Record<string, string>;
  /** Of several matches for a pattern, those of the lowest rank are preferred. */
  rank?: number;
  /** The user gave its cost, or runs it, so zeros mean that it is free. */
  isCostKnown?: boolean;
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

/** The part of a model that may be shown and logged. */
export function specOf(model: KnownModel): ModelSpec {
  const { id, name, provider, api, reasoning, input, contextWindow, maxTokens, cost } = model;
  const { thinkingLevelMap, samplingParams, samplingParamsByThinkingLevel, compat } = model;
  // A ChatGPT plan is not paid by the token, and takes neither cache options nor an output cap.
  const promptCache = compat?.chatGptSignIn ? undefined : model.promptCache;
  const amends = amendsOf(model);
  return {
    ...{ id, name, provider, api, baseUrl: withoutSecrets(model.baseUrl) },
    ...{ reasoning, input, contextWindow, maxTokens, cost },
    ...(thinkingLevelMap && { thinkingLevelMap }),
    ...(samplingParams && { samplingParams }),
    ...(samplingParamsByThinkingLevel && { samplingParamsByThinkingLevel }),
    ...(compat && { compat }),
    ...(promptCache && { promptCache }),
    ...(amends.length > 0 && { amends }),
    ...(bindsReasoning(model) && { bindsReasoning: true }),
    ...(isUnpriced(model) && { isUnpriced: true }),
  };
}

function bindsReasoning({ id, compat = {} }: KnownModel): boolean {
  return Boolean(compat.bindsReasoning ?? /claude-(?!3|[a-z]+-4)|gpt-(6\.[2-9]|[7-9])/.test(id));
}

function isUnpriced({ id, cost, isCostKnown }: KnownModel): boolean {
  return !cost.input && !cost.output && !isCostKnown && !/[:-]free$/.test(id);
}

/** What the model's API lets change in mid-conversation, by Pi's names in `compat`. */
function amendsOf({ api, compat = {} }: KnownModel): NonNullable<ModelSpec["amends"]> {
  const isResponses = api.endsWith("openai-responses");
  const isMessages = api === "anthropic-messages";
  const thinking = (isMessages || isResponses) && compat.supportsMidConvoEffort && !compat.chatGptSignIn;
  const inSystemMessage = isMessages
    ? compat.supportsMidConvoToolChanges
    : api === "openai-completions" && compat.supportsMidConvoToolAdditions;
  const tools = isResponses ? compat.supportsAdditionalTools : compat.supportsMidConvoSystemMessages && inSystemMessage;
  return [...(thinking ? ["thinking" as const] : []), ...(tools ? ["tools" as const] : [])];
}

/** Drops the user, the password and the query. */
export function withoutSecrets(url: string): string {
  return url.replace(/[?#].*/s, "").replace(/\/\/[^/]*@/, "//");
}

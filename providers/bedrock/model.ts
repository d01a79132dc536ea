import type { ModelRequest, ModelSpec } from "../../events/model.ts";
import { claudeThinking, claudeVersion } from "../anthropic/thinking.ts";
import { effortOf, isThinking } from "../wire/thinking.ts";

/** An inference profile's ARN does not say what lies behind it, so the model's name counts too. */
const labelOf = (model: ModelSpec): string => `${model.id} ${model.name}`;

export const isClaude = (model: ModelSpec): boolean => /claude/i.test(labelOf(model));

export function takesCachePoints(model: ModelSpec): boolean {
  if (model.compat?.cacheControlFormat === "anthropic") return true;
  return isClaude(model) && !/claude-3-(haiku|sonnet|opus|5-sonnet)/.test(model.id);
}

export const takesResultStatus = (model: ModelSpec): boolean => /claude|nova/i.test(labelOf(model));

function claudeFields(request: ModelRequest): object | undefined {
  const { model } = request;
  const version = claudeVersion(labelOf(model));
  const isGovCloud = /^(us-gov\.|arn:aws-us-gov:)/.test(model.id) || model.baseUrl.includes("us-gov-");
  const adapt = Boolean(model.compat?.forceAdaptiveThinking ?? version >= 4.6);
  const { fields, betas } = claudeThinking(request, { adapt, dropBlocks: version >= 4.7 && !isGovCloud });
  const thinking = isGovCloud ? { ...fields.thinking, display: undefined } : fields.thinking;
  return { ...fields, thinking, anthropic_beta: betas.length > 0 ? betas : undefined };
}

/** Converse has no thinking parameter of its own: each family of models takes its maker's. */
export function thinkingFields(request: ModelRequest): object | undefined {
  const { model } = request;
  if (!model.reasoning) return undefined;
  if (isClaude(model)) return claudeFields(request);
  const word = effortOf(request);
  const effort = word === "minimal" ? "low" : word;
  if (/openai\.gpt-\d/.test(model.id)) return effort ? { reasoning: { effort } } : undefined;
  if (model.id.includes("amazon.nova"))
    return isThinking(request) ? { reasoningConfig: { type: "enabled", maxReasoningEffort: effort } } : undefined;
  return effort && (model.id.includes("gpt-oss") || model.thinkingLevelMap) ? { reasoning_effort: effort } : undefined;
}

/** Nova refuses an output cap at its highest effort. */
export function takesOutputCap(request: ModelRequest): boolean {
  return !(request.model.id.includes("amazon.nova") && effortOf(request) === "high");
}

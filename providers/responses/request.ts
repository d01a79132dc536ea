import type { Fields } from "../../events/common/json.ts";
import type { ModelRequest, ModelSpec, ToolSpec } from "../../events/model.ts";
import type { Access } from "../contract.ts";
import { affinityHeaders, cacheKey } from "../wire/affinity.ts";
import type { Change } from "../wire/amendments.ts";
import { baseUrlOf, endpoint, keyHeader } from "../wire/endpoint.ts";
import { type BodyEncoder, bodyEncoder, type Frame, type Layout } from "../wire/history.ts";
import { COMMON_IMAGE_TYPES, MEGABYTE } from "../wire/images.ts";
import { effortOf, isThinking, outputCapOf, samplingOf } from "../wire/thinking.ts";
import { objectSchema } from "../wire/tools.ts";
import type { Target } from "../wire/translator.ts";
import { inputItems, markedItems } from "./items.ts";

interface Compat {
  supportsDeveloperRole?: boolean;
  supportsReasoningEffort?: boolean;
  /** An organisation that OpenAI has not verified may not ask for them. */
  supportsReasoningSummary?: boolean;
  supportsLongCacheRetention?: boolean;
  supportsExplicitPromptCacheMode?: boolean;
  supportsMaxOutputTokens?: boolean;
  sessionAffinityFormat: string;
  promptCacheKeyMode?: string;
  deploymentName?: string;
  /** The request is paid for by a ChatGPT plan. */
  chatGptSignIn?: boolean;
}

const MIN_OUTPUT_TOKENS = 16;

const AFFINITY_HEADERS: Record<string, string[]> = {
  openai: ["session-id", "x-client-request-id"],
  "openai-nosession": ["x-client-request-id"],
  openrouter: ["x-session-id"],
};

const REFUSED_ON_A_PLAN = `background conversation max_output_tokens max_tool_calls metadata moderation multi_agent
  previous_response_id prompt prompt_cache_options prompt_cache_retention safety_identifier temperature tools
  top_logprobs top_p truncation user`.split(/\s+/);

const isAzure = (model: ModelSpec): boolean => model.api === "azure-openai-responses";

function compatOf(model: ModelSpec): Compat {
  const isOpenRouter = model.provider === "openrouter" || model.baseUrl.includes("openrouter.ai");
  return {
    supportsDeveloperRole: true,
    supportsReasoningEffort: true,
    supportsLongCacheRetention: !isAzure(model),
    supportsMaxOutputTokens: true,
    sessionAffinityFormat: isOpenRouter ? "openrouter" : "openai",
    ...model.compat,
  };
}

function reasoningFields(request: ModelRequest, compat: Compat): Fields {
  if (!request.model.reasoning) return {};
  const include = ["reasoning.encrypted_content"];
  if (!compat.supportsReasoningEffort) return { include };
  if (!isThinking(request)) return { reasoning: { effort: effortOf(request) ?? "none" } };
  const summary = compat.supportsReasoningSummary === false ? undefined : "auto";
  return { reasoning: { effort: effortOf(request), summary }, include };
}

function cacheFields(request: ModelRequest, compat: Compat): Fields {
  const key = { prompt_cache_key: compat.promptCacheKeyMode === "disabled" ? undefined : cacheKey(request) };
  const isLong = request.cacheRetention === "long" && compat.supportsLongCacheRetention;
  if (!compat.supportsExplicitPromptCacheMode) return isLong ? { ...key, prompt_cache_retention: "24h" } : key;
  // These models charge for writes. The explicit mode, with no breakpoint, writes nothing.
  if (request.cacheRetention === "none") return { prompt_cache_options: { mode: "explicit" } };
  const options = { ttl: isLong ? "30m" : undefined, prewarm: request.isWarming };
  return isLong || request.isWarming ? { ...key, prompt_cache_options: options } : key;
}

const LAYOUT: Layout = {
  field: "input",
  images: { types: COMMON_IMAGE_TYPES, maxImageSize: 20 * MEGABYTE, maxTotalSize: 48 * MEGABYTE, maxCount: 500 },
  items: inputItems,
};

function definitionOf(tool: ToolSpec): Fields {
  return {
    type: "function",
    name: tool.name,
    description: tool.description,
    parameters: objectSchema(tool),
    // Left out, this defaults to true, which makes every optional parameter required.
    strict: false,
  };
}

function toolItems(tools: readonly ToolSpec[]): Fields[] {
  return tools.length > 0 ? [{ type: "additional_tools", role: "developer", tools: tools.map(definitionOf) }] : [];
}

function changeItems({ tools, thinkingLevel }: Change, head: ModelRequest): Fields[] {
  const reasoning = thinkingLevel && { effort: effortOf({ ...head, thinkingLevel }) };
  return [...toolItems(tools), ...(reasoning ? [{ type: "configuration_update", reasoning }] : [])];
}

function frameOf(request: ModelRequest): Frame {
  const { model, systemPrompt, tools } = request;
  const compat = compatOf(model);
  const fields: Fields = {
    model: compat.deploymentName ?? model.id,
    stream: true,
    store: false,
    max_output_tokens: compat.supportsMaxOutputTokens ? Math.max(outputCapOf(request), MIN_OUTPUT_TOKENS) : undefined,
    ...reasoningFields(request, compat),
    ...cacheFields(request, compat),
    tools: tools.length > 0 ? tools.map(definitionOf) : undefined,
    ...samplingOf(request),
  };
  const role = compat.chatGptSignIn || (model.reasoning && compat.supportsDeveloperRole) ? "developer" : "system";
  const leading: Fields[] = systemPrompt.trim() ? [{ role, content: systemPrompt }] : [];
  if (compat.chatGptSignIn) {
    for (const name of REFUSED_ON_A_PLAN) fields[name] = undefined;
    leading.push(...toolItems(tools));
  }
  const takesMarks = compat.supportsExplicitPromptCacheMode && !compat.chatGptSignIn;
  return {
    fields,
    leading,
    marked: takesMarks && request.cacheRetention !== "none" ? markedItems : undefined,
    marksItself: true,
    changed: (change) => changeItems(change, request),
  };
}

export const body: BodyEncoder = bodyEncoder(LAYOUT, frameOf);

export function target(request: ModelRequest, access: Access): Target {
  const { model } = request;
  const url = endpoint(baseUrlOf(model, access), "/responses");
  if (!isAzure(model)) {
    const affinity = affinityHeaders(request, AFFINITY_HEADERS[compatOf(model).sessionAffinityFormat]);
    return { url, headers: { ...keyHeader(access), ...affinity } };
  }
  const version = access.env.AZURE_OPENAI_API_VERSION || url.searchParams.get("api-version") || "v1";
  url.searchParams.set("api-version", version);
  return { url, headers: keyHeader(access, "api-key") };
}

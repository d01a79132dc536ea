import type { ModelRequest, ToolSpec } from "../../events/model.ts";
import type { Access } from "../contract.ts";
import { affinityHeaders, cacheKey } from "../wire/affinity.ts";
import { baseUrlOf, endpoint, keyHeader } from "../wire/endpoint.ts";
import { bodyEncoder, type Frame } from "../wire/history.ts";
import { COMMON_IMAGE_TYPES, MEGABYTE } from "../wire/images.ts";
import { outputCapOf, samplingOf } from "../wire/thinking.ts";
import { hasToolHistory, objectSchema } from "../wire/tools.ts";
import type { Target } from "../wire/translator.ts";
import { compatOf } from "./compat.ts";
import { chatMessages, withMarker } from "./messages.ts";
import { thinkingFields } from "./thinking.ts";

const AFFINITY_HEADERS: Record<string, string[]> = {
  openai: ["session_id", "x-client-request-id", "x-session-affinity"],
  "openai-nosession": ["x-client-request-id", "x-session-affinity"],
  openrouter: ["x-session-id"],
  mistral: ["x-affinity"],
};

const images = { types: COMMON_IMAGE_TYPES, maxImageSize: 20 * MEGABYTE, maxTotalSize: 24 * MEGABYTE, maxCount: 100 };
const encode = bodyEncoder({ field: "messages", images, items: chatMessages }, frameOf);
const encodeForMistral = bodyEncoder(
  { field: "messages", images: { ...images, maxCount: 8 }, items: chatMessages },
  frameOf,
);

function definitionOf(tool: ToolSpec): object {
  const { name, description } = tool;
  return { type: "function", function: { name, description, parameters: objectSchema(tool) } };
}

function frameOf(request: ModelRequest): Frame {
  const { model, systemPrompt, cacheRetention } = request;
  const compat = compatOf(model);
  const isLong = cacheRetention === "long" && compat.supportsLongCacheRetention === true;
  const isMarked = cacheRetention !== "none" && compat.cacheControlFormat === "anthropic";
  const marker = isMarked ? { type: "ephemeral", ttl: isLong ? "1h" : undefined } : undefined;
  const sendsKey = compat.promptCacheKeyMode === "enabled" || (compat.promptCacheKeyMode !== "disabled" && isLong);
  // Four markers are allowed, and the conversation may need three.
  const markedTool = request.cacheMarks?.length ? undefined : request.tools.at(-1);
  const tools = request.tools.map((tool) => ({
    ...definitionOf(tool),
    cache_control: tool === markedTool ? marker : undefined,
  }));
  const sendsTools = tools.length > 0 || (compat.requiresToolsWithToolHistory && hasToolHistory(request));
  const fields = {
    model: compat.deploymentName ?? model.id,
    stream: true,
    stream_options: compat.supportsUsageInStreaming ? { include_usage: true } : undefined,
    store: compat.supportsStore ? false : undefined,
    [compat.maxTokensField]: outputCapOf(request),
    ...thinkingFields(request, compat),
    prompt_cache_key: sendsKey ? cacheKey(request) : undefined,
    prompt_cache_retention: isLong && !isMarked ? "24h" : undefined,
    provider: compat.openRouterRouting,
    providerOptions: compat.vercelGatewayRouting && { gateway: compat.vercelGatewayRouting },
    priority: compat.vllmPriority,
    tool_stream: compat.zaiToolStream && tools.length > 0 ? true : undefined,
    tools: sendsTools ? tools : undefined,
    ...samplingOf(request),
  };
  const role = model.reasoning && compat.supportsDeveloperRole ? "developer" : "system";
  return {
    fields,
    leading: systemPrompt.trim() ? withMarker([{ role, content: systemPrompt }], marker) : [],
    marked: marker && ((group): unknown[] => withMarker(chatMessages(group), marker)),
    changed: (change) => (change.tools.length > 0 ? [{ role: "system", tools: change.tools.map(definitionOf) }] : []),
  };
}

export function body(request: ModelRequest): Uint8Array[] {
  return compatOf(request.model).thinkingFormat === "mistral" ? encodeForMistral(request) : encode(request);
}

export function target(request: ModelRequest, access: Access): Target {
  const { model } = request;
  const { sendSessionAffinityHeaders, sessionAffinityFormat = "openai" } = compatOf(model);
  const url = endpoint(baseUrlOf(model, access), "/chat/completions");
  if (model.api === "mistral-conversations")
    url.pathname = url.pathname.replace(/(\/v1)?(\/chat\/completions)$/, "/v1$2");
  return {
    url,
    headers: {
      ...keyHeader(access, model.provider === "azure" ? "api-key" : undefined),
      ...(sendSessionAffinityHeaders && affinityHeaders(request, AFFINITY_HEADERS[sessionAffinityFormat])),
      "x-openrouter-title": url.hostname === "openrouter.ai" && "reprise",
    },
  };
}

import type { AssistantMessage, Content, ProviderMessage } from "../../events/messages.ts";
import type { ModelRequest, ModelSpec, ToolSpec } from "../../events/model.ts";
import type { Access } from "../contract.ts";
import { cacheKey } from "../wire/affinity.ts";
import type { Change } from "../wire/amendments.ts";
import { baseUrlOf, endpoint, keyHeader } from "../wire/endpoint.ts";
import { type BodyEncoder, bodyEncoder, type Frame, type Group, type Layout } from "../wire/history.ts";
import { COMMON_IMAGE_TYPES, isImage, MEGABYTE } from "../wire/images.ts";
import { objectSchema } from "../wire/tools.ts";
import type { Target } from "../wire/translator.ts";
import { type ClaudeThinking, claudeEffort, claudeThinking, claudeVersion } from "./thinking.ts";

interface Compat {
  supportsEagerToolInputStreaming?: boolean;
  supportsLongCacheRetention?: boolean;
  supportsCacheControlOnTools?: boolean;
  sendSessionAffinityHeaders?: boolean;
  sessionAffinityFormat?: string;
  forceAdaptiveThinking?: boolean;
  allowEmptySignature?: boolean;
  supportsMidConvoEffort?: boolean;
}

type Part = Record<string, unknown>;

const AMENDMENT_BETAS = { thinking: "mid-conversation-output-config-2026-07-01", tools: "inline-tools-2026-09-15" };

function compatOf(model: ModelSpec): Compat {
  const isOpenRouter = model.provider === "openrouter" || model.baseUrl.includes("openrouter.ai");
  return {
    supportsEagerToolInputStreaming: true,
    supportsLongCacheRetention: true,
    supportsCacheControlOnTools: true,
    // From 4.7 on, a thinking budget is refused.
    forceAdaptiveThinking: claudeVersion(model.id) >= 4.7,
    ...(isOpenRouter && { sendSessionAffinityHeaders: true, sessionAffinityFormat: "openrouter" }),
    ...model.compat,
  };
}

function contentParts(content: Content): Part[] {
  return content.map((block) =>
    block.type === "text"
      ? { type: "text", text: block.text }
      : { type: "image", source: { type: "base64", media_type: block.mimeType, data: block.data } },
  );
}

function replyParts({ content }: AssistantMessage, model: ModelSpec): Part[] {
  return content.flatMap((block): Part[] => {
    if (block.type === "text") return [{ type: "text", text: block.text }];
    if (block.type === "toolCall")
      return [{ type: "tool_use", id: block.id, name: block.name, input: block.arguments }];
    const { thinking, thinkingSignature: signature = "", redacted } = block;
    if (redacted) return [{ type: "redacted_thinking", data: signature }];
    return signature || compatOf(model).allowEmptySignature ? [{ type: "thinking", thinking, signature }] : [];
  });
}

/** An error result may hold only text, so its images follow the results. */
function resultParts(messages: readonly ProviderMessage[]): Part[] {
  const results = messages.filter((message) => message.role === "toolResult");
  return [
    ...results.map(({ toolCallId, content, isError }) => {
      const parts = contentParts(isError ? content.filter((block) => !isImage(block)) : content);
      const shown = parts.length > 0 ? parts : [{ type: "text", text: "See the image below." }];
      return { type: "tool_result", tool_use_id: toolCallId, content: shown, is_error: isError };
    }),
    ...results.flatMap(({ content, isError }) => (isError ? contentParts(content.filter(isImage)) : [])),
  ];
}

function withMarker(parts: Part[], marker: Part | undefined): Part[] {
  return marker && parts.length > 0 ? parts.with(-1, { ...parts.at(-1), cache_control: marker }) : parts;
}

function items({ messages, model }: Group, marker?: Part): unknown[] {
  const [first] = messages;
  const role = first.role === "assistant" ? "assistant" : "user";
  let parts: Part[];
  if (first.role === "assistant") parts = replyParts(first, model);
  else parts = first.role === "user" ? contentParts(first.content) : resultParts(messages);
  return [{ role, content: withMarker(parts, marker) }];
}

const LAYOUT: Layout = {
  field: "messages",
  images: { types: COMMON_IMAGE_TYPES, maxImageSize: 5 * MEGABYTE, maxTotalSize: 24 * MEGABYTE, maxCount: 100 },
  items,
};

function thinkingOf(request: ModelRequest, compat: Compat): ClaudeThinking {
  return claudeThinking(request, {
    adapt: compat.forceAdaptiveThinking === true,
    dropBlocks: compat.supportsMidConvoEffort === true,
  });
}

function definitionOf(tool: ToolSpec, compat: Compat): Part {
  return {
    name: tool.name,
    description: tool.description,
    input_schema: objectSchema(tool),
    eager_input_streaming: compat.supportsEagerToolInputStreaming || undefined,
  };
}

function changeItems({ tools, thinkingLevel }: Change, head: ModelRequest, compat: Compat): Part[] {
  const content = tools.map((tool) => ({
    type: "tool_addition",
    tool: { type: "tool_definition", definition: definitionOf(tool, compat) },
  }));
  const output_config = thinkingLevel && { effort: claudeEffort({ ...head, thinkingLevel }) };
  return [{ role: "system", content, output_config }];
}

/** Anthropic's own service can be asked for no output, though not as a stream. A budget must stay below the cap. */
function outputFields({ isWarming, maxTokens, model }: ModelRequest, thinking: ClaudeThinking): Part {
  if (!isWarming) return { max_tokens: maxTokens, stream: true };
  const budget = Number(thinking.fields.thinking?.budget_tokens ?? 0);
  const isDirect = model.baseUrl.startsWith("https://api.anthropic.com");
  return isDirect && budget === 0 ? { max_tokens: 0 } : { max_tokens: budget + 1, stream: true };
}

function frameOf(request: ModelRequest): Frame {
  const { model, systemPrompt, cacheRetention, cacheMarks } = request;
  const compat = compatOf(model);
  const ttl = cacheRetention === "long" && compat.supportsLongCacheRetention ? "1h" : undefined;
  const marker = cacheRetention === "none" ? undefined : { type: "ephemeral", ttl };
  const tools = request.tools.map((tool) => definitionOf(tool, compat));
  // Four markers are allowed, and the conversation may need three.
  const marksTools = compat.supportsCacheControlOnTools && !cacheMarks?.length;
  const thinking = thinkingOf(request, compat);
  const fields = {
    model: model.id,
    ...outputFields(request, thinking),
    ...thinking.fields,
    tools: tools.length > 0 ? withMarker(tools, marksTools ? marker : undefined) : undefined,
    system: systemPrompt.trim() ? withMarker([{ type: "text", text: systemPrompt }], marker) : undefined,
  };
  return {
    fields,
    marked: marker && ((group): unknown[] => items(group, marker)),
    changed: (change) => changeItems(change, request, compat),
  };
}

export const body: BodyEncoder = bodyEncoder(LAYOUT, frameOf);

export function target(request: ModelRequest, access: Access): Target {
  const compat = compatOf(request.model);
  const { betas } = thinkingOf(request, compat);
  // From the first request on, so that a beta's arrival cannot itself change the prompt.
  for (const kind of request.model.amends ?? []) betas.push(AMENDMENT_BETAS[kind]);
  if (!compat.supportsEagerToolInputStreaming && request.tools.length > 0)
    betas.push("fine-grained-tool-streaming-2025-05-14");
  const url = endpoint(baseUrlOf(request.model, access), "/v1/messages");
  // People often give this API's address as they would OpenAI's, with the version.
  url.pathname = url.pathname.replace(/\/v1(\/v1\/messages)$/, "$1");
  const affinity = compat.sessionAffinityFormat === "openrouter" ? "x-session-id" : "x-session-affinity";
  return {
    url,
    headers: {
      ...keyHeader(access, "x-api-key"),
      "anthropic-workspace-id": request.model.provider === "anthropic" && access.env.ANTHROPIC_WORKSPACE_ID,
      "anthropic-version": "2023-06-01",
      "anthropic-beta": betas.join(","),
      [affinity]: compat.sendSessionAffinityHeaders && cacheKey(request),
    },
  };
}

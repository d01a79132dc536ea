import { textOf } from "../../events/content.ts";
import type { AssistantMessage, Content, ProviderMessage, ThinkingBlock } from "../../events/messages.ts";
import type { ModelRequest, ModelSpec, ToolSpec } from "../../events/model.ts";
import { type BodyEncoder, bodyEncoder, type Frame, type Group, type Layout } from "../wire/history.ts";
import { COMMON_IMAGE_TYPES, isImage, MEGABYTE } from "../wire/images.ts";
import { outputCapOf } from "../wire/thinking.ts";
import { hasToolHistory, objectSchema } from "../wire/tools.ts";
import { isClaude, takesCachePoints, takesOutputCap, takesResultStatus, thinkingFields } from "./model.ts";

type Part = Record<string, unknown>;

/** A history with calls is refused unless the request declares some tool. */
const STAND_IN: ToolSpec = { name: "none", description: "No tool is available now. Do not call this.", parameters: {} };

function contentParts(content: Content): Part[] {
  return content.map((block) =>
    isImage(block)
      ? { image: { format: block.mimeType.slice("image/".length), source: { bytes: block.data } } }
      : { text: block.text },
  );
}

function thinkingParts(
  { thinking: text, thinkingSignature: signature, redacted }: ThinkingBlock,
  model: ModelSpec,
): Part[] {
  if (model.compat?.supportsReasoningReplay === false) return [];
  if (redacted) return [{ reasoningContent: { redactedContent: signature } }];
  // Claude demands the signature, and the others refuse it.
  if (isClaude(model)) return signature ? [{ reasoningContent: { reasoningText: { text, signature } } }] : [];
  return text.trim() ? [{ reasoningContent: { reasoningText: { text } } }] : [];
}

function withoutEmptyKeys(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(withoutEmptyKeys);
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => (key ? [[key, withoutEmptyKeys(inner)]] : [])),
  );
}

function replyParts({ content }: AssistantMessage, model: ModelSpec): Part[] {
  return content.flatMap((block): Part[] => {
    if (block.type === "thinking") return thinkingParts(block, model);
    if (block.type === "text") return [{ text: block.text }];
    const input = withoutEmptyKeys(block.arguments);
    return [{ toolUse: { toolUseId: block.id, name: block.name, input } }];
  });
}

/** Results come first. Only Claude and Nova take images inside one, and not inside an error. */
function userParts(messages: readonly ProviderMessage[], model: ModelSpec): Part[] {
  const isRich = takesResultStatus(model);
  const results: Part[] = [];
  const rest: Part[] = [];
  for (const message of messages) {
    if (message.role === "user") rest.push(...contentParts(message.content));
    if (message.role !== "toolResult") continue;
    const { toolCallId, content, isError } = message;
    const holdsImages = isRich && !isError;
    const parts = holdsImages ? contentParts(content) : [{ text: textOf(content) || "See the image below." }];
    const status = isRich ? (isError ? "error" : "success") : undefined;
    results.push({ toolResult: { toolUseId: toolCallId, content: parts, status } });
    if (!holdsImages) rest.push(...contentParts(content.filter(isImage)));
  }
  return [...results, ...rest];
}

function turns({ messages, model }: Group, cachePoints: Part[] = []): unknown[] {
  const [first] = messages;
  if (first.role === "assistant") return [{ role: "assistant", content: replyParts(first, model) }];
  return [{ role: "user", content: [...userParts(messages, model), ...cachePoints] }];
}

const LAYOUT: Layout = {
  field: "messages",
  images: { types: COMMON_IMAGE_TYPES, maxImageSize: 5_000_000, maxTotalSize: 15 * MEGABYTE, maxCount: 20 },
  // Turns must alternate.
  joins: (before, after) => before.role !== "assistant" && after.role !== "assistant",
  items: turns,
};

function frameOf(request: ModelRequest): Frame {
  const { model, systemPrompt, cacheRetention } = request;
  const isCached = cacheRetention !== "none" && takesCachePoints(model);
  const ttl = cacheRetention === "long" && model.compat?.supportsLongCacheRetention !== false ? "1h" : undefined;
  const cachePoints = isCached ? [{ cachePoint: { type: "default", ttl } }] : [];
  const declared = request.tools.length === 0 && hasToolHistory(request) ? [STAND_IN] : request.tools;
  const tools = declared.map((tool) => ({
    toolSpec: {
      name: tool.name,
      description: tool.description || undefined,
      inputSchema: { json: objectSchema(tool) },
    },
  }));
  const fields = {
    inferenceConfig: takesOutputCap(request) ? { maxTokens: outputCapOf(request) } : undefined,
    additionalModelRequestFields: thinkingFields(request),
    toolConfig: tools.length > 0 ? { tools } : undefined,
    system: systemPrompt.trim() ? [{ text: systemPrompt }, ...cachePoints] : undefined,
  };
  return { fields, marked: isCached ? (group): unknown[] => turns(group, cachePoints) : undefined };
}

export const body: BodyEncoder = bodyEncoder(LAYOUT, frameOf);

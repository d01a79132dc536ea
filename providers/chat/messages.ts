import { shortId } from "../../events/common/hash.ts";
import { textOf, toolCallsOf } from "../../events/content.ts";
import type { AssistantMessage, Content, ThinkingBlock, ToolResultMessage } from "../../events/messages.ts";
import type { ModelSpec } from "../../events/model.ts";
import type { Group } from "../wire/history.ts";
import { dataUrl, isImage } from "../wire/images.ts";
import { type ChatCompat, compatOf } from "./compat.ts";
import { CLOSING_TAG, OPENING_TAG } from "./think-tags.ts";

type Part = Record<string, unknown>;
export type ChatMessage = { role: string; content: string | Part[] | null } & Part;

/** Where hosts put reasoning. A thinking block's signature is the name or tag that it came under, or OpenRouter's details. */
export const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"] as const;

const BRIDGE: ChatMessage = { role: "assistant", content: "I have the results." };

function callId(id: string, compat: ChatCompat): string {
  return compat.requiresShortToolCallIds && !/^[a-z0-9]{9}$/i.test(id) ? shortId(id) : id;
}

function contentOf(content: Content): string | Part[] {
  if (!content.some(isImage)) return textOf(content);
  return content.map((block) =>
    isImage(block) ? { type: "image_url", image_url: { url: dataUrl(block) } } : { type: "text", text: block.text },
  );
}

function reasoningFields({ thinking, thinkingSignature = "" }: ThinkingBlock): Part {
  if (REASONING_FIELDS.some((field) => field === thinkingSignature)) return { [thinkingSignature]: thinking };
  try {
    const details = JSON.parse(thinkingSignature);
    return Array.isArray(details) ? { reasoning_details: details } : {};
  } catch {
    return {};
  }
}

function replyMessage(message: AssistantMessage, model: ModelSpec, compat: ChatCompat): ChatMessage {
  const text = textOf(message.content);
  const calls = toolCallsOf(message).map(({ id, name, arguments: input, thoughtSignature }) => ({
    id: callId(id, compat),
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
    extra_content: thoughtSignature && { google: { thought_signature: thoughtSignature } },
  }));
  const blocks = message.content.filter((block) => block.type === "thinking");
  const thinking = blocks.map((block) => block.thinking).join("");
  const reply: ChatMessage = {
    role: "assistant",
    content: text || (compat.requiresNonNullAssistantContent ? "" : null),
  };
  if (blocks[0]?.thinkingSignature === OPENING_TAG)
    reply.content = `${OPENING_TAG}${thinking}${CLOSING_TAG}\n\n${text}`;
  else if (thinking && compat.requiresThinkingAsText) reply.content = `<thinking>\n${thinking}\n</thinking>\n${text}`;
  else if (thinking && compat.thinkingFormat === "mistral")
    reply.content = [
      { type: "thinking", thinking: [{ type: "text", text: thinking }] },
      ...(text ? [{ type: "text", text }] : []),
    ];
  else Object.assign(reply, ...blocks.map(reasoningFields));
  if (compat.requiresReasoningContentOnAssistantMessages && model.reasoning) reply.reasoning_content ??= "";
  return calls.length > 0 ? { ...reply, tool_calls: calls } : reply;
}

/** A result holds only text, but at Mistral. Elsewhere its images follow in a message of the user's. */
function resultMessages(results: ToolResultMessage[], compat: ChatCompat): ChatMessage[] {
  const holdsImages = compat.thinkingFormat === "mistral";
  const messages: ChatMessage[] = results.map(({ toolCallId, toolName, content }) => ({
    role: "tool",
    tool_call_id: callId(toolCallId, compat),
    name: compat.requiresToolResultName ? toolName : undefined,
    content: holdsImages ? contentOf(content) : textOf(content) || "See the image below.",
  }));
  const images = holdsImages ? [] : results.flatMap(({ content }) => content.filter(isImage));
  if (images.length === 0) return messages;
  const content = contentOf([{ type: "text", text: "The images from those results:" }, ...images]);
  return [...messages, ...(compat.requiresAssistantAfterToolResult ? [BRIDGE] : []), { role: "user", content }];
}

export function chatMessages({ messages, previous, model }: Group): ChatMessage[] {
  const compat = compatOf(model);
  const [first] = messages;
  const results = messages.filter((message) => message.role === "toolResult");
  const needsBridge = compat.requiresAssistantAfterToolResult && previous?.role === "toolResult";
  if (first.role === "toolResult") return resultMessages(results, compat);
  if (first.role === "user")
    return [...(needsBridge ? [BRIDGE] : []), { role: "user", content: contentOf(first.content) }];
  return [replyMessage(first, model, compat)];
}

/** Puts an Anthropic cache marker on the last message's last part, for hosts that pass it on. */
export function withMarker(messages: ChatMessage[], marker: Part | undefined): ChatMessage[] {
  const last = messages.at(-1);
  if (!marker || !last?.content) return messages;
  const parts = typeof last.content === "string" ? [{ type: "text", text: last.content }] : last.content;
  return messages.with(-1, { ...last, content: parts.with(-1, { ...parts.at(-1), cache_control: marker }) });
}

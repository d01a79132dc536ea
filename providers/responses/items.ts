import { asContent, textOf } from "../../events/content.ts";
import type {
  AssistantMessage,
  Content,
  TextBlock,
  ThinkingBlock,
  ToolResultMessage,
  UserMessage,
} from "../../events/messages.ts";
import type { Group } from "../wire/history.ts";
import { dataUrl, isImage } from "../wire/images.ts";

type Item = Record<string, unknown>;

/** A thinking block's signature is its whole item as JSON, and a text block's is its item's id and phase. */
export function signedItem(signature: string | undefined): Item {
  try {
    return JSON.parse(signature ?? "{}") ?? {};
  } catch {
    return {};
  }
}

function inputParts(content: Content): Item[] {
  return content.map((block) =>
    isImage(block)
      ? { type: "input_image", image_url: dataUrl(block), detail: "auto" }
      : { type: "input_text", text: block.text },
  );
}

/** Nothing is stored at the service, so an item can go back only with its ciphertext, or with its text in full. */
function reasoningItem(block: ThinkingBlock): Item | undefined {
  const { id, summary = [], content, encrypted_content } = signedItem(block.thinkingSignature);
  if (encrypted_content) return { type: "reasoning", id, summary, encrypted_content };
  return Array.isArray(content) && content.length > 0 ? { type: "reasoning", id, summary, content } : undefined;
}

function legalId(id: unknown, prefix: string): string | undefined {
  return typeof id === "string" && id.startsWith(prefix) && /^[\w-]{1,64}$/.test(id) ? id : undefined;
}

function textItem({ text, textSignature }: TextBlock, keepsId: boolean): Item {
  const { id, phase } = signedItem(textSignature);
  const message = { type: "message", role: "assistant", phase };
  if (!keepsId || !legalId(id, "msg")) return { ...message, content: text };
  return { ...message, id, status: "completed", content: [{ type: "output_text", text, annotations: [] }] };
}

/** The service pairs an item's id with the reasoning before it, and refuses reasoning that nothing follows. */
function replyItems({ content }: AssistantMessage): Item[] {
  const blocks = content.filter((block) => block.type !== "text" || block.text.trim());
  const items: Item[] = [];
  let keepsIds = false;
  for (const block of blocks.slice(0, blocks.findLastIndex(({ type }) => type !== "thinking") + 1)) {
    if (block.type === "thinking") {
      const item = reasoningItem(block);
      keepsIds = item !== undefined;
      if (item) items.push(item);
    } else if (block.type === "text") items.push(textItem(block, keepsIds));
    else
      items.push({
        type: "function_call",
        id: keepsIds ? legalId(block.itemId, "fc_") : undefined,
        call_id: block.id,
        name: block.name,
        namespace: block.namespace,
        arguments: JSON.stringify(block.arguments),
        status: "completed",
      });
  }
  return items;
}

export function inputItems({ messages }: Group): Item[] {
  return messages.flatMap((message): Item[] => {
    if (message.role === "assistant") return replyItems(message);
    const { content } = message;
    if (message.role === "user") return [{ role: "user", content: inputParts(content) }];
    const output = content.some(isImage) ? inputParts(content) : textOf(content);
    return [{ type: "function_call_output", call_id: message.toolCallId, output }];
  });
}

/** The items of a user's message or of results, with a cache breakpoint at their end. */
export function markedItems(group: Group): Item[] {
  const items = inputItems(group);
  const { role, content } = group.messages.at(-1) as UserMessage | ToolResultMessage;
  const parts = inputParts(content.some(isImage) || role === "user" ? content : asContent(textOf(content)));
  const marked = parts.with(-1, { ...parts.at(-1), prompt_cache_breakpoint: { mode: "explicit" } });
  return items.with(-1, { ...items.at(-1), [role === "user" ? "content" : "output"]: marked });
}

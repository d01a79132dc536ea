import { toolCallsOf } from "../../events/content.ts";
import type { ModelRequest } from "../../events/model.ts";

/** The first rule of the model APIs that a request breaks, if any. It shares no code with what builds requests. */
export function requestFault({ messages, model }: ModelRequest): string | undefined {
  if (messages[0]?.role !== "user") return "it does not start with the user";
  if (messages.at(-1)?.role === "assistant") return "it ends with the model";
  if (/\\ud[89a-f]/i.test(JSON.stringify(messages).replaceAll("\\\\", ""))) return "it holds a lone surrogate";
  const ids = new Set<string>();
  let open: string[] = [];
  for (const message of messages) {
    const isOwn = message.role === "assistant" && message.model === model.id && message.provider === model.provider;
    if (!message.content.length) return "a message is empty";
    for (const block of message.content) {
      if (block.type === "text" && !block.text.trim() && !block.textSignature) return "a text block is blank";
      if (block.type === "thinking" && !isOwn) return "it holds another model's reasoning";
      if (block.type === "image" && !model.input.includes("image"))
        return "it holds an image that the model cannot see";
      if (block.type === "toolCall" && !isOwn && !/^[a-z\d]{9}$/i.test(block.id))
        return `the foreign id ${block.id} is not portable`;
    }
    if (message.role === "toolResult") {
      if (open.shift() !== message.toolCallId) return `the result for ${message.toolCallId} is out of place`;
      continue;
    }
    if (open.length) return `the call ${open[0]} has no result`;
    if (message.role !== "assistant") continue;
    if (message.stopReason === "error" || message.stopReason === "aborted") return "a failed reply is sent back";
    open = toolCallsOf(message).map(({ id }) => id);
    for (const id of open) {
      if (ids.has(id)) return `the id ${id} is used twice`;
      ids.add(id);
    }
  }
  return open.length ? `the call ${open[0]} has no result` : undefined;
}

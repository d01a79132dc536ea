import { memo } from "../events/common/memo.ts";
import type { Message } from "../events/messages.ts";
import type { ToolSpec } from "../events/model.ts";
import type { Branch } from "./branch.ts";
import { userContent } from "./context.ts";
import { reachesModel } from "./messages.ts";

const TOKENS_PER_IMAGE = 1600;
const TOKENS_PER_MESSAGE = 4;

/** About four characters of English or code make a token, and little more than one of most other scripts. */
export function textTokens(text: string): number {
  const wide = text.length - text.replace(/[^\0-\u024f]+/g, "").length;
  return Math.ceil((text.length - wide) / 4 + wide * 0.75);
}

export const messageTokens: (message: Message) => number = memo((message: Message) => {
  if (!reachesModel(message)) return 0;
  const content =
    message.role === "assistant" || message.role === "toolResult" ? message.content : userContent(message);
  let tokens = TOKENS_PER_MESSAGE;
  for (const block of content) {
    if (block.type === "image") tokens += TOKENS_PER_IMAGE;
    else if (block.type === "toolCall") tokens += textTokens(block.name + JSON.stringify(block.arguments));
    else tokens += textTokens(block.type === "text" ? block.text : block.thinking);
  }
  return tokens;
});

const toolTokens = memo((tools: readonly ToolSpec[]) => textTokens(JSON.stringify(tools)));

/** What every request carries, however short the conversation. */
export function fixedTokens({ systemPrompt = "", tools }: Branch): number {
  return textTokens(systemPrompt) + (tools ? toolTokens(tools) : 0);
}

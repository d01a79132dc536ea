import type { AssistantMessage, Content, Message, ToolCall, ToolResult, Usage } from "./messages.ts";
import type { ModelSpec } from "./model.ts";

export const NO_USAGE: Usage = {
  input: 0,
  output: 0,
  cacheRead: 0,
  cacheWrite: 0,
  totalTokens: 0,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
};

export function addUsage(a: Usage, b: Usage = NO_USAGE): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    totalTokens: a.totalTokens + b.totalTokens,
    cost: {
      input: a.cost.input + b.cost.input,
      output: a.cost.output + b.cost.output,
      cacheRead: a.cost.cacheRead + b.cost.cacheRead,
      cacheWrite: a.cost.cacheWrite + b.cost.cacheWrite,
      total: a.cost.total + b.cost.total,
    },
  };
}

export function asContent(content: string | Content): Content {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

export function textResult(text: string, details?: unknown): ToolResult {
  return details === undefined ? { content: asContent(text) } : { content: asContent(text), details };
}

export function errorResult(text: string): ToolResult {
  return { content: asContent(text), isError: true };
}

/** The text blocks of some content, joined. */
export function textOf(content: string | Content | AssistantMessage["content"]): string {
  if (typeof content === "string") return content;
  let text: string | undefined;
  for (const block of content)
    if (block.type === "text") text = text === undefined ? block.text : `${text}\n${block.text}`;
  return text ?? "";
}

/** What a message says, whatever its role. */
export function messageText(message: Message): string {
  if (message.role === "bashExecution") return `$ ${message.command}\n${message.output}`;
  return "summary" in message ? message.summary : textOf(message.content);
}

export function toolCallsOf(message: AssistantMessage): ToolCall[] {
  return message.content.filter((block) => block.type === "toolCall");
}

/** A reply before its first token. */
export function emptyReply(model: Pick<ModelSpec, "api" | "provider" | "id">, timestamp: number): AssistantMessage {
  const { api, provider, id } = model;
  return {
    role: "assistant",
    content: [],
    api,
    provider,
    model: id,
    usage: NO_USAGE,
    stopReason: "pending",
    timestamp,
  };
}

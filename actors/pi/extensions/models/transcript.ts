import { textOf } from "../../../../events/content.ts";
import type { Content, Message, ProviderMessage } from "../../../../events/messages.ts";
import type { ToolSpec } from "../../../../events/model.ts";
import { userContent } from "../../../../projections/context.ts";

/** Pi keeps the prompt and the tools in the conversation, as messages that each change those before. */
export interface SystemMessage {
  role: "system";
  content: string | Content;
  sections?: Record<string, string | null>;
  toolsAdded?: readonly ToolSpec[];
  toolsRemoved?: { name: string }[];
  timestamp: number;
}

export type Transcript = readonly (Message | SystemMessage)[];

export interface ModelContext {
  systemPrompt?: string;
  tools?: readonly ToolSpec[];
  messages: Transcript;
}

const systemIn = (messages: Transcript): SystemMessage[] => messages.filter((message) => message.role === "system");

export function conversationIn(messages: Transcript): Message[] {
  return messages.filter((message) => message.role !== "system");
}

export function getCurrentSystemPrompt(messages: Transcript): string {
  const system = systemIn(messages);
  const sections: (string | null)[] = Object.values(Object.assign({}, ...system.map((message) => message.sections)));
  return [...system.map(({ content }) => textOf(content)), ...sections].filter(Boolean).join("\n\n");
}

export function getCurrentTools(messages: Transcript): ToolSpec[] {
  const tools = new Map<string, ToolSpec>();
  for (const { toolsAdded = [], toolsRemoved = [] } of systemIn(messages)) {
    for (const { name } of toolsRemoved) tools.delete(name);
    for (const tool of toolsAdded) tools.set(tool.name, tool);
  }
  return [...tools.values()];
}

export function createInitialSystemMessage(content = "", tools: readonly ToolSpec[] = []): SystemMessage | undefined {
  return content || tools.length ? { role: "system", content, toolsAdded: tools, timestamp: 0 } : undefined;
}

export function getCurrentSystemMessage(messages: Transcript): SystemMessage | undefined {
  return createInitialSystemMessage(getCurrentSystemPrompt(messages), getCurrentTools(messages));
}

export function normalizeContext({ systemPrompt, tools, messages }: ModelContext): { messages: Transcript } {
  const head = createInitialSystemMessage(systemPrompt, tools);
  return { messages: head ? [head, ...messages] : messages };
}

export function collapseSystemMessages({ messages }: ModelContext): { messages: Transcript } {
  const [systemPrompt, tools] = [getCurrentSystemPrompt(messages), getCurrentTools(messages)];
  return normalizeContext({ systemPrompt, tools, messages: conversationIn(messages) });
}

/** Turns summaries, shell commands and custom messages into messages of the user's. */
export function convertToLlm(messages: Transcript): (ProviderMessage | SystemMessage)[] {
  return messages.flatMap((message): (ProviderMessage | SystemMessage)[] => {
    if (
      message.role === "system" ||
      message.role === "user" ||
      message.role === "assistant" ||
      message.role === "toolResult"
    )
      return [message];
    if (message.role === "bashExecution" && message.excludeFromContext) return [];
    return [{ role: "user", content: userContent(message), timestamp: message.timestamp }];
  });
}

/** A tool as the model is told of it, without what runs or draws it. */
export function toToolDeclaration({ name, description, parameters }: ToolSpec): ToolSpec {
  return JSON.parse(JSON.stringify({ name, description, parameters }));
}

export function declarationsEqual(a: ToolSpec, b: ToolSpec): boolean {
  return JSON.stringify(toToolDeclaration(a)) === JSON.stringify(toToolDeclaration(b));
}

import { parse } from "partial-json";
import { messageOf } from "../../../events/common/errors.ts";
import type { Fields } from "../../../events/common/json.ts";
import type { AssistantMessage, Content, Usage } from "../../../events/messages.ts";
import type { ModelSpec } from "../../../events/model.ts";
import { usageOf } from "../../../providers/cost.ts";
import { classify } from "../../../providers/wire/failure.ts";
import { AssistantMessageEventStream } from "../extensions/models/event-stream.ts";

export { v7 as uuidv7 } from "uuid";
export {
  clampThinking as clampThinkingLevel,
  thinkingLevelsOf as getSupportedThinkingLevels,
} from "../../../events/thinking.ts";
export * from "../extensions/models/event-stream.ts";
export * from "../extensions/models/transcript.ts";

export function StringEnum(values: readonly string[], options?: Fields): Fields {
  return { type: "string", enum: [...values], ...options };
}

export function createAssistantMessageEventStream(): AssistantMessageEventStream {
  return new AssistantMessageEventStream();
}

/** Also writes the cost into `usage`. */
export function calculateCost(model: ModelSpec, usage: Usage): Usage["cost"] {
  usage.cost = usageOf(model, usage).cost;
  return usage.cost;
}

export function modelsAreEqual(a?: ModelSpec | null, b?: ModelSpec | null): boolean {
  return Boolean(a && b && a.id === b.id && a.provider === b.provider);
}

export function hasApi(model: ModelSpec, api: string): boolean {
  return model.api === api;
}

export function contentText(content: string | Content, separator = "\n"): string {
  return typeof content === "string"
    ? content
    : content.flatMap((block) => (block.type === "text" ? block.text : [])).join(separator);
}

export function isContextOverflow({ provider, stopReason, errorMessage }: AssistantMessage): boolean {
  return stopReason === "error" && classify({ provider, body: errorMessage }).kind === "overflow";
}

export function isRetryableAssistantError({ provider, stopReason, errorMessage = "" }: AssistantMessage): boolean {
  const status = Number(/\b[45]\d\d\b/.exec(errorMessage)?.[0]) || undefined;
  return stopReason === "error" && classify({ provider, status, body: errorMessage }).kind === "retry";
}

const cleanups = new Set<(sessionId?: string) => void>();

export function registerSessionResourceCleanup(cleanup: (sessionId?: string) => void): () => void {
  cleanups.add(cleanup);
  return (): void => void cleanups.delete(cleanup);
}

export function cleanupSessionResources(sessionId?: string): void {
  for (const cleanup of cleanups) cleanup(sessionId);
}

export function parseStreamingJson(text = ""): Fields {
  try {
    return parse(text) ?? {};
  } catch {
    return {};
  }
}

export function parseToolCallArguments(text = ""): { arguments: Fields; argumentsError?: string } {
  try {
    return { arguments: JSON.parse(text.trim() || "{}") };
  } catch (error) {
    return { arguments: {}, argumentsError: messageOf(error) };
  }
}

/** Gathers a call's arguments. They are parsed once, at the end. */
export class ToolCallArgumentsStream {
  text = "";

  append(delta: string): Fields {
    this.text += delta;
    return {};
  }

  replace(text: string): { delta?: string; arguments: Fields } {
    const delta = text.startsWith(this.text) ? text.slice(this.text.length) : undefined;
    this.text = text;
    return { delta, arguments: parseStreamingJson(text) };
  }

  finish(): ReturnType<typeof parseToolCallArguments> {
    return parseToolCallArguments(this.text);
  }
}

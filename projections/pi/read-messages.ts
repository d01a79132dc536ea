import { asContent, NO_USAGE } from "../../events/content.ts";
import type { Usage } from "../../events/messages.ts";

/** An object from a Pi session, of any age. What is made of it is checked against reprise's schemas afterwards. */
export type Loose = Record<string, unknown>;

const BLOCK_FIELDS = new Map<unknown, string[]>([
  ["text", ["text", "textSignature"]],
  ["image", ["data", "mimeType"]],
  ["thinking", ["thinking", "thinkingSignature", "redacted"]],
  ["toolCall", ["id", "name", "arguments", "thoughtSignature"]],
]);
// biome-ignore format: one list
const REPLY_FIELDS = [
  "api", "provider", "model", "responseModel", "responseId", "rawStopReason", "errorMessage", "thinkingLevel", "durationMs",
];
const STOP_REASONS: unknown[] = ["stop", "length", "toolUse", "error", "aborted"];

/** Those of the fields that are there. Some versions wrote null for one that is not. */
export function picked(from: Loose, ...names: string[]): Loose {
  return withPicked({}, from, names);
}

/** Adds them to `fields`. Spreading one object into another costs several times as much, for each line of a session. */
function withPicked(fields: Loose, from: Loose, names: readonly string[]): Loose {
  for (const name of names) {
    const value = from[name];
    if (value !== undefined && value !== null) fields[name] = value;
  }
  return fields;
}

function withNumbers<Fields extends Loose>(fields: Fields, from: unknown): Fields {
  for (const name in from as Loose) {
    const value = (from as Loose)[name];
    if (Number.isFinite(value)) (fields as Loose)[name] = value;
  }
  return fields;
}

export function contentFrom(content: unknown, kinds: unknown[] = ["text", "image"]): Loose[] {
  if (typeof content === "string") return asContent(content);
  return ((content ?? []) as Loose[])
    .filter((block) => kinds.includes(block?.type))
    .map((block) => withPicked({ type: block.type }, block, BLOCK_FIELDS.get(block.type) ?? []));
}

export function usageFrom(given: unknown): Usage | undefined {
  if (!given) return undefined;
  const usage = withNumbers({ ...NO_USAGE }, given);
  usage.cost = withNumbers({ ...NO_USAGE.cost }, (given as Loose).cost);
  usage.totalTokens ||= usage.input + usage.output + usage.cacheRead + usage.cacheWrite;
  return usage;
}

/** For the Responses API, Pi writes a call's id and the id of its output item as one. */
function splitId(id: unknown): (string | undefined)[] {
  return /^([^|]+)\|(.*)$/s.exec(String(id ?? ""))?.slice(1) ?? [String(id ?? "")];
}

export function replyContentFrom(given: unknown): Loose[] {
  const content = contentFrom(given, ["text", "thinking", "toolCall"]);
  for (const block of content) {
    if (block.type !== "toolCall") continue;
    const [id, itemId] = splitId(block.id);
    block.id = id;
    block.name ??= "";
    if (typeof block.arguments !== "object" || Array.isArray(block.arguments)) block.arguments = {};
    if (itemId) block.itemId = itemId;
  }
  return content;
}

function replyFrom(reply: Loose): Loose {
  const content = replyContentFrom(reply.content);
  const { stopReason = "stop" } = reply;
  const fields = {
    role: "assistant",
    content,
    api: "",
    provider: "",
    model: "",
    usage: usageFrom(reply.usage) ?? NO_USAGE,
    stopReason: STOP_REASONS.includes(stopReason) ? stopReason : "aborted",
  };
  return withPicked(fields, reply, REPLY_FIELDS);
}

function bodyFrom(message: Loose): Loose | undefined {
  switch (message.role) {
    case "user":
      return { role: "user", content: contentFrom(message.content) };
    case "assistant":
      return replyFrom(message);
    case "toolResult":
      return {
        role: "toolResult",
        toolCallId: splitId(message.toolCallId)[0],
        toolName: message.toolName ?? "",
        content: contentFrom(message.content ?? message.output),
        details: message.details ?? undefined,
        durationMs: message.durationMs ?? undefined,
        usage: usageFrom(message.usage),
        isError: Boolean(message.isError),
      };
    case "bashExecution":
      return {
        ...{ output: "", cancelled: false, truncated: false },
        ...picked(message, "role", "command", "output", "exitCode", "cancelled", "truncated"),
        ...picked(message, "fullOutputPath", "fullOutputError", "excludeFromContext"),
      };
    case "hookMessage":
    case "custom":
      return {
        role: "custom",
        customType: message.customType ?? "custom",
        content: typeof message.content === "string" ? message.content : contentFrom(message.content),
        display: Boolean(message.display),
        ...picked(message, "details"),
      };
    case "branchSummary":
    case "compactionSummary":
      return { fromId: null, tokensBefore: 0, ...picked(message, "role", "summary", "fromId", "tokensBefore") };
    default:
      return undefined;
  }
}

/** Nothing for a role that is no part of a conversation here, such as `system`. */
export function messageFrom(message: Loose, at: number): Loose | undefined {
  const body = bodyFrom(message);
  if (body) body.timestamp = Number.isFinite(message.timestamp) ? message.timestamp : at;
  return body;
}

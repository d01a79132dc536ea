import { type Fields, isRecord } from "../../events/common/json.ts";
import { asContent } from "../../events/content.ts";
import type { Content, ToolResult } from "../../events/messages.ts";
import type { ModelSpec } from "../../events/model.ts";
import { roomIn } from "../output/caps.ts";
import { formatSize } from "../truncate.ts";
import { saved, withinLimit } from "./overflow.ts";

const MAX_TEXT_BYTES = 20 * 1024;

/** The objects in what a server sent as a list. */
export function recordsIn(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

export function stringIn(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

function binary(data: unknown, type: unknown): Content {
  const mimeType = stringIn(type) ?? "application/octet-stream";
  if (/^image\/(png|jpe?g|gif|webp|bmp)$/.test(mimeType)) return [{ type: "image", data: String(data), mimeType }];
  const bytes = Buffer.from(String(data), "base64");
  if (/^text\/|[/+](json|xml)\b/.test(mimeType)) return asContent(bytes.toString());
  return asContent(`[${formatSize(bytes.length)} of ${mimeType}, ${saved(bytes, mimeType)} ]`);
}

export function resourceContent({ text, blob = "", mimeType }: Fields): Content {
  return typeof text === "string" ? asContent(text) : binary(blob, mimeType);
}

function blockContent(block: Fields, server: string): Content {
  const { type, text, data, mimeType, resource, uri, name, description } = block;
  if (type === "text" && typeof text === "string") return asContent(text);
  if (type === "image" || type === "audio") return binary(data, mimeType);
  if (type === "resource" && isRecord(resource))
    return [...asContent(`[Resource ${resource.uri}]`), ...resourceContent(resource)];
  if (type !== "resource_link") return asContent(JSON.stringify(block));
  const about = [name, description].filter(Boolean).join(": ");
  return asContent(`[${about} (read_mcp_resource reads it, with the server "${server}" and the uri "${uri}")]`);
}

/** The model gets `content` within the limit, and a script gets all of `structuredContent`. */
export function limitedResult(content: Content, structuredContent: unknown, model: ModelSpec | undefined): ToolResult {
  const shown = withinLimit(content, Math.min(MAX_TEXT_BYTES, roomIn(model)));
  return { content: shown.length > 0 ? shown : asContent("(no output)"), structuredContent };
}

/** A server ought to repeat its structured result as text. Some give only a summary there, or nothing. */
function isRepeatedIn(text: string, data: unknown): boolean {
  if (text.length > MAX_TEXT_BYTES) return text.length * 2 > JSON.stringify(data).length;
  const unescaped = text.replace(/\\u([\da-f]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
  const isSaid = (value: unknown): boolean =>
    typeof value === "object"
      ? Object.values(value ?? {}).every(isSaid)
      : text.includes(String(value)) || unescaped.includes(JSON.stringify(value));
  return text !== "" && isSaid(data);
}

export function toolResultOf({ _meta, ...reply }: Fields, server: string, model?: ModelSpec): ToolResult {
  const blocks = recordsIn(typeof reply.content === "string" ? asContent(reply.content) : reply.content);
  const content = blocks.flatMap((block) => blockContent(block, server));
  const { structuredContent: data } = reply;
  if (data !== undefined && !isRepeatedIn(blocks.flatMap(({ text }) => stringIn(text) ?? []).join("\n"), data))
    content.push(...asContent(JSON.stringify(data)));
  return {
    ...limitedResult(content, { ...reply, content: blocks }, model),
    ...(reply.isError === true && { isError: true }),
  };
}

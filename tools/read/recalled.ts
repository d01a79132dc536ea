import { plural } from "../../events/common/wording.ts";
import { asContent, textOf } from "../../events/content.ts";
import { LOG_INDEX } from "../../events/log-address.ts";
import type { ToolResult } from "../../events/messages.ts";
import { capsFor } from "../output/caps.ts";
import type { ToolContext } from "../tool.ts";
import type { ReadInput, ReadToolOptions } from "./tool.ts";

/** A result may be this much longer than the cap that it was cut to, by its notes. */
const NOTES_BYTES = 2048;

/**
 * Reads from the log. Nothing is left out of a line, so that what was shelved comes back exactly as it was.
 * An address that ends in `/@500` starts after that many characters, for a line that is longer than a page.
 */
export function readRecalled(
  { path, offset, limit = Infinity }: ReadInput,
  { recall, model }: ToolContext,
  options: ReadToolOptions,
): ToolResult {
  const [, address = "", skipped = 0] = /^(.*?)(?:\/@(\d+))?$/.exec(path) ?? [];
  const from = Number(skipped);
  const content = recall?.(address);
  if (!content)
    throw new Error(`Cannot read ${path}: this conversation holds no such thing. Read ${LOG_INDEX} for a list.`);
  const lines = textOf(content).slice(from).split("\n");
  const first = (offset || 1) - 1;
  if (first >= lines.length)
    throw new Error(
      `Cannot read ${path}: offset ${offset} is past its end, as it has ${plural(lines.length, "line")}.`,
    );
  const pageBytes = capsFor(model, options.caps).fileBytes + NOTES_BYTES;
  let end = first;
  for (let room = pageBytes; end < Math.min(lines.length, first + limit); end++) {
    room -= Buffer.byteLength(lines[end] as string) + 1;
    if (room < 0) break;
  }
  const isFromStart = first === 0 && from === 0;
  if (isFromStart && end === lines.length) return { content };
  let text = lines.slice(first, end).join("\n");
  if (end === first) {
    const { read } = new TextEncoder().encodeInto(lines[first] as string, new Uint8Array(pageBytes - NOTES_BYTES));
    const next = lines.slice(0, first).reduce((sum, line) => sum + line.length + 1, from + read);
    text = `${lines[first]?.slice(0, read)}\n\n[The line is longer. For the rest, read ${address}/@${next}]`;
  } else if (end < lines.length)
    text += `\n\n[Lines ${first + 1}-${end} of ${lines.length}. Go on with offset=${end + 1}.]`;
  return { content: [...asContent(text), ...(isFromStart ? content.filter(({ type }) => type === "image") : [])] };
}

import { plural } from "../../events/common/wording.ts";
import { asContent, textOf } from "../../events/content.ts";
import { LOG_INDEX } from "../../events/log-address.ts";
import type { ToolResult } from "../../events/messages.ts";
import { capsFor } from "../output/caps.ts";
import type { ToolContext } from "../tool.ts";
import type { ReadInput, ReadToolOptions } from "./tool.ts";

/** A result may be this much longer than the cap that it was cut to, by its notes. */
const NOTES_BYTES = 2048;

/** Reads from the log. No line is cut, so that what was shelved comes back exactly as it was. */
export function readRecalled(
  { path, offset, limit = Infinity }: ReadInput,
  { recall, model }: ToolContext,
  options: ReadToolOptions,
): ToolResult {
  const content = recall?.(path);
  if (!content)
    throw new Error(`Cannot read ${path}: this conversation holds no such thing. Read ${LOG_INDEX} for a list.`);
  const lines = textOf(content).split("\n");
  const first = (offset || 1) - 1;
  if (first >= lines.length)
    throw new Error(
      `Cannot read ${path}: offset ${offset} is past its end, as it has ${plural(lines.length, "line")}.`,
    );
  let room = capsFor(model, options.caps).fileBytes + NOTES_BYTES;
  let end = first;
  for (; end < Math.min(lines.length, first + limit); end++) {
    room -= Buffer.byteLength(lines[end] as string) + 1;
    if (room < 0 && end > first) break;
  }
  if (first === 0 && end === lines.length) return { content };
  const note =
    end < lines.length ? `\n\n[Lines ${first + 1}-${end} of ${lines.length}. Go on with offset=${end + 1}.]` : "";
  const images = first === 0 ? content.filter(({ type }) => type === "image") : [];
  return { content: [...asContent(lines.slice(first, end).join("\n") + note), ...images] };
}

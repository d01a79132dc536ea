import { plural } from "../../events/common/wording.ts";
import { textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import type { Caps } from "../output/caps.ts";
import { truncateHead, withNotes } from "../truncate.ts";

export function alphabetically(a: string, b: string): number {
  const [first, second] = [a.toLowerCase(), b.toLowerCase()];
  return (first === second ? a < b : first < second) ? -1 : a === b ? 0 : 1;
}

/** The result of a tool that answers with a list of lines. */
export function listing(lines: string[], ifEmpty: string, notes: string[], details: object, caps: Caps): ToolResult {
  const head = truncateHead(lines.join("\n") || ifEmpty, { maxLines: caps.lines, maxBytes: caps.fileBytes });
  if (!head.truncated) return textResult(withNotes(head.content, notes), details);
  const note = `Only the first ${plural(head.outputLines, "line")} fit. Ask for less.`;
  return textResult(withNotes(head.content, [note]), { ...details, truncation: { ...head, content: "" } });
}

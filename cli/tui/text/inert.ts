import { plainText } from "../../../events/common/plain-text.ts";
import { Pen } from "./pen.ts";
import { truncate } from "./row.ts";
import { runsOf } from "./width.ts";

/** Controls that would show text in another order than the one it runs in, and the Unicode line breaks. */
const REORDERING = /[\u202a-\u202e\u2066-\u2069\u2028\u2029]/g;

/** Outside text, ready to be styled and wrapped: no controls but newline, and tabs as spaces. */
export function inert(text: string): string {
  return plainText(text).replace(REORDERING, "\ufffd").replaceAll("\t", "    ");
}

/** Outside text on one row: for names, titles and previews. */
export function inertLine(text: string): string {
  return inert(text.replace(/[\r\n\t]+/g, " "));
}

/** A row from an extension, clipped, with its styles closed and nothing left in it but text, SGR and links. */
export function safeRow(row: string, width: number): string {
  const isAllowed = (sequence: string): boolean => /^\x1b(\[|\]8;[ -~]*(\x07|\x1b\\)$)/.test(sequence);
  const safe = runsOf(row)
    .map((run, index) => (index % 2 === 0 ? inert(run).replaceAll("\n", " ") : isAllowed(run) ? run : ""))
    .join("");
  const clipped = truncate(safe, width);
  return clipped + new Pen().read(clipped).close;
}

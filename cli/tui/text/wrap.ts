import { CONTINUES, CONTINUES_AFTER_SPACE } from "./marks.ts";
import { Pen } from "./pen.ts";
import { graphemes, graphemeWidth, runsOf, visibleWidth } from "./width.ts";

/** These never start a row. */
const CLOSING_MARKS = "、。，．：；！？）」』";

/**
 * Cuts a line into pieces that join to give it back. A piece ends after a space or beside a wide character where it
 * can. It fits in `width`, but for one space at its end.
 */
export function breakLine(line: string, width: number): string[] {
  if (visibleWidth(line) <= width) return [line];
  const pieces: string[] = [];
  let start = 0;
  let offset = 0;
  let used = 0;
  let breakAt = 0;
  let usedAtBreak = 0;
  let pastIndent = false;
  let mayBreak = false;
  const cut = (at: number, columns: number): void => {
    pieces.push(line.slice(start, at));
    start = at;
    used -= columns;
  };
  for (const [index, run] of runsOf(line).entries()) {
    if (index % 2 === 1) offset += run.length;
    else
      for (const grapheme of graphemes(run)) {
        const columns = grapheme.length === 1 && grapheme < "\x7f" ? 1 : graphemeWidth(grapheme);
        const isSpace = grapheme === " ";
        if (!isSpace && (mayBreak || columns > 1) && !CLOSING_MARKS.includes(grapheme)) {
          breakAt = offset;
          usedAtBreak = used;
        }
        const limit = isSpace ? width + 1 : width;
        if (isSpace && used > width) cut(offset, used);
        if (used + columns > limit && breakAt > start && usedAtBreak > 0) cut(breakAt, usedAtBreak);
        if (used + columns > limit && used > 0) cut(offset, used);
        offset += grapheme.length;
        used += columns;
        pastIndent ||= !isSpace;
        mayBreak = (isSpace && pastIndent) || columns > 1;
      }
  }
  pieces.push(line.slice(start));
  return pieces;
}

/** Styled text as rows no wider than `width`. Styles carry over breaks, and each row closes its own. */
export function wrap(text: string, width: number, options?: { markBreaks: boolean }): string[] {
  const pen = text.includes("\x1b") ? new Pen() : undefined;
  const rows: string[] = [];
  for (const line of text.split("\n")) {
    const pieces = breakLine(line, Math.max(1, width));
    let mark = "";
    for (const [index, piece] of pieces.entries()) {
      let row = piece;
      if (index < pieces.length - 1 || (piece.length > width / 2 && visibleWidth(piece) > width))
        row = piece.replace(/ ((?:\x1b\[[\d;:]*m|\x1b\]8;[^\x07]*\x07)*)$/, "$1");
      const next = row === piece ? CONTINUES : CONTINUES_AFTER_SPACE;
      if (width < 2 && visibleWidth(row) > 1) row = "…";
      rows.push(mark + (pen ? pen.open + row + pen.read(piece).close : row));
      if (options?.markBreaks) mark = next;
    }
  }
  return rows;
}

/** The same, for text that can be selected: its own line breaks can be told from those made here. */
export function wrapMarked(text: string, width: number): string[] {
  return wrap(text, width, { markBreaks: true });
}

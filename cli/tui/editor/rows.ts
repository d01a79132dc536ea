import { inert } from "../text/inert.ts";
import { graphemes, visibleWidth } from "../text/width.ts";
import { breakLine } from "../text/wrap.ts";
import type { TextBuffer } from "./buffer.ts";

/** A piece of a line that fills one row. `end` is the last place in it where the cursor can stand. */
export interface Row {
  start: number;
  end: number;
  text: string;
}

/** A tab is drawn four columns wide. For wrapping, two styles that take no room mark where one was. */
const TAB = "\x1b[m\xa0\xa0\xa0 \x1b[m";
const KEPT_LINES = 500;

function wrapLine(line: string, width: number): string[] {
  if (!line.includes("\t")) return breakLine(line, width);
  let isInTab = false;
  const restore = (run: string, index: number): string => {
    if (index > 0) isInTab = !isInTab;
    return isInTab ? (run.endsWith(" ") ? "\t" : "") : run;
  };
  return breakLine(line.replaceAll("\t", TAB), width).map((piece) => piece.split("\x1b[m").map(restore).join(""));
}

export function columnOf(row: Row, place: number): number {
  return visibleWidth(inert(row.text.slice(0, place - row.start)));
}

export function placeAt(row: Row, column: number): number {
  let place = row.start;
  let used = 0;
  for (const grapheme of graphemes(row.text)) {
    used += visibleWidth(inert(grapheme));
    if (used > column || place + grapheme.length > row.end) break;
    place += grapheme.length;
  }
  return place;
}

/** Wraps only the lines near the cursor, so that a key costs the same in a prompt of any length. */
export class RowFinder {
  readonly #wrapped = new Map<string, string[]>();
  #width = 0;

  /** At least `reach` rows on each side of the cursor's, where the text has them, and the index of the cursor's. */
  around(buffer: TextBuffer, width: number, reach: number): { rows: Row[]; index: number } {
    if (width !== this.#width || this.#wrapped.size > KEPT_LINES) this.#wrapped.clear();
    this.#width = width;
    let start = buffer.lineEdge(-1);
    let end = buffer.lineEdge(1);
    let rows = this.#rowsOf(buffer.text, start, end);
    let index = rows.findLastIndex((row) => row.start <= buffer.cursor);
    while (index < reach && start > 0) {
      const lineEnd = start - 1;
      start = buffer.lineEdge(-1, lineEnd);
      const above = this.#rowsOf(buffer.text, start, lineEnd);
      rows = above.concat(rows);
      index += above.length;
    }
    while (rows.length - index <= reach && end < buffer.text.length) {
      const lineStart = end + 1;
      end = buffer.lineEdge(1, lineStart);
      rows = rows.concat(this.#rowsOf(buffer.text, lineStart, end));
    }
    return { rows, index };
  }

  #rowsOf(text: string, lineStart: number, lineEnd: number): Row[] {
    const line = text.slice(lineStart, lineEnd);
    const pieces = this.#wrapped.get(line) ?? wrapLine(line, this.#width);
    this.#wrapped.set(line, pieces);
    let next = lineStart;
    return pieces.map((piece, index) => {
      const start = next;
      next += piece.length;
      return { start, end: index === pieces.length - 1 ? next : next - 1, text: piece };
    });
  }
}

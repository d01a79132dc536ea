import { CONTINUES, CONTINUES_AFTER_SPACE, ORNAMENT, TEXT_ENDS, TEXT_STARTS } from "../text/marks.ts";
import { sliceColumns } from "../text/row.ts";
import { stripStyles, visibleWidth } from "../text/width.ts";

/** What a drawn row says, without its margins and borders. */
export interface Reading {
  text: string;
  /** Where the text starts. */
  column: number;
  /** What stood between the row above and this one before they were wrapped. */
  joint: "" | " " | "\n";
}

/** Nothing for a row that is all ornament. */
export function read(row: string): Reading | undefined {
  if (row.includes(ORNAMENT)) return undefined;
  const start = Math.max(0, ...[TEXT_STARTS, CONTINUES, CONTINUES_AFTER_SPACE].map((mark) => row.lastIndexOf(mark)));
  const end = row.indexOf(TEXT_ENDS, start);
  return {
    text: stripStyles(row.slice(start, end < 0 ? undefined : end)),
    column: visibleWidth(row.slice(0, start)),
    joint: row.includes(CONTINUES) ? "" : row.includes(CONTINUES_AFTER_SPACE) ? " " : "\n",
  };
}

/** Columns `from` up to `to` of a row. */
export interface Span {
  from: number;
  to: number;
}

/** Draws a span of a row again, from its bare text. */
export function restyle(row: string, { from, to }: Span, style: (text: string) => string): string {
  return sliceColumns(row, 0, from) + style(stripStyles(sliceColumns(row, from, to))) + sliceColumns(row, to);
}

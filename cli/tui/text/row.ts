import { Pen } from "./pen.ts";
import { graphemes, graphemeWidth, isNarrow, runsOf, visibleWidth } from "./width.ts";

/** Columns `from` up to `to` of a styled row, with their styles. Half of a wide character becomes a space. */
export function sliceColumns(row: string, from: number, to: number = Number.POSITIVE_INFINITY): string {
  let skipped = "";
  let kept = "";
  let column = 0;
  for (const [index, run] of runsOf(row).entries()) {
    if (column >= to) break;
    if (index % 2 === 1) {
      if (column < from) skipped += run;
      else kept += run;
    } else if (isNarrow(run)) {
      kept += run.slice(Math.max(0, from - column), to - column);
      column += run.length;
    } else {
      for (const grapheme of graphemes(run)) {
        if (column >= to) break;
        const end = column + graphemeWidth(grapheme);
        if (column >= from && end <= to) kept += grapheme;
        else if (end > from) kept += " ".repeat(Math.max(0, Math.min(end, to) - Math.max(column, from)));
        column = end;
      }
    }
  }
  const pen = new Pen().read(skipped);
  return pen.open + kept + pen.read(kept).close;
}

/** The row, or as much of its start as fits in `width` with the ellipsis. */
export function truncate(row: string, width: number, ellipsis: string = "…"): string {
  if (visibleWidth(row) <= width) return row;
  const room = width - visibleWidth(ellipsis);
  return room < 0 ? sliceColumns(row, 0, width) : sliceColumns(row, 0, room) + ellipsis;
}

/** The row, or as much of its end as fits: for paths. */
export function truncateStart(row: string, width: number): string {
  const excess = visibleWidth(row) - width;
  if (excess <= 0) return row;
  return width < 1 ? "" : `…${sliceColumns(row, excess + 1)}`;
}

/** Fills a short row with spaces. */
export function pad(row: string, width: number): string {
  return row + " ".repeat(Math.max(0, width - visibleWidth(row)));
}

/** Exactly `width` columns. */
export function toWidth(row: string, width: number): string {
  return pad(truncate(row, width), width);
}

/** `left` and `right` at the two ends of a row. `left` gives way first. */
export function spread(left: string, right: string, width: number): string {
  const room = width - visibleWidth(right);
  if (right === "") return truncate(left, width);
  return room < 0 ? truncate(right, width) : pad(truncate(left, Math.max(0, room - 1)), room) + right;
}

/** Draws `patch` over a row, starting at `column`. */
export function overlay(row: string, column: number, patch: string): string {
  return pad(sliceColumns(row, 0, column), column) + patch + sliceColumns(row, column + visibleWidth(patch));
}

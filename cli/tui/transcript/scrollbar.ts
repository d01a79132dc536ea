import { toWidth } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import type { Extent } from "./viewport.ts";

/** Draws the bar in the last column, for rows that have `above` others before them out of `total`. It marks failures. */
export function withScrollbar(rows: readonly string[], width: number, { above, total, marked }: Extent): string[] {
  const height = rows.length;
  const size = Math.max(1, Math.min(height, Math.floor((height * height) / Math.max(1, total))));
  const start = Math.min(height - size, Math.round(((height - size) * above) / Math.max(1, total - height)));
  const [thumb, track] = [theme.fg("scrollbarThumb", "┃"), theme.fg("scrollbarTrack", "│")];
  const marks = new Set(marked.map((row) => Math.floor((height * row) / Math.max(height, total))));
  const cell = (nth: number): string =>
    marks.has(nth) ? theme.fg("error", "■") : nth >= start && nth < start + size ? thumb : track;
  return rows.map((row, nth) => toWidth(row, width - 1) + cell(nth));
}

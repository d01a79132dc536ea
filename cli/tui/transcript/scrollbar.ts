import { toWidth } from "../text/row.ts";
import { theme } from "../theme/theme.ts";

/** Draws the bar in the last column, for rows that have `above` others before them out of `total`. */
export function withScrollbar(
  rows: readonly string[],
  width: number,
  { above, total }: { above: number; total: number },
): string[] {
  const height = rows.length;
  const size = Math.max(1, Math.min(height, Math.floor((height * height) / Math.max(1, total))));
  const start = Math.min(height - size, Math.round(((height - size) * above) / Math.max(1, total - height)));
  const [thumb, track] = [theme.fg("scrollbarThumb", "┃"), theme.fg("scrollbarTrack", "│")];
  return rows.map((row, nth) => toWidth(row, width - 1) + (nth >= start && nth < start + size ? thumb : track));
}

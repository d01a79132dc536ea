import type { Tokens } from "marked";
import { ORNAMENT } from "../text/marks.ts";
import { visibleWidth } from "../text/width.ts";
import { wrap, wrapMarked } from "../text/wrap.ts";
import { theme } from "../theme/theme.ts";
import { inline } from "./inline.ts";

/** A column narrower than this cannot be read. */
const MIN_COLUMN = 8;

/** Narrow columns get what they ask for, and the wide ones share the rest. */
function share(wanted: number[], room: number): number[] {
  const widths = [...wanted];
  const narrowestFirst = [...wanted.entries()].sort((a, b) => a[1] - b[1]);
  let left = room;
  for (const [nth, [column, width]] of narrowestFirst.entries()) {
    widths[column] = Math.min(width, Math.floor(left / (wanted.length - nth)));
    left -= widths[column];
  }
  return widths;
}

function aligned(text: string, width: number, align: Tokens.Table["align"][number] | undefined): string {
  const spare = Math.max(0, width - visibleWidth(text));
  const before = align === "right" ? spare : align === "center" ? spare >> 1 : 0;
  return " ".repeat(before) + text + " ".repeat(spare - before);
}

/** Where a grid has no room, each row becomes a record of `heading: value` lines. */
function records(header: string[], body: string[][], width: number): string[] {
  if (body.length === 0) return wrapMarked(header.join("\n"), width);
  const record = (cells: string[]): string => cells.map((cell, column) => `${header[column]}: ${cell}`).join("\n");
  return wrapMarked(body.map(record).join("\n\n"), width);
}

export function tableRows(table: Tokens.Table, width: number): string[] {
  const header = table.header.map((cell) => theme.bold(inline(cell.tokens)));
  const body = table.rows.map((cells) => cells.map((cell) => inline(cell.tokens)));
  const wanted = header.map((_, column) =>
    Math.max(1, ...[header, ...body].flatMap((cells) => (cells[column] ?? "").split("\n").map(visibleWidth))),
  );
  const widths = share(wanted, width - 3 * header.length - 1);
  if (widths.some((given, column) => given < Math.min(MIN_COLUMN, wanted[column] ?? 0)))
    return records(header, body, width);

  const bar = theme.fg("mdHr", "│");
  const rule = ([left, middle, right]: string): string =>
    ORNAMENT + theme.fg("mdHr", left + widths.map((given) => "─".repeat(given + 2)).join(middle) + right);
  const grid = (cells: string[]): string[] => {
    const wrapped = widths.map((given, column) => wrap(cells[column] ?? "", given));
    return Array.from({ length: Math.max(...wrapped.map((rows) => rows.length)) }, (_, row) => {
      const padded = widths.map((given, column) => aligned(wrapped[column]?.[row] ?? "", given, table.align[column]));
      return `${bar} ${padded.join(` ${bar} `)} ${bar}`;
    });
  };
  const grids = body.map(grid);
  const between = grids.some((rows) => rows.length > 1) ? [rule("├┼┤")] : [];
  const inside = grids.flatMap((rows, nth) => (nth === 0 ? [rule("├┼┤"), ...rows] : [...between, ...rows]));
  return [rule("╭┬╮"), ...grid(header), ...inside, rule("╰┴╯")];
}

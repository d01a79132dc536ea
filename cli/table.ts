import { plainText } from "../events/common/plain-text.ts";

/** Lines of aligned columns. */
export function table(rows: readonly string[][]): string {
  const cells = rows.map((row) => row.map((cell) => plainText(cell).replace(/\s/g, " ")));
  const widths = (cells[0] ?? []).map((_cell, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells
    .map(
      (row) =>
        `${row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join("  ")
          .trimEnd()}\n`,
    )
    .join("");
}

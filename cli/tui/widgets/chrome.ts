import type { Action } from "../input/actions.ts";
import { keybindings } from "../input/keybindings.ts";
import { screenRows } from "../terminal/terminal.ts";
import { truncate } from "../text/row.ts";
import { visibleWidth } from "../text/width.ts";
import { theme } from "../theme/theme.ts";

const ROOMY_ROWS = 20;

/** A key, by its action or as it is written, and what it does. */
export type Hint = readonly [key: Action | { written: string }, does: string];

/** A horizontal line that carries a label near each end. The right one is left out where both do not fit. */
export function rule(width: number, colour: (text: string) => string, left: string = "", right: string = ""): string {
  const start = left ? `${colour("─")} ${truncate(left, width - 4)} ` : "";
  const room = width - visibleWidth(start);
  const end = right && visibleWidth(right) + 4 <= room ? ` ${right} ${colour("─")}` : "";
  return start + colour("─".repeat(Math.max(0, room - visibleWidth(end)))) + end;
}

/** Hints in as many rows as they need, up to `maxRows`. Those of actions with no key are left out. */
export function hintRows(hints: readonly Hint[], width: number, maxRows: number = 2): string[] {
  const rows: string[] = [];
  for (const [key, does] of hints) {
    const name = typeof key === "string" ? keybindings.label(key) : key.written;
    if (!name) continue;
    const hint = `${theme.fg("muted", name)} ${theme.fg("dim", does)}`;
    const joined = `${rows.at(-1)}${theme.fg("dim", " · ")}${hint}`;
    if (rows.length > 0 && visibleWidth(joined) < width) rows[rows.length - 1] = joined;
    else if (rows.length < maxRows) rows.push(truncate(` ${hint}`, width));
  }
  return rows;
}

/** The frame of whatever takes the editor's place. */
export function panel(
  width: number,
  title: string,
  body: string[],
  hints: readonly Hint[],
  { corner = "", note }: { corner?: string; note?: string } = {},
): string[] {
  const border = (text: string): string => theme.fg("borderAccent", text);
  return [
    rule(width, border, theme.bold(title), theme.fg("muted", corner)),
    ...body,
    ...(screenRows() >= ROOMY_ROWS ? [""] : []),
    ...(note === undefined ? [] : [truncate(` ${theme.italic(theme.fg("muted", note))}`, width)]),
    ...hintRows(hints, width),
    rule(width, border),
  ];
}

import { pad, truncate } from "../text/row.ts";
import { visibleWidth } from "../text/width.ts";
import { wrap } from "../text/wrap.ts";
import { theme } from "../theme/theme.ts";

/** Names and their values in two columns, or one under the other where the screen is narrow. Both are already inert. */
export function factRows(facts: readonly (readonly [name: string, value: string])[], width: number): string[] {
  const column = Math.max(...facts.map(([name]) => visibleWidth(name))) + 2;
  return facts.flatMap(([name, value]) => {
    const shown = theme.fg("muted", name);
    if (column > width * 0.55) return [truncate(shown, width), ...wrap(value, width - 2).map((row) => `  ${row}`)];
    return wrap(value, width - column).map((row, index) => pad(index === 0 ? shown : "", column) + row);
  });
}

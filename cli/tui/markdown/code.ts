import { lazyRows, type Rows, stack } from "../text/rows.ts";
import { visibleWidth } from "../text/width.ts";
import { breakLine, wrapMarked } from "../text/wrap.ts";
import { painter } from "../theme/look.ts";
import { theme } from "../theme/theme.ts";

export const highlighter = painter(() => import("./highlight.ts"));

/** Longer lines are minified code or data, on which colour is wasted. */
export const MAX_HIGHLIGHTED_LINE = 2000;
const PAGE_LINES = 200;

/** Inert lines in the colours of a language, as far as it is known and its grammar has loaded. */
function colourCode(lines: readonly string[], language: string): readonly string[] {
  const isWorthIt = language !== "" && lines.every((line) => line.length <= MAX_HIGHLIGHTED_LINE);
  const coloured = isWorthIt ? highlighter()?.highlight(lines, language) : undefined;
  return coloured ?? lines.map((line) => theme.fg("mdCodeBlock", line));
}

/** Wrapped lines: code, if there is a `language`. Each page is highlighted when it first comes into sight. */
export function codeRows(lines: readonly string[], language: string | undefined, width: number): Rows {
  const pages: Rows[] = [];
  for (let start = 0; start < lines.length; start += PAGE_LINES) {
    const page = lines.slice(start, start + PAGE_LINES);
    const length = page.reduce((sum, line) => sum + breakLine(line, Math.max(1, width)).length, 0);
    const coloured = (): readonly string[] => (language === undefined ? page : colourCode(page, language));
    const wrapped = (): string[] => coloured().flatMap((line) => wrapMarked(line, width));
    pages.push(lazyRows(length, page.every((line) => visibleWidth(line) <= width) ? coloured : wrapped));
  }
  return stack(pages);
}

export function languageOfPath(path: string): string {
  return /[^./\\]*$/.exec(path)?.[0] ?? "";
}

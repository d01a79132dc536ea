import { plural } from "../../../events/common/wording.ts";
import type { Content } from "../../../events/messages.ts";
import { codeRows } from "../markdown/code.ts";
import { inert } from "../text/inert.ts";
import { mapRows, type Rows, sliceRows, stack } from "../text/rows.ts";
import { theme } from "../theme/theme.ts";
import type { ThemeColor } from "../theme/tokens.ts";
import { foldHint, type Scene } from "./scene.ts";

export interface Preview {
  /** How many rows show while it is folded. */
  rows: number;
  from: "start" | "end";
  /** Highlights it as code. */
  language?: string;
  colour?: ThemeColor;
}

export function withImagesNamed(content: Content): string {
  return content.map((block) => (block.type === "text" ? block.text : `[image: ${block.mimeType}]`)).join("\n");
}

/** A progress bar draws over itself after each carriage return; only its last state is shown. */
function lastState(line: string): string {
  return line.includes("\r") ? (line.split("\r").findLast((part) => part !== "") ?? "") : line;
}

/** Outside text, line by line. Folded, only the lines that show are cleaned and wrapped. */
export function outputRows(text: string, preview: Preview, scene: Scene): Rows {
  const trimmed = text.trimEnd();
  const lines = trimmed === "" ? [] : trimmed.split("\n");
  const draw = (some: string[]): Rows => {
    const rows = codeRows(
      some.map((line) => inert(lastState(line))),
      preview.language,
      scene.width,
    );
    return preview.language === undefined
      ? mapRows(rows, (row) => theme.fg(preview.colour ?? "toolOutput", row))
      : rows;
  };
  if (scene.open) return draw(lines);

  // One row more than fits is shown rather than a hint that would take its place.
  const room = preview.rows + 1;
  const isStart = preview.from === "start";
  const clip = (line: string): string =>
    isStart ? line.slice(0, 4 * room * scene.width) : line.slice(-4 * room * scene.width);
  const rows = draw((isStart ? lines.slice(0, room) : lines.slice(-room)).map(clip));
  if (lines.length <= room && rows.length <= room) return rows;
  const hidden = lines.length - preview.rows;
  const word = isStart ? "more" : "earlier";
  const isExact = rows.length === room;
  const hint = [foldHint(isExact ? plural(hidden, `${word} line`) : `${plural(lines.length, "line")} in all`, scene)];
  return stack(
    isStart ? [sliceRows(rows, 0, preview.rows), hint] : [hint, sliceRows(rows, rows.length - preview.rows)],
  );
}

/** Any rows, folded to their first few. */
export function folded(rows: Rows, limit: number, scene: Scene): Rows {
  if (scene.open || rows.length <= limit + 1) return rows;
  return stack([sliceRows(rows, 0, limit), [foldHint(plural(rows.length - limit, "more line"), scene)]]);
}

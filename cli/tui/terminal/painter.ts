import type Program from "blessed/lib/program.js";
import { graphemes, graphemeWidth, runsOf, visibleWidth } from "../text/width.ts";
import { type Picture, withPictures } from "./pictures.ts";

/** A row holds this where the terminal's cursor belongs. It is the marker that Pi's components use. */
export const CURSOR = "\x1b_pi:c\x07";

const MARKERS = /\x1b_[^\x07\x1b]*(?:\x07|\x1b\\)/g;
const MAY_HOLD_EMOJI = /[\u200d\ufe0f\ud83c-\ud83e]/;
const SYNCHRONIZED_OUTPUT = "?2026";

/** Terminals disagree on the width of emoji clusters, so the text after each is put in its column outright. */
function pinColumns(row: string): string {
  let column = 0;
  const pin = (grapheme: string): string => {
    column += graphemeWidth(grapheme);
    return grapheme.length > 1 && MAY_HOLD_EMOJI.test(grapheme) ? `${grapheme}\x1b[${column + 1}G` : grapheme;
  };
  return runsOf(row)
    .map((run, index) => (index % 2 ? run : graphemes(run).map(pin).join("")))
    .join("");
}

/** By how many rows the first `height` have moved up (or down, if negative): the shift that leaves most in place. */
function bestShift(before: readonly string[], after: readonly string[], height: number): number {
  const keptBy = (shift: number): number => {
    let kept = 0;
    for (let row = Math.max(0, -shift); row < Math.min(height, height - shift); row++)
      if (after[row] && after[row] === before[row + shift]) kept++;
    return kept;
  };
  let best = { shift: 0, kept: keptBy(0) + 1 };
  for (let distance = 1; distance < height - best.kept; distance++)
    for (const shift of [distance, -distance]) {
      const kept = keptBy(shift);
      if (kept > best.kept) best = { shift, kept };
    }
  return best.shift;
}

/** Brings the terminal from one frame to the next by writing only the rows that differ. */
export class Painter {
  readonly #program: Program;
  #shown: string[] | undefined;
  readonly #uploaded = new Set<number>();

  constructor(program: Program) {
    this.#program = program;
  }

  /** The next frame is drawn whole. */
  forget(): void {
    this.#shown = undefined;
    this.#uploaded.clear();
  }

  /** The first `scrollingRows` may have scrolled as one. */
  paint(rows: string[], scrollingRows: number): void {
    const program = this.#program;
    if (this.#shown?.length === rows.length && this.#shown.every((row, index) => row === rows[index])) return;
    program.setMode(SYNCHRONIZED_OUTPUT);
    program.hideCursor();
    const shown = this.#shown ? this.#scroll(this.#shown, rows, scrollingRows) : [];
    for (const [index, row] of rows.entries()) {
      if (row === shown[index]) continue;
      const text = row.includes("\x1b_")
        ? withPictures(row, (picture) => this.#upload(picture)).replace(MARKERS, "")
        : row;
      program.cursorPos(index, 0);
      // Erasing after a full row would take its last character in tmux.
      program.eraseInLine("all");
      if (text) program._write(`${MAY_HOLD_EMOJI.test(text) ? pinColumns(text) : text}\x1b[m`);
    }
    this.#placeCursor(rows);
    program.resetMode(SYNCHRONIZED_OUTPUT);
    program.flush();
    this.#shown = rows;
  }

  #upload({ id, upload }: Picture): void {
    if (!this.#uploaded.has(id)) this.#program._write(upload);
    this.#uploaded.add(id);
  }

  #scroll(shown: string[], rows: string[], height: number): string[] {
    const shift = height > 2 ? bestShift(shown, rows, height) : 0;
    if (shift === 0) return shown;
    const program = this.#program;
    program.setScrollRegion(0, height - 1);
    program.cursorPos(0, 0);
    if (shift > 0) program.deleteLines(shift);
    else program.insertLines(-shift);
    program._write("\x1b[r");
    return shown.map((row, index) =>
      index >= height ? row : index + shift < height ? (shown[index + shift] ?? "") : "",
    );
  }

  #placeCursor(rows: string[]): void {
    const index = rows.findLastIndex((row) => row.includes(CURSOR));
    const row = rows[index];
    if (row === undefined) return;
    this.#program.cursorPos(index, visibleWidth(row.slice(0, row.indexOf(CURSOR))));
    this.#program.showCursor();
  }
}

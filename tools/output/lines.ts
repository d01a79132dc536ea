import { plainText } from "../../events/common/plain-text.ts";
import { plural } from "../../events/common/wording.ts";
import { ELLIPSIS } from "../truncate.ts";

export interface Line {
  /** In the output as it was printed, from 1. */
  number: number;
  text: string;
  /** How many more lines just like it follow. */
  repeats?: number;
  /** The lines before it are not at hand. */
  isAfterGap?: boolean;
}

const CURSOR_MOVE = /\x1b\[(\d*)([ABF])/;
const TO_FIRST_COLUMN = /\r|\x1b\[[01]?G/;
const MIN_REPEATS = 4;
/** Folding less would save nothing, and a model could no longer copy from the output. */
const MIN_FOLDED_LENGTH = 200;

/** A line that was drawn over, as it was drawn last. */
export function lastState(raw: string): string {
  const drawn = (state: string): string => plainText(state.includes("\b") ? backspaced(state) : state);
  return drawn(raw.split(TO_FIRST_COLUMN).findLast((state, index) => index === 0 || drawn(state).trim()) ?? "");
}

function backspaced(state: string): string {
  const kept: string[] = [];
  for (const character of state) {
    if (character === "\b") kept.pop();
    else kept.push(character);
  }
  return kept.join("");
}

/** The lines that a terminal would be left with, without its codes. */
export function shownLines(raw: string, firstNumber: number = 1): Line[] {
  const printed = raw.split("\n");
  if (!/[\x00-\x08\x0b-\x1f\x7f-\x9f]/.test(raw))
    return printed.map((text, at) => ({ number: firstNumber + at, text }));
  const rows: Line[] = [];
  let row = 0;
  for (const [index, line] of printed.entries()) {
    const pieces = line.split(CURSOR_MOVE);
    for (let at = 0; at < pieces.length; at += 3) {
      const text = lastState(pieces[at] ?? "");
      const isLast = at === pieces.length - 1;
      if (text || (isLast && row === rows.length)) rows[row] = { number: firstNumber + index, text };
      const steps = isLast ? 1 : (Number(pieces[at + 1]) || 1) * (pieces[at + 2] === "B" ? 1 : -1);
      row = Math.max(0, Math.min(rows.length, row + steps));
    }
  }
  return rows;
}

/** Makes one line of each long run of equal ones. */
export function withoutRepeats(lines: readonly Line[]): Line[] {
  const kept: Line[] = [];
  for (let at = 0, end = 1; at < lines.length; at = end++) {
    const line = lines[at] as Line;
    while (lines[end]?.text === line.text && lines[end]?.number === line.number + end - at) end++;
    const repeats = end - at - 1;
    if (repeats >= MIN_REPEATS && repeats * (line.text.length + 1) >= MIN_FOLDED_LENGTH)
      kept.push({ ...line, repeats });
    else for (let same = at; same < end; same++) kept.push(lines[same] as Line);
  }
  return kept;
}

/** A line for the model. One that is too long keeps its start and its end. */
export function lineText({ text, repeats }: Line, maxLength: number): string {
  const note = repeats ? `\n[That line ${plural(repeats, "more time")}.]` : "";
  if (text.length <= maxLength) return text + note;
  const start = text.slice(0, maxLength * 0.75).replace(/[\ud800-\udbff]$/, "");
  const end = text.slice(-maxLength / 4).replace(/^[\udc00-\udfff]/, "");
  return `${start}${ELLIPSIS}[${text.length - start.length - end.length} more characters]${ELLIPSIS}${end}${note}`;
}

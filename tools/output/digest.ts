import { plural } from "../../events/common/wording.ts";
import type { Caps } from "./caps.ts";
import { type Line, lineText } from "./lines.ts";
import { type Meaning, meaningOf } from "./trouble.ts";

/** The shares of the cap that the two ends may take, and how many lines each has at most. */
const START = { share: 1 / 12, lines: 15 };
const END = { share: 1 / 6, lines: 40 };
/** Context is given while the result is under this share. Only the failures' own lines may fill the cap. */
const CONTEXT_SHARE = 3 / 4;
export const LINES_BEFORE = 4;
export const LINES_AFTER = 20;
/** Failures that differ only in numbers and quoted names get context this often. */
const EXPLAINED_ALIKE = 8;
const MAX_WARNINGS = 6;
const MAX_ODD_LINES = 20;

const DIFF_HEADING = /^diff --git /;
const MAX_HEADING_DISTANCE = 200;

const shapeOf = (text: string): string => text.replace(/\d+|'[^']*'|"[^"]*"|`[^`]*`|‘[^’]*’/g, "");

/** Chooses lines of a long output within a budget of bytes, the most telling first. */
class Choice {
  readonly #lines: readonly Line[];
  readonly #meanings: Meaning[];
  readonly #maxLength: number;
  readonly #budget: number;
  readonly #chosen = new Map<number, string>();
  #spent = 0;

  constructor(lines: readonly Line[], budget: number, maxLength: number) {
    this.#lines = lines;
    this.#meanings = lines.map(({ text }) => meaningOf(text));
    this.#budget = budget;
    this.#maxLength = maxLength;
  }

  /** Takes lines from one end, and gives their number. */
  takeEnd(direction: 1 | -1, { share, lines }: typeof START): number {
    const limit = this.#spent + share * this.#budget;
    const from = direction > 0 ? 0 : this.#lines.length - 1;
    let count = 0;
    for (let at = from; count < lines && !this.#chosen.has(at); at += direction, count++)
      if (count === 0 ? !this.#take(at) : !(this.#follows(at, direction) && this.#take(at, limit))) break;
    return count;
  }

  /** Takes the failures, what stands around them, and some warnings. Gives how many of each kind found no room. */
  takeTrouble(): { failures: number; warnings: number } {
    const failures = this.#ranked("failure");
    const explained = failures.filter(({ alike }) => alike < EXPLAINED_ALIKE).map(({ at }) => at);
    const contexts = explained.map((at) => this.#contextOf(at));
    // However many there are, the first are explained.
    for (const at of [explained.slice(0, 2), ...contexts.slice(0, 2)].flat()) this.#take(at, this.#budget / 2);
    for (const { at } of failures) if (this.#take(at)) this.#take(this.#headingOf(at));
    const warnings = this.#ranked("warning");
    const telling = [this.#ranked("suspect"), warnings].flatMap((ranked) =>
      ranked.filter(({ alike }) => alike < 2).slice(0, MAX_WARNINGS),
    );
    for (const { at } of telling) this.#take(at, CONTEXT_SHARE * this.#budget);
    for (let round = 0; round < LINES_BEFORE + LINES_AFTER; round++)
      for (const context of contexts) this.#take(context[round] ?? -1, CONTEXT_SHARE * this.#budget);
    // Where nearly all lines are alike, the few others tell something, whatever their words.
    const odd = this.#ranked("other").filter(({ alike }) => alike === 0);
    if (odd.length <= MAX_ODD_LINES) for (const { at } of odd) this.#take(at, CONTEXT_SHARE * this.#budget);
    const missed = (ranked: { at: number }[]): number => ranked.filter(({ at }) => !this.#chosen.has(at)).length;
    return { failures: missed(failures), warnings: missed(warnings) };
  }

  /** What a diff says of errors is code. Where each file starts in it is of more use. */
  takeFileHeadings(): { failures: number; warnings: number } {
    for (const [at, { text }] of this.#lines.entries()) if (DIFF_HEADING.test(text)) this.#take(at, this.#budget / 2);
    return { failures: 0, warnings: 0 };
  }

  rows(): { number: number; text: string }[] {
    return [...this.#chosen]
      .sort(([a], [b]) => a - b)
      .map(([at, text]) => ({ number: this.#lines[at]?.number ?? 0, text }));
  }

  /** The lines of one meaning, those of a new shape first. `alike` counts the earlier ones of the same shape. */
  #ranked(meaning: Meaning): { at: number; alike: number }[] {
    const counts = new Map<string, number>();
    const found: { at: number; alike: number }[] = [];
    for (let at = this.#meanings.indexOf(meaning); at >= 0; at = this.#meanings.indexOf(meaning, at + 1)) {
      const shape = shapeOf(this.#lines[at]?.text.slice(0, this.#maxLength) ?? "");
      const alike = counts.get(shape) ?? 0;
      counts.set(shape, alike + 1);
      found.push({ at, alike });
    }
    return found.sort((a, b) => a.alike - b.alike);
  }

  /** The lines that belong to a failure, nearest first. A test that passed, or other trouble, ends them. */
  #contextOf(failure: number): number[] {
    const walk = (direction: 1 | -1, most: number): number[] => {
      const found: number[] = [];
      const shapes: string[] = [];
      for (let at = failure + direction; Math.abs(at - failure) <= 3 * most && found.length < most; at += direction) {
        const [meaning, text = ""] = [this.#meanings[at], this.#lines[at]?.text];
        if (!this.#follows(at, direction) || meaning === "pass" || meaning === "failure" || meaning === "warning")
          break;
        if (meaning === "noise") continue;
        // Lines that are all alike are the program going on with its work.
        if (shapes.push(shapeOf(text)) > 2 && new Set(shapes.slice(-3)).size === 1 && /^\S/.test(text)) break;
        found.push(at);
      }
      return found;
    };
    const after = walk(1, LINES_AFTER);
    return [...after.slice(0, 3), ...walk(-1, LINES_BEFORE), ...after.slice(3)];
  }

  /** The line that an indented one stands under, which may name its file or its suite. */
  #headingOf(line: number): number {
    for (let at = line; line - at < MAX_HEADING_DISTANCE; at--) {
      if (/^\S/.test(this.#lines[at]?.text ?? "")) return this.#meanings[at] === "other" ? at : -1;
      if (!this.#follows(at - 1, -1)) break;
    }
    return -1;
  }

  /** Whether a line was printed next to the one that it is reached from. Of a huge output, only some are at hand. */
  #follows(at: number, direction: 1 | -1): boolean {
    const [line, from] = [this.#lines[at], this.#lines[at - direction]];
    return line !== undefined && from !== undefined && !(direction > 0 ? line : from).isAfterGap;
  }

  #take(at: number, limit: number = this.#budget): boolean {
    const line = this.#lines[at];
    if (!line || this.#chosen.has(at)) return line !== undefined;
    const text = lineText(line, this.#maxLength);
    const cost = Buffer.byteLength(`${line.number}: ${text}\n`);
    if (this.#spent + cost > limit) return false;
    this.#spent += cost;
    this.#chosen.set(at, text);
    return true;
  }
}

/** Room for the remarks in and below a digest. */
const REMARK_BYTES = 500;

/** The start of a long output, its trouble with line numbers, and its end. `missed` says what trouble is not shown. */
export function digest(lines: readonly Line[], { commandBytes, lineLength }: Caps): { text: string; missed: string[] } {
  const choice = new Choice(lines, commandBytes - REMARK_BYTES, Math.min(lineLength, Math.floor(commandBytes / 32)));
  const isDiff = DIFF_HEADING.test(lines[0]?.text ?? "") || /^commit [\da-f]{40}/.test(lines[0]?.text ?? "");
  const [endLines, startLines] = [choice.takeEnd(-1, END), choice.takeEnd(1, START)];
  const { failures, warnings } = isDiff ? choice.takeFileHeadings() : choice.takeTrouble();
  const rows = choice.rows();
  const [start, end] = [rows.splice(0, startLines), rows.splice(rows.length - endLines)];
  const { number: before = 0, repeats = 0 } = lines[startLines - 1] ?? {};
  const gap = `Lines ${before + repeats + 1}-${(end[0]?.number ?? 1) - 1} are left out`;
  const middle =
    rows.length > 0
      ? [
          `[${gap}, but for these:]`,
          ...rows.map(({ number, text }) => `${number}: ${text}`),
          `[From line ${end[0]?.number}:]`,
        ]
      : [`[${gap}.]`];
  const isWhole = startLines + endLines === lines.length && !lines[startLines]?.isAfterGap;
  const missed = [failures && plural(failures, "more error line"), warnings && plural(warnings, "warning line")];
  return {
    text: [...start.map(({ text }) => text), ...(isWhole ? [] : middle), ...end.map(({ text }) => text)].join("\n"),
    missed: missed.filter((count) => count !== 0),
  };
}

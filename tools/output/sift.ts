import { basename, dirname } from "node:path";
import { LINES_AFTER, LINES_BEFORE } from "./digest.ts";
import { type Line, lastState } from "./lines.ts";
import { FAILURE_WORDS, meaningOf } from "./trouble.ts";

const MAX_FAILURES = 500;
export const PATIENCE_MS = 3000;

export const SIFTING_ARGS: readonly string[] = [
  ...["--text", "--line-number", "--no-mmap", "--max-columns=2000", "--max-columns-preview", "--fixed-strings"],
  ...[`--before-context=${LINES_BEFORE}`, `--after-context=${LINES_AFTER}`],
  ...FAILURE_WORDS.map((word) => `--regexp=${word}`),
];

/** The failures in an output that is too large to hold, with the lines around them. */
export interface Sifted {
  lines: Line[];
  /** All of the output was searched. */
  isWhole: boolean;
}

/** Keeps the real failures among the lines that ripgrep prints. */
export class Failures {
  readonly lines: Line[] = [];
  #recent: Line[] = [];
  #count = 0;
  #keepUpTo = 0;

  get wantsMore(): boolean {
    return this.#count < MAX_FAILURES;
  }

  /** Says whether it wants more. */
  readonly take = (record: string): boolean => {
    const [, number, mark, raw = ""] = /^(\d+)([:-])(.*)$/s.exec(record) ?? [];
    if (!number) return true;
    const line = { number: Number(number), text: lastState(raw) };
    this.#recent = [...this.#recent.slice(-LINES_BEFORE), line];
    if (mark === ":" && meaningOf(line.text) === "failure") {
      this.#count++;
      this.#keepUpTo = line.number + LINES_AFTER;
    }
    if (line.number <= this.#keepUpTo) this.lines.push(...this.#recent.splice(0));
    return this.wantsMore;
  };
}

export async function siftFile(path: string): Promise<Sifted> {
  const { ripgrep } = await import("../files/ripgrep.ts");
  const failures = new Failures();
  const complaints = await ripgrep({
    directory: dirname(path),
    args: [...SIFTING_ARGS, basename(path)],
    separator: "\n",
    signal: AbortSignal.timeout(PATIENCE_MS),
    onRecord: failures.take,
  }).catch((error) => [error]);
  return { lines: failures.lines, isWhole: complaints.length === 0 && failures.wantsMore };
}

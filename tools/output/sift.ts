import { basename, dirname } from "node:path";
import { ripgrep } from "../files/ripgrep.ts";
import { LINES_AFTER, LINES_BEFORE } from "./digest.ts";
import { type Line, lastState } from "./lines.ts";
import { FAILURE_WORDS, meaningOf } from "./trouble.ts";

const MAX_FAILURES = 500;
const PATIENCE_MS = 3000;

/** The failures in an output that is too large to hold, with the lines around them. `isWhole` if all was searched. */
export async function siftFailures(path: string): Promise<{ lines: Line[]; isWhole: boolean }> {
  const lines: Line[] = [];
  let recent: Line[] = [];
  let [failures, keepUpTo] = [0, 0];
  const onRecord = (record: string): boolean => {
    const [, number, mark, raw = ""] = /^(\d+)([:-])(.*)$/s.exec(record) ?? [];
    if (!number) return true;
    const line = { number: Number(number), text: lastState(raw) };
    recent = [...recent.slice(-LINES_BEFORE), line];
    if (mark === ":" && meaningOf(line.text) === "failure") {
      failures++;
      keepUpTo = line.number + LINES_AFTER;
    }
    if (line.number <= keepUpTo) lines.push(...recent.splice(0));
    return failures < MAX_FAILURES;
  };
  const args = [
    ...["--text", "--line-number", "--no-mmap", "--max-columns=2000", "--max-columns-preview", "--fixed-strings"],
    ...[`--before-context=${LINES_BEFORE}`, `--after-context=${LINES_AFTER}`],
    ...FAILURE_WORDS.map((word) => `--regexp=${word}`),
    basename(path),
  ];
  const search = {
    directory: dirname(path),
    args,
    separator: "\n",
    signal: AbortSignal.timeout(PATIENCE_MS),
    onRecord,
  };
  const complaints = await ripgrep(search).catch((error) => [error]);
  return { lines, isWhole: complaints.length === 0 && failures < MAX_FAILURES };
}

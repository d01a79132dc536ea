import { highlighter, MAX_HIGHLIGHTED_LINE } from "../markdown/code.ts";
import { inert } from "../text/inert.ts";
import { ORNAMENT, TEXT_ENDS, TEXT_STARTS, withoutMarks } from "../text/marks.ts";
import { pad } from "../text/row.ts";
import { allRows, lazyRows, type Rows, stack } from "../text/rows.ts";
import { breakLine, wrapMarked } from "../text/wrap.ts";
import { painter } from "../theme/look.ts";
import { theme } from "../theme/theme.ts";

const words = painter(() => import("./changed-words.ts"));

/** A line of a diff. One without a sign is a note between lines, such as a gap. */
export interface DiffLine {
  sign?: string;
  number?: number;
  text: string;
}

/** Reads the `diff` in an edit's details: a sign, a line number and the text. Context gets its new number. */
export function numberedDiff(diff: string): DiffLine[] {
  let growth = 0;
  const lines = inert(diff)
    .split("\n")
    .map((line): DiffLine => {
      const [start, sign, number] = /^([-+ ]) *(\d+) ?/.exec(line) ?? [];
      // The name of another file starts the count again.
      if (!start && !/^\s*(\.\.\.)?$/.test(line)) growth = 0;
      if (!start) return { text: line.trim().replace(/^\.\.\.$/, "⋮") };
      if (sign !== " ") growth += sign === "+" ? 1 : -1;
      return { sign, number: Number(number) + (sign === " " ? growth : 0), text: line.slice(start.length) };
    });
  return lines.filter(
    ({ sign, text }, nth) => sign || (text !== "" && (text !== "⋮" || (nth > 0 && nth < lines.length - 1))),
  );
}

export function unifiedDiff(patch: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let numbers: { old: number; new: number } | undefined;
  for (const line of inert(patch).replace(/\n$/, "").split("\n")) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    const sign = line[0] ?? " ";
    if (hunk) {
      if (numbers) lines.push({ text: "⋮" });
      numbers = { old: Number(hunk[1]), new: Number(hunk[2]) };
    } else if (numbers && "+- ".includes(sign)) {
      lines.push({ sign, number: sign === "-" ? numbers.old : numbers.new, text: line.slice(1) });
      if (sign !== "+") numbers.old++;
      if (sign !== "-") numbers.new++;
    } else if (numbers || !/^(--- |\+\+\+ |Index: |={10})/.test(line)) lines.push({ text: line });
  }
  return lines;
}

/** Pairs the lines of each run of removals with those of the additions that follow it. */
function counterparts(lines: readonly DiffLine[]): Map<DiffLine, [DiffLine, DiffLine]> {
  const pairs = new Map<DiffLine, [DiffLine, DiffLine]>();
  let removed: DiffLine[] = [];
  for (const [nth, line] of lines.entries()) {
    if (line.sign === "-" && lines[nth - 1]?.sign === "-") removed.push(line);
    else if (line.sign !== "+") removed = line.sign === "-" ? [line] : [];
    const before = line.sign === "+" && removed.shift();
    if (before) pairs.set(before, [before, line]).set(line, [before, line]);
  }
  return pairs;
}

function marked(line: DiffLine, pair: [DiffLine, DiffLine] | undefined): string {
  const both = pair && words()?.markChangedWords(pair[0].text, pair[1].text, (changed) => theme.inverse(changed));
  return both?.[line.sign === "-" ? 0 : 1] ?? line.text;
}

/** With a `language`, the text has the colours of its syntax, and no words are marked. */
export function diffLineRows(lines: readonly DiffLine[], width: number, language?: string): Rows {
  const digits = width < 30 ? 0 : String(lines.reduce((most, { number = 0 }) => Math.max(most, number), 0)).length + 1;
  const room = Math.max(1, width - digits - 2);
  const pairs = counterparts(lines);
  const draw = (line: DiffLine): string[] => {
    const { sign = "", number } = line;
    const colour = sign === "+" ? "toolDiffAdded" : sign === "-" ? "toolDiffRemoved" : "toolDiffContext";
    const code =
      language && line.text.length <= MAX_HIGHLIGHTED_LINE && highlighter()?.highlight([line.text], language)?.[0];
    return wrapMarked(code || marked(line, pairs.get(line)), room).map((text, nth) => {
      const label = theme.fg("dim", (nth === 0 && digits > 0 ? `${number} ` : "").padStart(digits));
      const row = label + theme.fg(colour, `${nth === 0 ? sign : " "} ${TEXT_STARTS}${text}${TEXT_ENDS}`);
      return sign === " " ? row : theme.bg(sign === "+" ? "toolSuccessBg" : "toolErrorBg", pad(row, width));
    });
  };
  return stack(
    lines.map((line): Rows => {
      if (!line.sign)
        return wrapMarked(theme.fg("dim", line.text.padStart(digits - 1)), width).map((row) => ORNAMENT + row);
      return lazyRows(breakLine(line.text, room).length, () => draw(line));
    }),
  );
}

/** A unified diff in colour, with line numbers and the changed words marked. */
export function diffRows(patch: string, width: number): string[] {
  return allRows(diffLineRows(unifiedDiff(patch), width)).map(withoutMarks);
}

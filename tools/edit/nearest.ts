import { distance } from "fastest-levenshtein";
import { clipLine, ELLIPSIS } from "../truncate.ts";

const WORD = /[\p{L}\p{N}_]+|[^\s\p{L}\p{N}_]+/gu;
const MAX_CANDIDATES = 30;
const MAX_COMPARED_LENGTH = 4000;
const MIN_LIKENESS = 0.45;
const MAX_SHOWN_LINES = 12;
const MAX_SHOWN_LENGTH = 300;
/** A word that stands on more lines than this says little about the place. */
const COMMON = 200;

const wordsOf = (line: string): Set<string> => new Set(line.toLowerCase().match(WORD));
const squeezed = (lines: string[]): string => lines.join(" ").replace(/\s+/g, " ").trim().slice(0, MAX_COMPARED_LENGTH);

/** The lines at which `wanted` might start. Each word votes for them, and a rare word counts for more. */
function likelyStarts(lines: string[], wanted: string[]): number[] {
  const places = new Map(wanted.flatMap((line) => [...wordsOf(line)].map((word): [string, number[]] => [word, []])));
  for (const [at, line] of lines.entries()) for (const word of wordsOf(line)) places.get(word)?.push(at);
  const votes = new Map<number, number>();
  for (const [index, line] of wanted.entries())
    for (const word of wordsOf(line)) {
      const found = places.get(word) ?? [];
      for (const at of found.slice(0, COMMON)) votes.set(at - index, (votes.get(at - index) ?? 0) + 1 / found.length);
    }
  const best = [...votes].sort((a, b) => b[1] - a[1]).slice(0, MAX_CANDIDATES);
  return best.map(([start]) => Math.max(0, start));
}

/** Of a very long line, the part around the most telling word that was asked for. */
function relevantPart(line: string, wanted: string): string {
  if (line.length <= Math.max(MAX_SHOWN_LENGTH, 2 * wanted.length)) return line;
  const words = (wanted.match(WORD) ?? []).filter((one) => line.includes(one)).sort((a, b) => b.length - a.length);
  const word = words.find((one) => line.indexOf(one) === line.lastIndexOf(one)) ?? words[0] ?? "";
  const start = Math.max(0, line.indexOf(word) - wanted.indexOf(word));
  return (start > 0 ? ELLIPSIS : "") + clipLine(line.slice(start), wanted.length + 20).toWellFormed();
}

/** The lines of a text that are most like what was looked for, for a model to copy. Nothing, if none come near. */
export function nearestText(text: string, lookedFor: string): string | undefined {
  const lines = text.split(/\r?\n/);
  const wanted = lookedFor.replace(/^\s*\n|\n\s*$/g, "").split(/\r?\n/);
  const target = squeezed(wanted);
  const candidates = likelyStarts(lines, wanted).map((start) => {
    const found = lines.slice(start, start + wanted.length).map((line, at) => relevantPart(line, wanted[at] ?? ""));
    const real = squeezed(found);
    // What was looked for may be only a part of its lines, so their further text counts for less.
    const surplus = Math.max(0, real.length - target.length);
    return {
      start,
      found,
      likeness: 1 - (distance(real, target) - surplus) / target.length - surplus / (4 * real.length),
    };
  });
  const [best] = candidates.sort((a, b) => b.likeness - a.likeness);
  if (!best || !(best.likeness >= MIN_LIKENESS)) return undefined;
  const differsAt = Math.max(
    0,
    best.found.findIndex((line, at) => line !== wanted[at]),
  );
  const from = Math.max(0, Math.min(differsAt - 2, best.found.length - MAX_SHOWN_LINES));
  const shown = best.found.slice(from, from + MAX_SHOWN_LINES);
  const first = best.start + from + 1;
  if (shown.length === 1) return `The nearest text is on line ${first}:\n${shown[0]}`;
  const where = `lines ${first}-${first + shown.length - 1}, and first differs on line ${best.start + differsAt + 1}`;
  return `The nearest text is on ${where}:\n${shown.join("\n")}`;
}

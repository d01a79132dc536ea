import { Folded, typography } from "../edit/folded.ts";
import { type Shift, shifted, shiftedPlaces } from "../edit/indentation.ts";
import { linesOf } from "../edit/lines.ts";
import { nearestText } from "../edit/nearest.ts";
import { encodingOf } from "../files/encoding.ts";
import type { Hunk } from "./parse.ts";

interface Place {
  at: number;
  shift?: Shift;
}

/** The first place of some lines from `from` on: as written, or else with what an edit overlooks. */
function placeOf(lines: string[], wanted: string[], from: number, plain: (line: string) => string): Place | undefined {
  for (const form of [(line: string): string => line, plain]) {
    const forms = wanted.map(form);
    for (let at = from; at + wanted.length <= lines.length; at++)
      if (forms.every((line, index) => form(lines[at + index] ?? "") === line)) return { at };
  }
  return shiftedPlaces(lines, wanted).find(({ at }) => at >= from);
}

/** A file's bytes after some hunks, which follow each other in it. Lines that they only repeat keep their bytes. */
export function patchedBytes(before: Buffer, hunks: readonly Hunk[]): Buffer {
  const encoding = encodingOf(before);
  const all = encoding.toUnits(before);
  const mark = all.startsWith(encoding.mark) ? encoding.mark : "";
  const units = linesOf(all.slice(mark.length));
  const lines = units.map((line) => encoding.decode(line).replace(/\r?\n$/, ""));
  const folding = typography(encoding, []);
  const plain = (line: string): string => new Folded(encoding.encode(line.normalize()) ?? line, folding).text.trimEnd();
  const endingAt = (at: number): string => /\r?\n$/.exec(units[at] ?? "")?.[0] ?? (at > 0 ? endingAt(at - 1) : "\n");
  const pieces: string[][] = [];
  const failures: string[] = [];
  let done = 0;
  for (const [number, { anchors, lines: changes, isAtEnd }] of hunks.entries()) {
    const wanted = changes.filter(({ sign }) => sign !== "+").map(({ text }) => text);
    let from = done;
    const lost = anchors.find((anchor) => {
      const at = [(line: string): boolean => line.trim() === anchor, (line: string): boolean => line.includes(anchor)]
        .map((test) => lines.findIndex((line, index) => index >= from && test(line)))
        .find((index) => index >= 0);
      // A hunk may repeat its anchor, or name one that an earlier hunk has passed.
      if (at !== undefined) from = wanted[0]?.includes(anchor) ? at : at + 1;
      return at === undefined && !lines.some((line) => line.includes(anchor));
    });
    if (isAtEnd || (wanted.length === 0 && anchors.length === 0)) from = Math.max(from, lines.length - wanted.length);
    const place = lost === undefined ? placeOf(lines, wanted, from, plain) : undefined;
    if (!place) {
      const nearest = nearestText(lines.join("\n"), lost ?? wanted.join("\n")) ?? "Nothing in the file is like it.";
      failures.push(
        `Hunk ${number + 1}${lost ? "'s @@ line" : ""} was not found${from > 0 ? ` after line ${from}` : ""}. ${nearest}`,
      );
      continue;
    }
    pieces.push(units.slice(done, place.at));
    done = place.at;
    for (const { sign, text } of changes) {
      if (sign === " ") pieces.push(units.slice(done, done + 1));
      if (sign !== "+") done++;
      else {
        const line = encoding.encode((place.shift && shifted(text, place.shift)) ?? text);
        if (line === undefined)
          throw new Error(`the file is ${encoding.name}, which lacks characters of hunk ${number + 1}`);
        pieces.push([line + endingAt(Math.max(place.at, done - 1))]);
      }
    }
  }
  if (failures.length > 0) throw new Error(`its hunks must match it, in order.\n${failures.join("\n\n")}`);
  const ended = [...pieces.flat(), ...units.slice(done)].map((line) =>
    line.endsWith("\n") ? line : line + endingAt(units.length),
  );
  const lacksLastEnding = units.at(-1)?.endsWith("\n") === false;
  return encoding.toBytes(mark + (lacksLastEnding ? ended.join("").replace(/\r?\n$/, "") : ended.join("")));
}

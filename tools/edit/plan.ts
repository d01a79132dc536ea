import { diffArrays } from "diff";
import { messageOf } from "../../events/common/errors.ts";
import type { Encoding } from "../files/encoding.ts";
import { SECRET_MASK } from "../secrets.ts";
import { Folded, type Folding, LINE_ENDINGS, typography } from "./folded.ts";
import { shifted, shiftedPlaces } from "./indentation.ts";
import { lineNumberAt, linesOf, withLf } from "./lines.ts";
import { nearestText } from "./nearest.ts";
import { unmasked } from "./unmask.ts";

export interface Edit {
  oldText: string;
  newText: string;
  /** Other agents' tools have this, so it is honoured, though not declared. */
  replaceAll?: boolean;
}

interface Range {
  start: number;
  end: number;
}

/** Offsets and text are in the units of the file's encoding. */
export interface Replacement extends Range {
  units: string;
  /** The edit was indented otherwise than the file. */
  isShifted?: boolean;
}

const MAX_LISTED_MATCHES = 5;
const MAX_CHANGED_LINES = 2000;
/** Enough of a new text to take its presence as a sign that the edit was made already. */
const TELLING_LENGTH = 20;

function ambiguity(lines: number[]): Error {
  const listed = lines.slice(0, MAX_LISTED_MATCHES).join(", ") + (lines.length > MAX_LISTED_MATCHES ? ", more" : "");
  return new Error(`oldText occurs more than once (lines ${listed}). Add text around it.`);
}

class Planner {
  readonly #file: string;
  readonly #encoding: Encoding;
  readonly #secrets: readonly string[];
  readonly #foldings: (() => Folding)[];
  readonly #folded: { folding: Folding; file: Folded }[] = [];
  #decoded: string | undefined;
  #line = { from: 0, to: -1, ending: "\n" };

  constructor(file: string, encoding: Encoding, edits: readonly Edit[], secrets: readonly string[]) {
    this.#file = file;
    this.#encoding = encoding;
    this.#secrets = secrets;
    this.#foldings = [
      (): Folding => LINE_ENDINGS,
      (): Folding => typography(encoding, [this.#text, ...edits.map(({ oldText }) => oldText)]),
    ];
  }

  get #text(): string {
    this.#decoded ??= this.#encoding.decode(this.#file).replace(/^\ufeff/, "");
    return this.#decoded;
  }

  /** What it throws opens with the name of a field. */
  plan(edit: Edit): Replacement[] {
    const isMasked = edit.oldText.includes(SECRET_MASK) || edit.newText.includes(SECRET_MASK);
    const { oldText, newText } = isMasked ? unmasked(this.#text, edit, this.#secrets) : edit;
    const planned = this.#place({ ...edit, oldText, newText }) ?? this.#placeShifted(oldText, newText);
    if (planned) return planned;
    const isDone = newText.trim().length >= TELLING_LENGTH && withLf(this.#text).includes(withLf(newText));
    const nearest = nearestText(this.#text, oldText) ?? "Nothing in the file is like it.";
    throw new Error(`oldText was not found${isDone ? ", but newText is there already" : ""}. ${nearest}`);
  }

  #place({ oldText, newText, replaceAll }: Edit): Replacement[] | undefined {
    const [old, next] = this.#respelled(oldText, newText).map((text) => this.#encoding.encode(text));
    if (old === undefined) return undefined;
    if (next === undefined)
      throw new Error(`newText has characters that ${this.#encoding.name} lacks, and the file is not UTF-8.`);
    const changesOnlyEndings = old !== next && withLf(old) === withLf(next);
    return this.#find(old, replaceAll)?.map(({ start, end }) => ({
      ...{ start, end },
      units: changesOnlyEndings ? next : this.#blend(start, end, withLf(old), withLf(next)),
    }));
  }

  #placeShifted(oldText: string, newText: string): Replacement[] | undefined {
    const places = shiftedPlaces(this.#text.split("\n"), oldText.replace(/\r?\n[ \t]*$/, "").split("\n"));
    if (places.length > 1) throw ambiguity(places.map(({ at }) => at + 1));
    const [old, next] = [oldText, newText].map((text) => places[0] && shifted(text, places[0].shift));
    if (old === undefined || next === undefined) return undefined;
    return this.#place({ oldText: old, newText: next })?.map((replacement) => ({ ...replacement, isShifted: true }));
  }

  /** Deals with a lone CR, which is otherwise a character like any other. */
  #respelled(oldText: string, newText: string): string[] {
    const texts = [oldText, newText];
    if (!this.#file.includes("\n") && this.#file.includes("\r"))
      return texts.map((text) => text.replace(/\r?\n/g, "\r"));
    // Text copied up to the end of a CRLF line may stop between its two characters.
    const isCutInEnding = oldText.length > 1 && oldText.endsWith("\r") && this.#file.includes("\r\n");
    return isCutInEnding ? texts.map((text) => text.replace(/\r$/, "")) : texts;
  }

  /** The one place where some text occurs, or all of them: exactly, or else loosely. */
  #find(old: string, wantsAll?: boolean): Range[] | undefined {
    for (const [strictness, makeFolding] of this.#foldings.entries()) {
      const folding = this.#folded[strictness]?.folding ?? makeFolding();
      this.#folded[strictness] ??= { folding, file: new Folded(this.#file, folding) };
      const { file } = this.#folded[strictness];
      const wanted = new Folded(old, folding).text;
      const starts: number[] = [];
      const step = wantsAll ? wanted.length : 1;
      for (let at = file.text.indexOf(wanted); at >= 0; at = file.text.indexOf(wanted, at + step))
        if (starts.push(at) > MAX_LISTED_MATCHES && !wantsAll) break;
      if (starts.length > 1 && !wantsAll) throw ambiguity(starts.map((at) => lineNumberAt(file.text, at)));
      if (starts.length > 0) return starts.map((start) => file.originalRange(start, start + wanted.length));
    }
    return undefined;
  }

  /** The last answer is kept, since one edit may replace something all along a minified line. */
  #endingAt(offset: number): string {
    if (offset < this.#line.from || offset > this.#line.to) {
      const next = this.#file.indexOf("\n", offset);
      const isCrlf = this.#file[(next < 0 ? this.#file.lastIndexOf("\n") : next) - 1] === "\r";
      this.#line = { from: offset, to: next < 0 ? Infinity : next, ending: isCrlf ? "\r\n" : "\n" };
    }
    return this.#line.ending;
  }

  /** The new text, in which lines that the edit only repeats keep their bytes and others take the local ending. */
  #blend(start: number, end: number, old: string, next: string): string {
    const file = this.#file;
    let ending = this.#endingAt(start);
    const found = file.slice(start, end);
    if (found === old && ending === "\n") return next;
    const changes = diffArrays(linesOf(old), linesOf(next), { maxEditLength: MAX_CHANGED_LINES });
    if (!changes) return next.replaceAll("\n", ending);
    const foundLines = linesOf(found);
    let at = 0;
    const pieces = changes.map(({ added, removed, value }) => {
      if (added) return value.join("").replaceAll("\n", ending);
      const original = foundLines.slice(at, at + value.length).join("");
      at += value.length;
      if (original.endsWith("\n")) ending = original.endsWith("\r\n") ? "\r\n" : "\n";
      return removed ? "" : original;
    });
    return pieces.join("");
  }
}

/** Where each edit goes, in the order of the file. Throws, for every one that has no single place of its own. */
export function planEdits(
  file: string,
  encoding: Encoding,
  edits: readonly Edit[],
  secrets: readonly string[],
): Replacement[] {
  const planner = new Planner(file, encoding, edits, secrets);
  const failures: string[] = [];
  const planned = edits.flatMap((edit, index) => {
    try {
      return planner.plan(edit).map((replacement) => ({ ...replacement, index }));
    } catch (error) {
      failures.push(`edits[${index}].${messageOf(error)}`);
      return [];
    }
  });
  const others = failures.length < edits.length ? " Send the other edits again too." : "";
  if (failures.length > 0) throw new Error(`nothing was changed.${others}\n${failures.join("\n\n")}`);
  planned.sort((a, b) => a.start - b.start);
  for (const [position, { start, index }] of planned.entries()) {
    const previous = planned[position - 1];
    if (previous && previous.end > start)
      throw new Error(`edits[${previous.index}] and edits[${index}] overlap. Make them one. Nothing was changed`);
  }
  return planned;
}

/** The text from `start` to `end`, with the replacements that lie in it. */
export function applyReplacements(file: string, replacements: Replacement[], start: number, end: number): string {
  let result = "";
  let at = start;
  for (const replacement of replacements) {
    result += file.slice(at, replacement.start) + replacement.units;
    at = replacement.end;
  }
  return result + file.slice(at, end);
}

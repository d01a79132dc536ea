import { diffArrays } from "diff";
import type { Encoding } from "../files/encoding.ts";
import { refuseMask, SECRET_MASK } from "../secrets.ts";
import { Folded, type Folding, LINE_ENDINGS, typography } from "./folded.ts";
import { lineNumberAt, linesOf } from "./lines.ts";
import type { EditInput } from "./tool.ts";

/** Offsets and text are in the units of the file's encoding. */
export interface Replacement {
  start: number;
  end: number;
  units: string;
}

const MAX_LISTED_MATCHES = 5;
const MAX_CHANGED_LINES = 2000;

function withLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

class Planner {
  readonly #file: string;
  readonly #encoding: Encoding;
  readonly #foldings: Folding[];
  readonly #folded: Folded[] = [];

  constructor(file: string, encoding: Encoding) {
    this.#file = file;
    this.#encoding = encoding;
    this.#foldings = [LINE_ENDINGS, typography(encoding)];
  }

  plan({ oldText, newText }: EditInput["edits"][number], field: string): Replacement {
    if (!oldText.includes(SECRET_MASK)) refuseMask(newText, `${field}.newText`);
    const [old, next] = this.#respelled(oldText, newText).map((text) => this.#encoding.encode(text));
    if (old === undefined) throw new Error(`${field}.oldText was not found. Nothing was changed`);
    if (next === undefined)
      throw new Error(`the file is not UTF-8, and ${field}.newText has characters that ${this.#encoding.name} lacks`);
    const { start, end } = this.#find(old, `${field}.oldText`);
    const changesOnlyEndings = old !== next && withLf(old) === withLf(next);
    return { start, end, units: changesOnlyEndings ? next : this.#blend(start, end, withLf(old), withLf(next)) };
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

  /** The one place where some text occurs: exactly, or else loosely. */
  #find(old: string, field: string): { start: number; end: number } {
    for (const [strictness, folding] of this.#foldings.entries()) {
      this.#folded[strictness] ??= new Folded(this.#file, folding);
      const folded = this.#folded[strictness];
      const wanted = new Folded(old, folding).text;
      const starts: number[] = [];
      for (let at = folded.text.indexOf(wanted); at >= 0; at = folded.text.indexOf(wanted, at + 1))
        if (starts.push(at) > MAX_LISTED_MATCHES) break;
      const [start] = starts;
      if (start === undefined) continue;
      if (starts.length === 1) return folded.originalRange(start, start + wanted.length);
      const lines = starts.map((at, index) => (index < MAX_LISTED_MATCHES ? lineNumberAt(folded.text, at) : "more"));
      throw new Error(
        `${field} occurs more than once (lines ${lines.join(", ")}). Add text around it. Nothing was changed`,
      );
    }
    throw new Error(`${field} was not found. ${this.#hint(old)} Nothing was changed`);
  }

  #hint(old: string): string {
    if (old.includes(SECRET_MASK)) return `${SECRET_MASK} is not in the file; match the text around it.`;
    const opening = old.trim().split("\n", 1)[0]?.trim();
    const at = opening ? this.#file.indexOf(opening) : -1;
    if (at < 0) return "Read the file again and copy the text exactly.";
    return `Its first line occurs on line ${lineNumberAt(this.#file, at)}; compare what follows, and the indentation.`;
  }

  /** The new text, in which lines that the edit only repeats keep their bytes and others take the local ending. */
  #blend(start: number, end: number, old: string, next: string): string {
    const file = this.#file;
    const nextNewline = file.indexOf("\n", start);
    let ending = file[(nextNewline < 0 ? file.lastIndexOf("\n") : nextNewline) - 1] === "\r" ? "\r\n" : "\n";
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

/** Where each edit goes, in the order of the file. Throws unless every one has a single place of its own. */
export function planEdits(file: string, encoding: Encoding, edits: EditInput["edits"]): Replacement[] {
  const planner = new Planner(file, encoding);
  const planned = edits.map((edit, index) => ({ ...planner.plan(edit, `edits[${index}]`), index }));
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

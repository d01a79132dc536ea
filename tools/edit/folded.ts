import type { Encoding } from "../files/encoding.ts";

/** Which differences a search overlooks: each match of `pattern` counts as what `plain` makes of it. */
export interface Folding {
  pattern: RegExp;
  plain(match: string): string;
}

export const LINE_ENDINGS: Folding = { pattern: /\r\n/g, plain: () => "\n" };

const LOOK_ALIKES = { "'": "‘’‚‛", '"': "“”„‟", "-": "‐‑‒–—―−", " ": "\u00a0\u2002\u2003\u2007\u2009\u202f\u3000" };

/** Overlooks line endings, spaces before them, and typographic quotes, dashes and spaces. */
export function typography(encoding: Encoding): Folding {
  const plain = new Map([["\r\n", "\n"]]);
  for (const [ascii, characters] of Object.entries(LOOK_ALIKES))
    for (const character of characters) {
      const units = encoding.encode(character);
      if (units) plain.set(units, ascii);
    }
  const pattern = new RegExp([...plain.keys(), "(?<![ \\t])[ \\t]+(?=\\r?\\n)"].join("|"), "g");
  return { pattern, plain: (match) => plain.get(match) ?? "" };
}

/** A text with some differences folded away, and the way back to offsets in the original. */
export class Folded {
  readonly text: string;
  /** For each fold, the offset after it in the folded text, how much has been dropped by then, and if it left nothing. */
  readonly #folds: { end: number; dropped: number; isEmpty: boolean }[] = [];

  constructor(original: string, { pattern, plain }: Folding) {
    let dropped = 0;
    this.text = original.replace(pattern, (match: string, offset: number) => {
      const replacement = plain(match);
      dropped += match.length - replacement.length;
      this.#folds.push({ end: offset + match.length - dropped, dropped, isEmpty: replacement === "" });
      return replacement;
    });
  }

  /** The original range, without dropped text that only touches it. */
  originalRange(start: number, end: number): { start: number; end: number } {
    const beforeStart = this.#folds.findLast((fold) => fold.end <= start);
    const beforeEnd = this.#folds.findLast((fold) => fold.end < end || (fold.end === end && !fold.isEmpty));
    return { start: start + (beforeStart?.dropped ?? 0), end: end + (beforeEnd?.dropped ?? 0) };
  }
}

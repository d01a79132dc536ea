import { escapeRegExp } from "../../events/common/plain-text.ts";
import type { Encoding } from "../files/encoding.ts";

/** Which differences a search overlooks: each match of `pattern` counts as what `plain` makes of it. */
export interface Folding {
  pattern: RegExp;
  plain(match: string): string;
}

export const LINE_ENDINGS: Folding = { pattern: /\r\n/g, plain: () => "\n" };

const LOOK_ALIKES = { "'": "‘’‚‛", '"': "“”„‟", "-": "‐‑‒–—―−", " ": "\u00a0\u2002\u2003\u2007\u2009\u202f\u3000" };

/** A letter with its accents apart, or a Hangul syllable in its parts. */
const DECOMPOSED = /\P{M}\p{M}+|[\u1100-\u1112][\u1161-\u1175][\u11a8-\u11c2]?/gu;

/** Matches any of some texts, the longest first. */
export function literally(texts: readonly string[]): RegExp {
  const sorted = texts.toSorted((a, b) => b.length - a.length);
  return new RegExp(sorted.map(escapeRegExp).join("|"), "g");
}

/** Overlooks line endings, spaces before them, typographic quotes, dashes and spaces, and how `texts` compose accents. */
export function typography(encoding: Encoding, texts: readonly string[]): Folding {
  const pairs = [
    ...Object.entries(LOOK_ALIKES).flatMap(([ascii, characters]) => [...characters].map((one) => [one, ascii])),
    ...[...new Set(texts.flatMap((text) => text.match(DECOMPOSED) ?? []))].map((apart) => [apart, apart.normalize()]),
  ];
  const plain = new Map([["\r\n", "\n"]]);
  for (const [odd, usual] of pairs.map((pair) => pair.map((text) => encoding.encode(text))))
    if (odd && usual && odd !== usual) plain.set(odd, usual);
  const pattern = new RegExp(`${literally([...plain.keys()]).source}|(?<![ \\t])[ \\t]+(?=\\r?\\n)`, "g");
  return { pattern, plain: (match) => plain.get(match) ?? "" };
}

/** The offset after a fold in the folded text, how much has been dropped by then, and if it left nothing. */
interface Fold {
  end: number;
  dropped: number;
  isEmpty: boolean;
}

/** A text with some differences folded away, and the way back to offsets in the original. */
export class Folded {
  readonly text: string;
  readonly #folds: Fold[] = [];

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
    const beforeStart = this.#lastFold((fold) => fold.end <= start);
    const beforeEnd = this.#lastFold((fold) => fold.end < end || (fold.end === end && !fold.isEmpty));
    return { start: start + (beforeStart?.dropped ?? 0), end: end + (beforeEnd?.dropped ?? 0) };
  }

  /** By halving, as one edit may replace something on every line of a CRLF file. */
  #lastFold(isBefore: (fold: Fold) => boolean): Fold | undefined {
    let [low, high] = [0, this.#folds.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isBefore(this.#folds[middle] as Fold)) low = middle + 1;
      else high = middle;
    }
    return this.#folds[low - 1];
  }
}

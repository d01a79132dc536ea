import { STYLES } from "./width.ts";

export const LINK_END = "\x1b]8;;\x07";

/** For each SGR code that turns something on, the code that turns it off. */
function closerOf(code: number): number | undefined {
  if ((code >= 30 && code <= 38) || (code >= 90 && code <= 97)) return 39;
  if ((code >= 40 && code <= 48) || (code >= 100 && code <= 107)) return 49;
  if (code >= 1 && code <= 9) return { 1: 22, 6: 25 }[code] ?? code + 20;
  return { 21: 24, 53: 55, 58: 59 }[code];
}

/** The styles in force at some point of a text, so that a piece cut from it can open and close them by itself. */
export class Pen {
  readonly #byCloser = new Map<number, string>();
  #link = "";

  /** Moves past some styled text. */
  read(text: string): this {
    for (const sequence of text.match(STYLES) ?? []) {
      if (sequence[1] === "[") this.#readCodes(sequence.slice(2, -1).split(";"));
      else if (sequence[1] === "]") this.#link = /^.{4}[^;]*;[^\x07\x1b]/.test(sequence) ? sequence : "";
    }
    return this;
  }

  #readCodes(codes: string[]): void {
    for (let index = 0; index < codes.length; ) {
      const code = Number.parseInt(codes[index] || "0", 10);
      const takesColour = /^[345]8$/.test(codes[index] ?? "");
      const end = index + (takesColour ? (codes[index + 1] === "5" ? 3 : 5) : 1);
      const closer = closerOf(code);
      if (code === 0) this.#byCloser.clear();
      else if (closer === undefined) this.#byCloser.delete(code);
      else this.#byCloser.set(closer, codes.slice(index, end).join(";"));
      index = end;
    }
  }

  get open(): string {
    return this.#link + (this.#byCloser.size > 0 ? `\x1b[${[...this.#byCloser.values()].join(";")}m` : "");
  }

  /** Turns off only what is on, so the piece can stand inside another style. */
  get close(): string {
    let closers = "";
    for (const closer of this.#byCloser.keys()) closers += `\x1b[${closer}m`;
    return closers + (this.#link && LINK_END);
  }

  get link(): string | undefined {
    return /^.{4}[^;]*;([^\x07\x1b]+)/.exec(this.#link)?.[1];
  }
}

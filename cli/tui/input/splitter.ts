import { PASTE_END, PASTE_START } from "./key.ts";

const SEQUENCE = /\x1b\x1b?(?:\[[0-?]*[ -/]*[@-~]|O\d?[@-~])|\x1b[\]P_][^\x07\x1b]+(?:\x07|\x1b\\)/y;
const UNFINISHED = /\x1b(?:\x1b?(?:\[[0-?]*[ -/]*|O\d?)?|[\]P_](?:[\d>+G][^\x07\x1b]*\x1b?)?)$/y;
/** Nobody types a line break and more text within one read: that is a paste by a terminal that does not mark them. */
const UNMARKED_PASTE = /^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$/;
const TEXT_AFTER_BREAK = /[\r\n][^\r\n]/;

/** How long the start of a sequence waits for its rest. A lone ESC may be the Esc key, so it waits least. */
const ESCAPE_WAIT_MS = process.env.SSH_CONNECTION ? 100 : 10;
const SEQUENCE_WAIT_MS = 500;
const PASTE_WAIT_MS = 3000;

/** Cuts what a terminal sends into single keys, reports and pastes, however the reads divide them. */
export class InputSplitter {
  readonly #emit: (data: string) => void;
  #held = "";
  #paste: string[] | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(emit: (data: string) => void) {
    this.#emit = emit;
  }

  write(chunk: string): void {
    clearTimeout(this.#timer);
    const text = this.#held + chunk;
    const isUnmarkedPaste = !this.#paste && TEXT_AFTER_BREAK.test(text) && UNMARKED_PASTE.test(text);
    this.#split(isUnmarkedPaste ? PASTE_START + text + PASTE_END : text, false);
    if (!this.#paste && !this.#held) return;
    const waitMs = this.#paste ? PASTE_WAIT_MS : this.#held.length > 2 ? SEQUENCE_WAIT_MS : ESCAPE_WAIT_MS;
    this.#timer = setTimeout(() => this.#split(this.#held + (this.#paste ? PASTE_END : ""), true), waitMs);
  }

  #split(text: string, isFinal: boolean): void {
    this.#held = "";
    for (let at = 0; at < text.length; ) {
      if (this.#paste) {
        at = this.#readPaste(this.#paste, text, at);
        continue;
      }
      UNFINISHED.lastIndex = at;
      if (UNFINISHED.test(text) && (!isFinal || text.length - at > 2)) {
        if (!isFinal) this.#held = text.slice(at);
        return;
      }
      const piece = pieceAt(text, at);
      at += piece.length;
      if (piece === PASTE_START) this.#paste = [];
      else this.#emit(piece);
    }
  }

  #readPaste(parts: string[], text: string, at: number): number {
    const end = text.indexOf(PASTE_END, at);
    if (end < 0) {
      // The end marker may be cut in two.
      const safe = Math.max(at, text.length - PASTE_END.length);
      parts.push(text.slice(at, safe));
      this.#held = text.slice(safe);
      return text.length;
    }
    this.#paste = undefined;
    this.#emit(PASTE_START + parts.join("") + text.slice(at, end) + PASTE_END);
    return end + PASTE_END.length;
  }
}

function pieceAt(text: string, at: number): string {
  const characterAt = (index: number): string => String.fromCodePoint(text.codePointAt(index) ?? 0);
  if (text[at] !== "\x1b" || at + 1 === text.length) return characterAt(at);
  SEQUENCE.lastIndex = at;
  const sequence = SEQUENCE.exec(text)?.[0];
  // Some terminals send Alt+arrow as ESC and the arrow. Any other ESC before a sequence is the Esc key.
  if (text[at + 1] === "\x1b") return sequence && /^..[[O][A-D]$/s.test(sequence) ? sequence : "\x1b";
  return sequence ?? `\x1b${characterAt(at + 1)}`;
}

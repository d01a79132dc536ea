export const FOLD = /\[paste #\d+ (?:\+\d+ lines|\d+ chars)\]|\[image #\d+\]/g;
export const IMAGE_FOLD = /\[image #\d+\]/g;
const LONGEST_FOLD = 48;
const MAX_OPEN_LINES = 10;
const MAX_OPEN_CHARS = 1000;

/**
 * Large pastes and pasted images stand in the text as markers. A number is never used twice and a paste is never forgotten, so a marker
 * stays right through deletion, undo, the kill ring and history.
 */
export class Pastes {
  readonly #byMarker = new Map<string, string>();

  /** What to insert for a paste: the text itself, or its marker. */
  fold(text: string): string {
    const lines = text.split("\n").length;
    if (lines <= MAX_OPEN_LINES && text.length <= MAX_OPEN_CHARS) return text;
    const size = lines > MAX_OPEN_LINES ? `+${lines} lines` : `${text.length} chars`;
    const marker = `[paste #${this.#byMarker.size + 1} ${size}]`;
    this.#byMarker.set(marker, text);
    return marker;
  }

  foldImage(path: string): string {
    const marker = `[image #${this.#byMarker.size + 1}]`;
    this.#byMarker.set(marker, path);
    return marker;
  }

  unfold(text: string, markers: RegExp = FOLD): string {
    return text.replace(markers, (marker, at: number) => {
      // A path names an image only as a word of its own.
      const gap = (place: number): string => (marker.startsWith("[image") && /\S/.test(text[place] ?? "") ? " " : "");
      const whole = this.#byMarker.get(marker);
      return whole === undefined ? marker : gap(at - 1) + whole + gap(at + marker.length);
    });
  }

  /** The marker that `place` is in or at the edge of. */
  around(text: string, place: number): { start: number; end: number } | undefined {
    const offset = Math.max(0, place - LONGEST_FOLD);
    for (const { 0: marker, index } of text.slice(offset, place + LONGEST_FOLD).matchAll(FOLD)) {
      const span = { start: offset + index, end: offset + index + marker.length };
      if (span.start <= place && place <= span.end && this.#byMarker.has(marker)) return span;
    }
    return undefined;
  }
}

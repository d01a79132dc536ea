import { characterBoundary, countNewlines, MAX_BYTES } from "../truncate.ts";

/** A little more than can be shown, so that the cut is made later, in decoded text. */
const KEPT_BYTES = MAX_BYTES + 16;

/** Follows a stream of bytes, counts its lines, and keeps only what starts at one of them. */
export class LineWindow {
  readonly #skippedLines: number;
  readonly #kept: Uint8Array[] = [];
  #keptBytes = 0;
  #newlines = 0;
  #endsInLine = false;

  constructor(firstLine: number) {
    this.#skippedLines = firstLine - 1;
  }

  get lines(): number {
    return this.#newlines + (this.#endsInLine ? 1 : 0);
  }

  get isFull(): boolean {
    return this.#keptBytes >= KEPT_BYTES;
  }

  push(chunk: Uint8Array): void {
    if (chunk.length === 0) return;
    const toSkip = this.#skippedLines - this.#newlines;
    this.#newlines += countNewlines(chunk);
    this.#endsInLine = chunk.at(-1) !== 10;
    if (this.isFull || this.#newlines < this.#skippedLines) return;
    let start = 0;
    for (let line = 0; line < toSkip; line++) start = chunk.indexOf(10, start) + 1;
    this.#kept.push(chunk.subarray(start));
    this.#keptBytes += chunk.length - start;
  }

  bytes(): Buffer {
    const kept = Buffer.concat(this.#kept, Math.min(this.#keptBytes, KEPT_BYTES + 1));
    return kept.subarray(0, characterBoundary(kept, KEPT_BYTES, -1));
  }
}

import { characterBoundary, countNewlines } from "../truncate.ts";

const NEWLINE = 10;
/** A little more than can be shown is kept, so that the cut is made later, in decoded text. */
const SPARE_BYTES = 16;
/** What follows a longer line is not worth waiting for. */
const ENDLESS_LINE_BYTES = 16 * 1024 * 1024;

/** Follows a stream of bytes, counts its lines, and keeps only some from one of them on, and of each only its start. */
export class LineWindow {
  readonly #skippedLines: number;
  readonly #maxBytes: number;
  readonly #maxLineBytes: number;
  readonly #kept: Uint8Array[] = [];
  #keptBytes = 0;
  #lineBytes = 0;
  #newlines = 0;
  #endsInLine = false;

  constructor(firstLine: number, maxBytes: number, maxLineLength: number) {
    this.#skippedLines = firstLine - 1;
    this.#maxLineBytes = 4 * maxLineLength + SPARE_BYTES;
    // Long lines shrink when they are cut, and others then take their room.
    this.#maxBytes = 4 * maxBytes + SPARE_BYTES;
  }

  get lines(): number {
    return this.#newlines + (this.#endsInLine ? 1 : 0);
  }

  get isFull(): boolean {
    return this.#lineBytes === 0 ? this.#keptBytes >= this.#maxBytes : this.#lineBytes > ENDLESS_LINE_BYTES;
  }

  push(chunk: Uint8Array): void {
    if (chunk.length === 0) return;
    const toSkip = this.#skippedLines - this.#newlines;
    this.#newlines += countNewlines(chunk);
    this.#endsInLine = chunk.at(-1) !== NEWLINE;
    if (this.isFull || this.#newlines < this.#skippedLines) return;
    let start = 0;
    for (let line = 0; line < toSkip; line++) start = chunk.indexOf(NEWLINE, start) + 1;
    let at = start;
    while (at < chunk.length && (this.#lineBytes > 0 || this.#keptBytes + at - start < this.#maxBytes)) {
      const room = this.#maxLineBytes - this.#lineBytes;
      // Lines that are short enough together are passed in one step.
      const lastShort = room < 0 ? -1 : chunk.lastIndexOf(NEWLINE, at + room);
      const newline = lastShort >= at ? lastShort : chunk.indexOf(NEWLINE, at);
      const end = newline < 0 ? chunk.length : newline;
      if (end - at > room) {
        this.#keep(chunk.subarray(start, room < 0 ? at : characterBoundary(chunk, at + room, 1)));
        start = end;
      }
      this.#lineBytes = newline < 0 ? this.#lineBytes + end - at : 0;
      at = end + 1;
    }
    this.#keep(chunk.subarray(start, at));
  }

  bytes(): Buffer {
    return Buffer.concat(this.#kept);
  }

  #keep(bytes: Uint8Array): void {
    if (bytes.length > 0) this.#kept.push(bytes);
    this.#keptBytes += bytes.length;
  }
}

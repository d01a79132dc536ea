import { StringDecoder } from "node:string_decoder";
import { shownLines } from "../output/lines.ts";
import type { Sifted } from "../output/sift.ts";
import { characterBoundary, countNewlines, MAX_BYTES, truncateTail } from "../truncate.ts";
import { finishedPart } from "./output-text.ts";
import { Sieve } from "./sieve.ts";
import { type Saved, Spool } from "./spool.ts";

/** An output is held whole up to this size. Of a larger one, this much of the end. */
const KEPT_BYTES = 1024 * 1024;
const START_BYTES = 16 * 1024;
const BUFFER_BYTES = 4 * KEPT_BYTES;
/** Less than a pipe holds, so that the command can go on printing while one piece is saved. */
const PIECE_BYTES = 32 * 1024;

export interface Captured {
  /** Up to the last megabyte. */
  end: Buffer;
  /** The first few kilobytes, if `end` is not all. */
  start?: Buffer;
  totalBytes: number;
  newlines: number;
  /** Puts all of it in a private file, once. */
  save(): Saved;
  /** Its failures, if it was searched as it came. */
  sifted?: Promise<Sifted>;
}

/** What a terminal would show of some output. */
export function screenText(raw: string): string {
  return shownLines(raw)
    .map(({ text }) => text)
    .join("\n");
}

/** Holds the end of a command's output in memory, and saves all of a long one to a private file. */
export class Capture {
  #buffer = Buffer.allocUnsafe(2048);
  #length = 0;
  #start: Buffer | undefined;
  /** How much at the end of the buffer is neither counted nor saved yet. */
  #unsaved = 0;
  #savedBytes = 0;
  #savedLines = 0;
  readonly #spool = new Spool();
  readonly #sifts: boolean;
  #sieve: Sieve | undefined;

  /** With `sifts`, a huge output is searched as it comes. That takes a process until `finish`. */
  constructor({ sifts = false }: { sifts?: boolean } = {}) {
    this.#sifts = sifts;
  }

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  push(data: Buffer): void {
    for (let at = 0; at < data.length; ) {
      if (this.#length === this.#buffer.length) this.#makeRoom();
      const copied = data.copy(this.#buffer, this.#length, at);
      this.#length += copied;
      this.#unsaved += copied;
      at += copied;
      if (this.#length <= KEPT_BYTES) continue;
      if (!this.#start && this.#sifts) this.#sieve = Sieve.open();
      this.#start ??= Buffer.from(this.#buffer.subarray(0, START_BYTES));
      if (this.#unsaved >= PIECE_BYTES) this.#flush();
    }
  }

  /** The tail so far, while more may come. */
  peek(): string {
    return truncateTail(screenText(finishedPart(new StringDecoder().write(this.#last(2 * MAX_BYTES))))).content;
  }

  finish(): Captured {
    let saved: Saved | undefined;
    const save = (): Saved => {
      if (saved) return saved;
      this.#flush();
      saved = this.#spool.close();
      return saved;
    };
    const end = this.#last(KEPT_BYTES);
    if (!this.#start) return { end, totalBytes: end.length, newlines: countNewlines(end), save };
    save();
    const sifted = this.#sieve?.finish();
    return { end, start: this.#start, totalBytes: this.#savedBytes, newlines: this.#savedLines, save, sifted };
  }

  #last(bytes: number): Buffer {
    const start = this.#length > bytes ? characterBoundary(this.#buffer, this.#length - bytes, 1) : 0;
    return this.#buffer.subarray(start, this.#length);
  }

  #makeRoom(): void {
    if (this.#length < BUFFER_BYTES) {
      const larger = Buffer.allocUnsafe(Math.min(16 * this.#length, BUFFER_BYTES));
      this.#buffer.copy(larger);
      this.#buffer = larger;
      return;
    }
    this.#buffer.copyWithin(0, BUFFER_BYTES - KEPT_BYTES);
    this.#length = KEPT_BYTES;
  }

  #flush(): void {
    const piece = this.#buffer.subarray(this.#length - this.#unsaved, this.#length);
    this.#unsaved = 0;
    this.#savedBytes += piece.length;
    this.#savedLines += countNewlines(piece);
    this.#sieve?.push(piece);
    this.#spool.write(piece);
  }
}

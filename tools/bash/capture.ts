import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../events/errors.ts";
import {
  characterBoundary,
  countLines,
  countNewlines,
  formatSize,
  MAX_BYTES,
  type Truncation,
  truncateTail,
} from "../truncate.ts";
import { OutputDecoder, outputText } from "./output-text.ts";

/** Scripts get this much of the end, where a model gets 50 KB. */
const KEPT_BYTES = 1024 * 1024;
const BUFFER_BYTES = 4 * KEPT_BYTES;
/** A command that prints for ever must not fill the disk. */
const MAX_SAVED_BYTES = 2 * 1024 ** 3;

export interface Captured {
  tail: Truncation;
  /** Up to the last megabyte. */
  longTail: string;
  isLongTailCut: boolean;
  fullOutputPath?: string;
  fullOutputError?: string;
}

/** Holds the end of a command's output in memory, and moves the rest to a private file. */
export class Capture {
  #buffer = Buffer.allocUnsafe(2048);
  #length = 0;
  #movedBytes = 0;
  #movedLines = 0;
  #file: { path: string; fd: number } | undefined;
  #saveError: string | undefined;

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  push(data: Buffer): void {
    for (let at = 0; at < data.length; ) {
      if (this.#length === this.#buffer.length) this.#makeRoom();
      const copied = data.copy(this.#buffer, this.#length, at);
      this.#length += copied;
      at += copied;
    }
  }

  /** The tail so far, while more may come. */
  peek(): string {
    return truncateTail(new OutputDecoder().write(this.#last(2 * MAX_BYTES))).content;
  }

  finish(): Captured {
    const kept = this.#last(KEPT_BYTES);
    const longTail = outputText(kept.toString());
    const isLongTailCut = kept.length < this.#length;
    const tail = truncateTail(longTail);
    if (!tail.truncated && !isLongTailCut) return { tail, longTail, isLongTailCut };
    const held = this.#buffer.subarray(0, this.#length);
    this.#save(held);
    if (this.#file) closeSync(this.#file.fd);
    const totals = {
      totalBytes: this.#movedBytes + held.length,
      totalLines: Math.max(tail.totalLines, this.#movedLines + countLines(held)),
    };
    return {
      tail: { ...tail, ...totals, truncated: true, truncatedBy: tail.truncatedBy ?? "bytes" },
      longTail,
      isLongTailCut,
      ...(this.#file ? { fullOutputPath: this.#file.path } : { fullOutputError: this.#saveError }),
    };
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
    const moved = this.#buffer.subarray(0, BUFFER_BYTES - KEPT_BYTES);
    this.#save(moved);
    this.#movedBytes += moved.length;
    this.#movedLines += countNewlines(moved);
    this.#buffer.copyWithin(0, moved.length);
    this.#length = KEPT_BYTES;
  }

  #save(bytes: Buffer): void {
    if (this.#saveError) return;
    try {
      if (this.#movedBytes > MAX_SAVED_BYTES) throw new Error(`it is larger than ${formatSize(MAX_SAVED_BYTES)}`);
      const path = join(tmpdir(), `reprise-output-${Math.random().toString(36).slice(2)}.log`);
      this.#file ??= { path, fd: openSync(path, "wx", 0o600) };
      writeFileSync(this.#file.fd, bytes);
    } catch (error) {
      this.#saveError = messageOf(error);
      if (!this.#file) return;
      closeSync(this.#file.fd);
      rmSync(this.#file.path, { force: true });
      this.#file = undefined;
    }
  }
}

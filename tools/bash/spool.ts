import { closeSync, constants, openSync, rmSync } from "node:fs";
import { messageOf } from "../../events/common/errors.ts";
import { temporaryPath } from "../files/temporary.ts";
import { writeAt } from "../files/write-at.ts";
import { formatSize } from "../truncate.ts";

/** A command that prints for ever must not fill the disk. */
const MAX_BYTES = 2 * 1024 ** 3;
const BLOCK_BYTES = 1024 * 1024;
/** What a good disk takes for a block. It is not tried before the page cache is slower than this. */
const DISK_MS = 1;

export interface Saved {
  fullOutputPath?: string;
  fullOutputError?: string;
}

/** One way into the file, and how long its latest blocks took. */
interface Way {
  fd?: number;
  blockMs: number;
}

/**
 * A private file for a long output. Each block goes through the page cache or straight to the disk, whichever has been
 * faster. Where memory is short, or a virtual machine must fetch each page from its host, that is the disk.
 */
export class Spool {
  readonly #now: () => number;
  readonly #cached: Way = { blockMs: 0 };
  readonly #direct: Way = { blockMs: constants.O_DIRECT ? DISK_MS : Infinity };
  #way = this.#cached;
  #spentMs = 0;
  /** Where a block for the disk is gathered. */
  #block?: Buffer;
  #path = "";
  #length = 0;
  #error?: string;

  constructor(now: () => number = () => performance.now()) {
    this.#now = now;
  }

  write(bytes: Buffer): void {
    this.#attempt(() => {
      if (this.#length + bytes.length > MAX_BYTES) throw new Error(`it is larger than ${formatSize(MAX_BYTES)}`);
      for (let at = 0; at < bytes.length; ) {
        const piece = bytes.subarray(at, at + BLOCK_BYTES - (this.#length % BLOCK_BYTES));
        this.#add(piece);
        at += piece.length;
      }
    });
  }

  close(): Saved {
    this.#attempt(() => {
      if (this.#way === this.#direct) this.#cacheGathered(this.#length % BLOCK_BYTES);
    });
    this.#release();
    return this.#error ? { fullOutputError: this.#error } : { fullOutputPath: this.#path };
  }

  #attempt(work: () => void): void {
    if (this.#error) return;
    try {
      this.#path ||= temporaryPath("output", ".log");
      this.#cached.fd ??= openSync(this.#path, "wx", 0o600);
      work();
    } catch (error) {
      this.#error = messageOf(error);
      if (this.#cached.fd !== undefined) rmSync(this.#path, { force: true });
      this.#release();
    }
  }

  #release(): void {
    for (const way of [this.#cached, this.#direct]) {
      if (way.fd !== undefined) closeSync(way.fd);
      way.fd = undefined;
    }
  }

  /** The piece lies within one block. */
  #add(piece: Buffer): void {
    const [way, startedAt] = [this.#way, this.#now()];
    if (way === this.#direct) this.#block?.set(piece, this.#length % BLOCK_BYTES);
    else writeAt(way.fd as number, piece, this.#length);
    this.#length += piece.length;
    const isWhole = this.#length % BLOCK_BYTES === 0;
    if (isWhole && way === this.#direct && !this.#writeDirect()) this.#cacheGathered(BLOCK_BYTES);
    this.#spentMs += this.#now() - startedAt;
    if (!isWhole) return;
    way.blockMs = (7 * way.blockMs + this.#spentMs) / 8;
    this.#spentMs = 0;
    this.#way = this.#direct.blockMs < this.#cached.blockMs && this.#openDirect() ? this.#direct : this.#cached;
  }

  #openDirect(): boolean {
    return this.#orNeverDirect(() => {
      // A direct write must start on a page of memory, as WebAssembly's memory does and a Buffer's does not.
      this.#block ??= Buffer.from(new WebAssembly.Memory({ initial: BLOCK_BYTES >> 16 }).buffer);
      this.#direct.fd ??= openSync(this.#path, constants.O_WRONLY | constants.O_DIRECT | constants.O_NOFOLLOW);
    });
  }

  #writeDirect(): boolean {
    return this.#orNeverDirect(() =>
      writeAt(this.#direct.fd as number, this.#block as Buffer, this.#length - BLOCK_BYTES),
    );
  }

  #cacheGathered(bytes: number): void {
    writeAt(this.#cached.fd as number, (this.#block as Buffer).subarray(0, bytes), this.#length - bytes);
  }

  /** Says whether it worked. Some file systems take nothing past their cache. */
  #orNeverDirect(work: () => void): boolean {
    try {
      work();
      return true;
    } catch {
      this.#direct.blockMs = Infinity;
      return false;
    }
  }
}

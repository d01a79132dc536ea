import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { ripgrepPath } from "../files/ripgrep-path.ts";
import { temporaryPath } from "../files/temporary.ts";
import { Failures, PATIENCE_MS, SIFTING_ARGS, type Sifted } from "../output/sift.ts";
import { takePipe } from "./pipes.ts";

/** ripgrep holds a line whole, and a command may never end one. */
const LONGEST_LINE_BYTES = 64 * 1024 * 1024;
const NEWLINE = 10;

const readBuffer = Buffer.allocUnsafeSlow(64 * 1024);

function namelessFile(): number {
  const path = temporaryPath("output");
  const fd = openSync(path, "wx+", 0o600);
  rmSync(path);
  return fd;
}

/**
 * ripgrep, fed a huge output as it comes, so that nothing is read back from the disk. Feeding blocks, which holds the
 * command to the pace of the search. So ripgrep writes what it finds to a file, where it never waits for us in turn.
 */
export class Sieve {
  readonly #failures = new Failures();
  readonly #decoder = new StringDecoder();
  readonly #child: ChildProcess;
  readonly #exitCode: Promise<number | null>;
  readonly #input: number;
  readonly #found: number;
  #readUntil = 0;
  #unended = "";
  #lineBytes = 0;
  #spentMs = 0;
  #isGivenUp = false;

  private constructor(readFd: number, writeFd: number, found: number) {
    [this.#input, this.#found] = [writeFd, found];
    this.#child = spawn(ripgrepPath() ?? "rg", ["--no-config", ...SIFTING_ARGS, "-"], {
      stdio: [readFd, found, "ignore"],
      detached: true,
    });
    this.#child.unref();
    this.#exitCode = new Promise((resolve) => this.#child.on("exit", resolve).on("error", () => resolve(null)));
  }

  /** Nothing where there are no real pipes, or no room for a file. */
  static open(): Sieve | undefined {
    const pipe = takePipe();
    if (!pipe) return undefined;
    let found: number | undefined;
    try {
      found = namelessFile();
      return new Sieve(pipe.readFd, pipe.writeFd, found);
    } catch {
      for (const fd of [pipe.writeFd, found]) if (fd !== undefined) closeSync(fd);
      return undefined;
    } finally {
      closeSync(pipe.readFd);
    }
  }

  push(bytes: Buffer): void {
    const lastBreak = bytes.lastIndexOf(NEWLINE);
    this.#lineBytes = lastBreak < 0 ? this.#lineBytes + bytes.length : bytes.length - lastBreak;
    if (this.#lineBytes > LONGEST_LINE_BYTES) this.#giveUp();
    try {
      if (!this.#isGivenUp) writeFileSync(this.#input, bytes);
    } catch {
      this.#giveUp();
    }
    this.#collect();
  }

  async finish(): Promise<Sifted> {
    closeSync(this.#input);
    this.#child.ref();
    const exitCode = await this.#exitCode;
    this.#collect();
    closeSync(this.#found);
    return { lines: this.#failures.lines, isWhole: !this.#isGivenUp && (exitCode === 0 || exitCode === 1) };
  }

  #collect(): void {
    while (!this.#isGivenUp) {
      const length = readSync(this.#found, readBuffer, 0, readBuffer.length, this.#readUntil);
      if (!length) return;
      const startedAt = performance.now();
      this.#readUntil += length;
      const records = (this.#unended + this.#decoder.write(readBuffer.subarray(0, length))).split("\n");
      this.#unended = records.pop() ?? "";
      const wantsMore = records.every(this.#failures.take);
      this.#spentMs += performance.now() - startedAt;
      if (!wantsMore || this.#spentMs > PATIENCE_MS) this.#giveUp();
    }
  }

  #giveUp(): void {
    // Told to kill a child that never started, Node signals whatever its empty pid field holds.
    if (!this.#isGivenUp && this.#child.pid) this.#child.kill();
    this.#isGivenUp = true;
  }
}

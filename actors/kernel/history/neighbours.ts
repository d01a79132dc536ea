import { appendFileSync, readFileSync, truncateSync } from "node:fs";
import { join, resolve } from "node:path";
import type { FileChange } from "../../../events/entries.ts";
import { statOf } from "../../../tools/files/local.ts";
import { keyOf } from "./versions.ts";

type Write = Pick<FileChange, "path" | "after">;

const LONGEST_BOARD_BYTES = 256 * 1024;

/** Sessions tell each other what their file tools write, so that none takes it for the work of its own command. */
export class Neighbours {
  readonly #board: string;
  readonly #cwd: string;
  readonly #name = Math.random().toString(36).slice(2);
  readonly #heard = new Set<string>();
  #readUntil?: number;

  constructor(agentDir: string, cwd: string) {
    this.#board = join(agentDir, "writes.cache");
    this.#cwd = cwd;
  }

  announce(write: Write): void {
    try {
      if (this.#size() > LONGEST_BOARD_BYTES) truncateSync(this.#board);
      appendFileSync(this.#board, `${this.#name} ${this.#markOf(write)}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not stop the write.
    }
  }

  /** Catches up, and gives the test of whether another session made a change. Each announcement answers once. */
  listen(): (change: Write) => boolean {
    const size = this.#size();
    const from = this.#readUntil ?? size;
    this.#readUntil = size;
    if (size && size !== from)
      for (const line of readFileSync(this.#board, "latin1")
        .slice(size < from ? 0 : from, size)
        .split("\n")) {
        const [name, mark] = line.split(" ");
        if (mark && name !== this.#name) this.#heard.add(mark);
      }
    return (change): boolean => this.#heard.size > 0 && this.#heard.delete(this.#markOf(change));
  }

  #size(): number {
    return statOf(this.#board)?.size ?? 0;
  }

  #markOf({ path, after }: Write): string {
    return keyOf(Buffer.from(`${after} ${resolve(this.#cwd, path)}`));
  }
}

import { isUtf8 } from "node:buffer";
import { lstatSync, readdirSync } from "node:fs";

function changedAt(path: Buffer): number | undefined {
  try {
    return lstatSync(path).ctimeMs;
  } catch {
    return undefined;
  }
}

/** The files whose names are not UTF-8. A log cannot name them, so their changes are noticed and no more. */
export class Misnamed {
  /** By the bytes of their paths, as Latin-1. */
  readonly #times = new Map<string, number | undefined>();
  readonly #folders = new Set<string>();

  /** Notes a folder that may hold some. Its path ends in a slash. */
  suspect(folder: string): void {
    this.#folders.add(folder);
  }

  /** Those that have come, changed or gone since this was last asked. */
  changed(): string[] {
    for (const folder of this.#folders) this.#list(folder);
    this.#folders.clear();
    return [...this.#times].flatMap(([key, before]) => {
      const path = Buffer.from(key, "latin1");
      const now = changedAt(path);
      if (now === undefined) this.#times.delete(key);
      else this.#times.set(key, now);
      return now === before ? [] : path.toString();
    });
  }

  #list(folder: string): void {
    try {
      for (const name of readdirSync(folder, "buffer")) {
        const key = Buffer.concat([Buffer.from(folder), name]).toString("latin1");
        if (!isUtf8(name) && !this.#times.has(key)) this.#times.set(key, undefined);
      }
    } catch {
      // The folder has gone since.
    }
  }
}

import { closeSync, openSync, readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { readWhole, regularFile } from "../files/regular.ts";
import type { ReadOperations } from "./tool.ts";

const CHUNK_BYTES = 256 * 1024;
// Reads are synchronous, as a trip through the thread pool costs more than a small file does. So one buffer serves all.
const scratch = Buffer.allocUnsafeSlow(CHUNK_BYTES);

export const localRead: ReadOperations = {
  readFile: readWhole,
  access: async (path) => regularFile(path),
  async *createReadStream(path: string): AsyncGenerator<Uint8Array> {
    const fd = openSync(path, "r");
    try {
      for (let length = readSync(fd, scratch); length > 0; length = readSync(fd, scratch)) {
        yield Buffer.from(scratch.subarray(0, length));
        if (length === CHUNK_BYTES) await setImmediate();
      }
    } finally {
      closeSync(fd);
    }
  },
};

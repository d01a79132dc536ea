import { readFileSync, type Stats, statSync } from "node:fs";
import { formatSize } from "../truncate.ts";

const MAX_CHANGED_BYTES = 256 * 1024 * 1024;

/** Refuses what is not a file before it is opened, since a device or a pipe may never end. */
export function regularFile(path: string): Stats {
  const stats = statSync(path);
  if (stats.isFile()) return stats;
  const kind = stats.isDirectory() ? "directory" : stats.isFIFO() ? "pipe" : stats.isSocket() ? "socket" : "device";
  throw new Error(`it is a ${kind}, not a file`);
}

/** All the bytes of a file that must be held whole. */
export async function readWhole(path: string): Promise<Buffer> {
  if (regularFile(path).size > MAX_CHANGED_BYTES)
    throw new Error(`it is larger than ${formatSize(MAX_CHANGED_BYTES)}. Use bash`);
  return readFileSync(path);
}

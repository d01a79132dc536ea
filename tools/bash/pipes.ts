import { execFileSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Pipe {
  readFd: number;
  writeFd: number;
}

/** Each batch costs a process. */
const BATCH = 16;
const spare: Pipe[] = [];

function makePipes(parent: string): void {
  const directory = mkdtempSync(join(parent, "reprise-pipes-"));
  try {
    const paths = Array.from({ length: BATCH }, (_, index) => join(directory, String(index)));
    execFileSync("mkfifo", paths, { stdio: "ignore" });
    for (const path of paths) {
      const readFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      try {
        spare.push({ readFd, writeFd: openSync(path, constants.O_WRONLY) });
      } catch (error) {
        closeSync(readFd);
        throw error;
      }
    }
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/**
 * A real pipe, or nothing if none can be made. Node offers a child only sockets, on which `>/dev/stderr` fails on
 * Linux, so these are named pipes whose names are removed at once. macOS needs none, and never reports their end.
 */
export function takePipe(): Pipe | undefined {
  if (spare.length > 0 || process.platform !== "linux") return spare.pop();
  // On a disk, the names would add to what the log's next sync has to write.
  for (const parent of ["/dev/shm", tmpdir(), "/tmp"]) {
    try {
      makePipes(parent);
    } catch {
      // The next directory may be writable.
    }
    if (spare.length > 0) break;
  }
  return spare.pop();
}

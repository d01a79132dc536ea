import fs from "node:fs";

/** Writes all of the bytes at a place in a file, which one call of the system's may not. */
export function writeAt(fd: number, bytes: Uint8Array, position: number): void {
  for (let done = 0; done < bytes.length; ) done += fs.writeSync(fd, bytes, done, bytes.length - done, position + done);
}

import fs from "node:fs";

/** All of the file system that a journal uses, so that the simulator can put it on a disk that fails on cue. */
export type Disk = Pick<
  typeof fs,
  | "closeSync"
  | "fchmodSync"
  | "fdatasyncSync"
  | "fstatSync"
  | "fsyncSync"
  | "ftruncateSync"
  | "mkdirSync"
  | "openSync"
  | "readFileSync"
  | "readSync"
  | "realpathSync"
  | "renameSync"
  | "rmSync"
  | "statSync"
  | "writeFileSync"
  | "writeSync"
>;

export const realDisk: Disk = fs;

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

/** A file that is open for reading. */
export interface OpenFile {
  disk: Disk;
  fd: number;
}

export function readRange({ disk, fd }: OpenFile, from: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, disk.readSync(fd, bytes, 0, length, from));
}

export function writeAll({ disk, fd }: OpenFile, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length; ) done += disk.writeSync(fd, bytes, done, bytes.length - done);
}

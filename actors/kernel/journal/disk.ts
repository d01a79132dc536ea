import fs from "node:fs";
import { crc32 } from "node:zlib";

/** All of the file system that a journal uses, so that the simulator can put it on a disk that fails on cue. */
export type Disk = Pick<
  typeof fs,
  | "closeSync"
  | "fchmodSync"
  | "fdatasync"
  | "fsync"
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
  | "utimesSync"
  | "writeFileSync"
  | "writeSync"
>;

export const realDisk: Disk = fs;

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;
const PIECE_BYTES = 1 << 18;

/** A file that is open for reading. */
export interface OpenFile {
  disk: Disk;
  fd: number;
}

export function readRange({ disk, fd }: OpenFile, from: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, disk.readSync(fd, bytes, 0, length, from));
}

/** A long stretch in pieces. Each overwrites the last, since fresh memory costs more than the reading. */
export function* piecesOf({ disk, fd }: OpenFile, from: number, to: number): Generator<[Buffer, offset: number]> {
  const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(PIECE_BYTES, to - from)));
  for (let offset = from; offset < to; offset += PIECE_BYTES)
    yield [bytes.subarray(0, disk.readSync(fd, bytes, 0, Math.min(PIECE_BYTES, to - offset), offset)), offset];
}

export function writeAll({ disk, fd }: OpenFile, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length; ) done += disk.writeSync(fd, bytes, done, bytes.length - done);
}

function labelOf(version: number, body: Buffer): string {
  return `${version} ${crc32(body)}\n`;
}

/** A sidecar is JSON under one line that holds its version and checksum. */
export function sidecarBytes(version: number, value: unknown): Buffer {
  const body = Buffer.from(JSON.stringify(value));
  return Buffer.concat([Buffer.from(labelOf(version, body)), body]);
}

/** Nothing, unless the bytes are whole and of this version. */
export function sidecarValue<Value>(version: number, bytes: Buffer): Value | undefined {
  const body = bytes.subarray(bytes.indexOf("\n") + 1);
  const isWhole = bytes.toString("latin1", 0, bytes.length - body.length) === labelOf(version, body);
  return isWhole ? JSON.parse(body.toString()) : undefined;
}

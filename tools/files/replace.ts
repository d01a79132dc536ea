// New bytes are first staged outside the project, where no watcher sees them and no kill strands them. The copy is
// renamed into place if that loses nothing. Otherwise the file is written in place, under the watchdog's eye.

import * as fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { finishIfKilled } from "../bash/watchdog.ts";
import { realPath } from "./paths.ts";
import { temporaryPath } from "./temporary.ts";
import { writeAt } from "./write-at.ts";

const SETGID = 0o2000;
const PIECE_BYTES = 1 << 16;

/** A private folder that holds the bytes as `new`, on the given device if possible. Nothing, if there is no room. */
function stage(bytes: Uint8Array, device: number): string | undefined {
  const parent = [tmpdir(), "/var/tmp"].find(
    (candidate) => fs.statSync(candidate, { throwIfNoEntry: false })?.dev === device,
  );
  const folder = temporaryPath("edit", "", parent);
  try {
    fs.mkdirSync(folder, 0o700);
  } catch {
    return undefined;
  }
  try {
    fs.writeFileSync(join(folder, "new"), bytes, { flush: true });
    return folder;
  } catch {
    fs.rmSync(folder, { recursive: true });
    return undefined;
  }
}

/** Only on Linux are access lists among the extended attributes, so only there can their absence be known. */
function hasNoAttributes(...paths: string[]): boolean {
  if (process.platform !== "linux") return false;
  const xattr: typeof import("@napi-rs/xattr") = createRequire(import.meta.url)("@napi-rs/xattr");
  return paths.every((path) => xattr.listAttributesSync(path).length === 0);
}

/** Makes the copy all that the file is, or that a new file would inherit from its folder. False if it cannot be. */
function disguise(copy: string, path: string, old: fs.Stats | undefined): boolean {
  if (old ? old.nlink > 1 : (fs.statSync(dirname(path)).mode | fs.statSync(dirname(copy)).mode) & SETGID) return false;
  if (!hasNoAttributes(copy, old ? path : dirname(path))) return false;
  if (old) {
    fs.chownSync(copy, old.uid, old.gid);
    fs.chmodSync(copy, old.mode & 0o7777);
  }
  return true;
}

/** False if the file may be written but not replaced: it is on another device, someone else's, or in a closed folder. */
function swapIn(copy: string, path: string, old: fs.Stats | undefined): boolean {
  try {
    if (!disguise(copy, path, old)) return false;
    fs.renameSync(copy, path);
    return true;
  } catch {
    return false;
  }
}

function holds(path: string, bytes: Uint8Array): boolean {
  const [fd, piece] = [fs.openSync(path, "r"), Buffer.allocUnsafe(PIECE_BYTES)];
  try {
    let at = 0;
    for (let length = fs.readSync(fd, piece); length > 0; at += length, length = fs.readSync(fd, piece))
      if (!piece.subarray(0, length).equals(bytes.subarray(at, at + length))) return false;
    return at === bytes.length;
  } finally {
    fs.closeSync(fd);
  }
}

function writeRange(fd: number, bytes: Uint8Array, start: number, end: number): void {
  writeAt(fd, bytes.subarray(start, end), start);
}

function overwrite(path: string, bytes: Uint8Array, isNew: boolean): void {
  const before = isNew ? Buffer.alloc(0) : fs.readFileSync(path);
  const fd = fs.openSync(path, isNew ? "wx" : "r+");
  try {
    // Growing comes first, so that a full disk shows before any old byte is touched.
    writeRange(fd, bytes, before.length, bytes.length);
    writeRange(fd, bytes, 0, Math.min(before.length, bytes.length));
    fs.ftruncateSync(fd, bytes.length);
    fs.fdatasyncSync(fd);
  } catch (error) {
    if (isNew) fs.rmSync(path);
    fs.ftruncateSync(fd, before.length);
    writeRange(fd, before, 0, before.length);
    throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/**
 * Gives a file new bytes, all or none, and keeps its links, owner, mode, access list and extended attributes.
 * With `expected`, it refuses a file that holds anything else by now; `null` stands for no file.
 */
export async function replaceFile(path: string, bytes: Uint8Array, expected?: Uint8Array | null): Promise<void> {
  const real = realPath(path);
  const folder = stage(bytes, fs.statSync(dirname(real)).dev);
  try {
    const old = fs.statSync(real, { throwIfNoEntry: false });
    if (old) fs.accessSync(real, fs.constants.W_OK);
    if (expected !== undefined && (old && expected ? !holds(real, expected) : old || expected))
      throw new Error("another program changed it at the same moment. Nothing was written; try again");
    if (folder && swapIn(join(folder, "new"), real, old)) return;
    if (folder) finishIfKilled(folder, real);
    overwrite(real, bytes, !old);
  } finally {
    if (folder) fs.rmSync(folder, { recursive: true });
  }
}

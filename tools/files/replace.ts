import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "../../events/common/errors.ts";
import { realPath } from "./paths.ts";

/** The file may be written but not replaced: its directory is closed, it is someone else's, or it is mounted. */
const IRREPLACEABLE = new Set<string | undefined>(["EACCES", "EPERM", "EBUSY", "EXDEV", "EROFS", "EINVAL"]);

/** Removes what a process that was killed while it replaced this file has left beside it. */
export function removeLeftovers(path: string): void {
  const folder = dirname(path);
  for (const name of fs.existsSync(folder) ? fs.readdirSync(folder) : []) {
    const pid = Number(/^\.reprise-(\d+)-[a-z\d]+\.tmp$/.exec(name)?.[1]);
    try {
      if (pid) process.kill(pid, 0);
    } catch (error) {
      if (codeOf(error) === "ESRCH") fs.rmSync(join(folder, name), { force: true });
    }
  }
}

function swapIn(path: string, bytes: Uint8Array, old: fs.Stats | undefined): void {
  const temporary = join(dirname(path), `.reprise-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);
  const fd = fs.openSync(temporary, "wx", old ? 0o600 : 0o666);
  try {
    try {
      fs.writeFileSync(fd, bytes);
      if (old) {
        fs.fchownSync(fd, old.uid, old.gid);
        fs.fchmodSync(fd, old.mode & 0o7777);
      }
      fs.fdatasyncSync(fd);
    } finally {
      fs.closeSync(fd);
    }
    fs.renameSync(temporary, path);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
}

function writeRange(fd: number, bytes: Uint8Array, start: number, end: number): void {
  for (let at = start; at < end; ) at += fs.writeSync(fd, bytes, at, end - at, at);
}

function overwrite(path: string, bytes: Uint8Array): void {
  const before = fs.readFileSync(path);
  const fd = fs.openSync(path, "r+");
  try {
    // Growing comes first, so that a full disk shows before any old byte is touched.
    writeRange(fd, bytes, before.length, bytes.length);
    writeRange(fd, bytes, 0, Math.min(before.length, bytes.length));
    fs.ftruncateSync(fd, bytes.length);
    fs.fdatasyncSync(fd);
  } catch (error) {
    fs.ftruncateSync(fd, before.length);
    writeRange(fd, before, 0, before.length);
    throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/** Gives a file new bytes, all or none, and keeps its links, owner and mode. */
export async function replaceFile(path: string, bytes: Uint8Array): Promise<void> {
  const real = realPath(path);
  const old = fs.statSync(real, { throwIfNoEntry: false });
  if (old) fs.accessSync(real, fs.constants.W_OK);
  if (old && old.nlink > 1) return overwrite(real, bytes);
  try {
    swapIn(real, bytes, old);
  } catch (error) {
    if (!old || !IRREPLACEABLE.has(codeOf(error))) throw error;
    overwrite(real, bytes);
  }
}

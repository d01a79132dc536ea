import { constants, lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { codeOf } from "../../events/common/errors.ts";

/** What tells, without reading a file, that it has not changed. */
export interface Stamp {
  mode: number;
  size: number;
  ino: number;
  mtimeMs: number;
  ctimeMs: number;
  /** Taken so soon after a change that another, in the same tick of the disk's clock, would leave it the same. */
  isRacy: boolean;
}

const FINE_TICK_MS = 25;
const COARSE_TICK_MS = 2000;

/** `earlier` is a time before the stats were taken. */
export function stampOf({ mode, size, ino, mtimeMs, ctimeMs }: Stats, earlier: number): Stamp {
  const tickMs = ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS;
  return { mode, size, ino, mtimeMs, ctimeMs, isRacy: ctimeMs > earlier - tickMs };
}

/** The same in a few characters, for a log. Nothing, if it is racy. */
export function shortStamp(stats: Stats, earlier: number): string | undefined {
  return stampOf(stats, earlier).isRacy ? undefined : `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
}

export function vouchesFor(old: Stamp | undefined, now: Omit<Stamp, "isRacy">): boolean {
  if (!old || old.isRacy) return false;
  const areTimesSame = old.ctimeMs === now.ctimeMs && old.mtimeMs === now.mtimeMs;
  return areTimesSame && old.size === now.size && old.ino === now.ino && old.mode === now.mode;
}

export const isLink = (mode: number): boolean => (mode & constants.S_IFMT) === constants.S_IFLNK;
export const isAbsence = (error: unknown): boolean => ["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "");

/** Undefined if nothing is there. It throws if that cannot be told. */
export function statsAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
}

// A file may have become a pipe or a link since it was stamped. Node takes a number here, whatever its types say.
const flag = (constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW) as unknown as string;

/** A file's bytes or a link's target, if it can be read. */
export function bytesAt(path: string, mode: number): Buffer | undefined {
  try {
    return isLink(mode) ? readlinkSync(path, "buffer") : readFileSync(path, { flag });
  } catch {
    return undefined;
  }
}

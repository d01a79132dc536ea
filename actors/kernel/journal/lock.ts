import { readFileSync, readlinkSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { codeOf, UserError } from "../../../events/common/errors.ts";
import { type Disk, PRIVATE_FILE } from "./disk.ts";

// Lock libraries wait seconds for a dead holder's lock to age. A session must reopen at once after a crash, so this
// lock names its process and asks the system whether that process still lives. Only a process that cannot be asked,
// on another machine or in another container, is judged by the age of its lock, which its holder keeps fresh.

/** A lock file that is still empty after this long was left by a process that died while writing it. */
const WRITING_MS = 1000;

const REFRESH_MS = 10_000;
/** While files may be changing, so that the time of a death tells the holder's changes from the user's later ones. */
export const REFRESH_AT_WORK_MS = 1000;
const STALE_MS = 30_000;

/** Where a process id has its meaning: one boot of one machine, and one PID namespace. A host's name can change. */
function here(): string {
  try {
    return `${readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim()} ${readlinkSync("/proc/self/ns/pid")}`;
  } catch {
    return "";
  }
}

function canBeAsked(holder: string): boolean {
  const [, , host, place] = holder.split("\n");
  return place ? place === here() : host === hostname();
}

/** Tells a process from a later one with the same id, and from a zombie. Empty where there is no /proc. */
function birthOf(pid: number): string {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? "dead" : (fields[19] ?? "");
  } catch {
    return "";
  }
}

function isHeld(holder: string, ageMs: number): boolean {
  const [pid, birth, host] = holder.split("\n");
  if (host === undefined) return ageMs < WRITING_MS;
  if (!canBeAsked(holder)) return ageMs < STALE_MS;
  if (!birth && ageMs > uptime() * 1000) return false;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === "EPERM" && !birth;
  }
  return birthOf(Number(pid)) === birth;
}

function holderOf(disk: Disk, lock: string): string | undefined {
  try {
    return disk.readFileSync(lock, "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

function liveHolderOf(disk: Disk, lock: string): { holder?: string; isLive: boolean } {
  const holder = holderOf(disk, lock);
  const ageMs = Date.now() - (disk.statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  return { holder, isLive: holder !== undefined && isHeld(holder, ageMs) };
}

function acquire(disk: Disk, lock: string, log: string, mine: string): void {
  try {
    disk.writeFileSync(lock, mine, { flag: "wx", mode: PRIVATE_FILE });
    return;
  } catch (error) {
    if (codeOf(error) !== "EEXIST") {
      disk.rmSync(lock, { force: true });
      throw error;
    }
  }
  const { holder, isLive } = liveHolderOf(disk, lock);
  if (holder !== undefined && isLive) {
    const [pid, , host = hostname()] = holder.split("\n");
    const where =
      !pid || canBeAsked(holder)
        ? ""
        : ` on ${host}, in another machine or container (if that has ended, try again in ${STALE_MS / 1000} s)`;
    throw new UserError(
      `${log} is in use by process ${pid || "unknown"}${where}. Close it there, or work on a copy with --fork.`,
    );
  }
  // Two processes may find the same dead holder. Only the one that gets the next lock may replace it.
  const next = `${lock}.next`;
  acquire(disk, next, log, mine);
  if (holder !== undefined && holderOf(disk, lock) === holder) disk.renameSync(next, lock);
  else {
    disk.rmSync(next);
    acquire(disk, lock, log, mine);
  }
}

export function refreshLock(disk: Disk, log: string): void {
  try {
    disk.utimesSync(`${log}.lock`, new Date(), new Date());
  } catch {
    // The log has no file yet, or its folder is gone.
  }
}

let thisProcess: string | undefined;

/** Makes this process the only writer of a log, and returns the way to let go. */
export function lockLog(disk: Disk, log: string): () => void {
  const lock = `${log}.lock`;
  thisProcess ??= [process.pid, birthOf(process.pid), hostname(), here()].join("\n");
  const mine = thisProcess;
  acquire(disk, lock, log, mine);
  const ifStillMine = (act: () => void): void => {
    try {
      if (holderOf(disk, lock) === mine) act();
    } catch {
      // A lock that cannot be reached is left to age.
    }
  };
  const refresh = setInterval(() => ifStillMine(() => refreshLock(disk, log)), REFRESH_MS).unref();
  return (): void => {
    clearInterval(refresh);
    ifStillMine(() => disk.rmSync(lock, { force: true }));
  };
}

/** The latest time at which the last writer of a log can have been at work. */
export function lastWorkOfHolder(disk: Disk, log: string, writtenAt: number): number {
  const stats = disk.statSync(`${log}.lock`, { throwIfNoEntry: false });
  return stats ? Math.max(stats.mtimeMs, writtenAt) + REFRESH_AT_WORK_MS : writtenAt;
}

/** Whether a live process has this log open for writing. */
export function isLogHeld(disk: Disk, log: string): boolean {
  return liveHolderOf(disk, `${log}.lock`).isLive;
}

import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../events/common/errors.ts";
import { lockLog, realDisk } from "../kernel/index.ts";

// Each process that works in a folder holds a lock named for both. One that can be taken was left by a crash.

const locksIn = (agentDir: string): string => join(agentDir, "live");
const prefixOf = (cwd: string): string => `${hash("sha1", cwd)}-`;

/** Whether another reprise is working in a folder now. */
export function isFolderInUse(agentDir: string, cwd: string): boolean {
  const [folder, prefix] = [locksIn(agentDir), prefixOf(cwd)];
  return (existsSync(folder) ? readdirSync(folder) : []).some((name) => {
    if (!name.startsWith(prefix) || !name.endsWith(".lock") || name === `${prefix}${process.pid}.lock`) return false;
    try {
      lockLog(realDisk, join(folder, name.slice(0, -".lock".length)))();
      return false;
    } catch (error) {
      return error instanceof UserError;
    }
  });
}

/** Tells other processes that this one works in a folder, until the returned function is called. */
export function occupyFolder(agentDir: string, cwd: string): () => void {
  try {
    mkdirSync(locksIn(agentDir), { recursive: true, mode: 0o700 });
    return lockLog(realDisk, join(locksIn(agentDir), `${prefixOf(cwd)}${process.pid}`));
  } catch {
    // A courtesy to others is no reason not to start.
    return (): void => {};
  }
}

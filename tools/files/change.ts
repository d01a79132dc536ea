import { existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf } from "../../events/common/errors.ts";
import { isInside } from "./paths.ts";
import { readWhole } from "./regular.ts";
import { replaceFile } from "./replace.ts";

/** A file's bytes, or nothing if it does not exist. */
export function bytesIfPresent(path: string, read: typeof readWhole = readWhole): Promise<Buffer | undefined> {
  return read(path).catch((error) => {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  });
}

/** Making a file's folders must not bring back a project that has been moved away. */
export function refuseMovedProject(cwd: string, path: string): void {
  if (isInside(cwd, path) && !existsSync(cwd))
    throw new Error(
      `the working directory ${cwd} no longer exists. If it was moved, reprise must be started again there`,
    );
}

/** Takes a file on this machine from `before` to `after`. Either is missing where there is no file. */
export async function changeLocally(
  path: string,
  before: Buffer | undefined,
  after: Buffer | undefined,
): Promise<void> {
  if (!after) return rmSync(path);
  if (!before) mkdirSync(dirname(path), { recursive: true });
  await replaceFile(path, after, before ?? null);
}

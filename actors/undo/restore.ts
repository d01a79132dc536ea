import { mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Entry } from "../../events/entries.ts";
import { messageOf } from "../../events/errors.ts";
import type { FilesRestored } from "../../events/events.ts";
import { type FileMove, fileMoves } from "../../projections/file-changes.ts";
import { withFileQueue } from "../../tools/files/queue.ts";
import { replaceFile } from "../../tools/files/replace.ts";
import { type BlobStore, keyOf } from "./blobs.ts";

export function bytesAt(path: string): Uint8Array | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new Error("it is no longer a file");
  return stats && readFileSync(path);
}

/** Says whether the file had to change. What it replaces is kept first, so that the move can be reversed. */
async function restore({ path, expected, wanted, hasGap }: FileMove, blobs: BlobStore): Promise<boolean> {
  const present = bytesAt(path);
  const state = present ? keyOf(present) : null;
  if (state === wanted) return false;
  if (!expected.includes(state)) throw new Error("it has been changed since");
  if (hasGap) throw new Error("something else changed it between the agent's edits");
  const bytes = wanted === null ? undefined : blobs.get(wanted);
  if (wanted !== null && !bytes) throw new Error("no copy of that version was kept");
  if (present) blobs.put(present);
  if (!bytes) rmSync(path);
  else {
    mkdirSync(dirname(path), { recursive: true });
    await replaceFile(path, bytes);
  }
  return true;
}

/** Takes back the writes of `left` and makes those of `entered`. Doing it twice, after a crash, does no harm. */
export async function restoreFiles(
  left: readonly Entry[],
  entered: readonly Entry[],
  blobs: BlobStore,
): Promise<FilesRestored> {
  const outcome: FilesRestored = { restored: [], skipped: [] };
  for (const move of fileMoves(left, entered)) {
    try {
      if (await withFileQueue(move.path, () => restore(move, blobs))) outcome.restored.push(move.path);
    } catch (error) {
      outcome.skipped.push({ path: move.path, reason: messageOf(error) });
    }
  }
  return outcome;
}

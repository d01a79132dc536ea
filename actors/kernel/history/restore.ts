import { messageOf } from "../../../events/common/errors.ts";
import type { Entry } from "../../../events/entries.ts";
import type { FilesRestored } from "../../../events/events.ts";
import { type FileMove, fileMoves } from "../../../projections/file-changes.ts";
import { type BlobStore, keyOf } from "./blobs.ts";
import type { Files } from "./files.ts";

/** Says whether the file had to change. What it replaces is kept first, so that the move can be reversed. */
async function restore({ path, expected, wanted, hasGap }: FileMove, blobs: BlobStore, files: Files): Promise<boolean> {
  const present = files.read(path);
  const state = present ? keyOf(present) : null;
  if (state === wanted) return false;
  if (!expected.includes(state)) throw new Error("it has been changed since");
  if (hasGap) throw new Error("something else changed it between the agent's edits");
  const bytes = wanted === null ? undefined : blobs.get(wanted);
  if (wanted !== null && !bytes) throw new Error("no copy of that version was kept");
  if (present) blobs.put(present);
  await files.write(path, bytes);
  return true;
}

/** Takes back the writes of `left` and makes those of `entered`. Doing it twice, after a crash, does no harm. */
export async function restoreFiles(
  left: readonly Entry[],
  entered: readonly Entry[],
  blobs: BlobStore,
  files: Files,
): Promise<FilesRestored> {
  const outcome: FilesRestored = { restored: [], skipped: [] };
  for (const move of fileMoves(left, entered)) {
    try {
      if (await restore(move, blobs, files)) outcome.restored.push(move.path);
    } catch (error) {
      outcome.skipped.push({ path: move.path, reason: messageOf(error) });
    }
  }
  return outcome;
}

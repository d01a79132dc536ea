import { messageOf } from "../../../events/common/errors.ts";
import { type FileChange, UNKEPT } from "../../../events/entries.ts";
import type { FilesRestored } from "../../../events/events.ts";
import { isSameContent, isSameVersion, type Restoration } from "../../../projections/file-changes.ts";
import type { FileContent, Files } from "./files.ts";
import { keyOf, type Versions } from "./versions.ts";

export interface Stores {
  versions: Versions;
  files: Files;
}

interface Replacement {
  change: FileChange;
  present?: FileContent;
  content?: FileContent;
}

/** What it takes to restore a file: nothing, a replacement, or an error that says why it must stay. */
function replacementFor(
  { path, expected, wanted, otherwise, hasGap, ignored }: Restoration,
  { versions, files }: Stores,
): Replacement | undefined {
  const noCopy = new Error("no copy of that version was kept");
  if (wanted.key?.startsWith(UNKEPT)) throw noCopy;
  if (expected[0]?.key?.startsWith(UNKEPT)) throw new Error("no copy of what it holds now could be kept");
  const present = files.read(path);
  const now = { key: present ? keyOf(present.bytes) : null, mode: present?.mode };
  if (isSameVersion(now, wanted)) return undefined;
  const left = expected.find(({ key }) => isSameContent(key, now.key));
  if (!left) throw new Error("it has been changed since");
  if (hasGap) throw new Error("something else changed it between the agent's changes");
  const bytes = wanted.key === null ? undefined : (versions.get(wanted.key) ?? versions.get(otherwise?.key ?? ""));
  if (wanted.key !== null && !bytes) throw noCopy;
  // A mode that somebody has set since is theirs, and stays.
  const mode = bytes && ((isSameVersion(left, now) ? wanted.mode : undefined) ?? now.mode);
  const change = {
    path,
    before: now.key,
    after: bytes ? keyOf(bytes) : null,
    modeBefore: now.mode,
    modeAfter: mode,
    ignored,
  };
  return {
    change,
    present,
    content: bytes && { bytes, mode, isLinked: wanted.isLinked || wanted.mode === undefined || undefined },
  };
}

/**
 * Restores files, and keeps what it replaces, so that it can be reversed. Doing it twice, after a crash, does no harm.
 * With `isDry`, it only says what it would do.
 */
export async function restoreFiles(
  restorations: readonly Restoration[],
  stores: Stores,
  { isDry = false, signal, onProgress }: { isDry?: boolean; signal?: AbortSignal; onProgress?: () => void } = {},
): Promise<Required<FilesRestored>> {
  const outcome: Required<FilesRestored> = { restored: [], skipped: [], changes: [] };
  // Deletions come first, since a file may stand where a folder is wanted.
  for (const restoration of restorations.toSorted(
    (a, b) => Number(a.wanted.key !== null) - Number(b.wanted.key !== null),
  )) {
    signal?.throwIfAborted();
    const { path, ignored } = restoration;
    try {
      const replacement = replacementFor(restoration, stores);
      if (!replacement) continue;
      const { change, present, content } = replacement;
      if (!isDry) {
        if (present) stores.versions.put(present.bytes);
        await stores.versions.sync();
        await stores.files.write(path, content, present, signal);
        change.modeAfter = stores.files.statsOf(path)?.mode;
      }
      outcome.restored.push(path);
      outcome.changes.push(change);
    } catch (error) {
      outcome.skipped.push({ path, reason: messageOf(error), ignored });
    }
    onProgress?.();
  }
  return outcome;
}

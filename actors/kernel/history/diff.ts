import { relative, resolve } from "node:path";
import type { Entry } from "../../../events/entries.ts";
import { changesOf, fileHistories } from "../../../projections/file-changes.ts";
import { hunksOf, unifiedDiff } from "../../../tools/edit/diff.ts";
import type { Files } from "./files.ts";
import { keyOf, type Versions } from "./versions.ts";

export interface FileDiff {
  /** Relative to the working directory. */
  path: string;
  status: "created" | "changed" | "deleted";
  /** Something besides `write` and `edit` has changed the file too, and the diff includes that. */
  alsoChangedElsewhere: boolean;
  /** A unified diff, or a sentence that says why there is none. */
  patch: string;
}

/** Each file that these entries wrote, from before the first write to what is on disk now. */
export function diffFiles(
  entries: readonly Entry[],
  { versions, files, cwd }: { versions: Versions; files: Files; cwd: string },
): FileDiff[] {
  const text = (bytes: Uint8Array | undefined): string => new TextDecoder().decode(bytes);
  return [...fileHistories(entries.flatMap(changesOf))].flatMap(
    ([
      file,
      {
        first: { key: first },
        last: { key: last },
        hasGap,
      },
    ]): FileDiff[] => {
      const now = files.read(file)?.bytes;
      const state = now ? keyOf(now) : null;
      if (state === first) return [];
      const path = relative(cwd, resolve(cwd, file));
      const old = first === null ? undefined : versions.get(first);
      const patch =
        first !== null && !old
          ? "No copy of the old version was kept."
          : unifiedDiff(path, hunksOf(text(old), text(now)));
      const status = first === null ? "created" : now ? "changed" : "deleted";
      return [{ path, status, alsoChangedElsewhere: hasGap || state !== last, patch }];
    },
  );
}

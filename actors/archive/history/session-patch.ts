import { join } from "node:path";
import type { FileChange } from "../../../events/entries.ts";
import { netChanges } from "../../../projections/history/steps.ts";
import { bytesAt, statsAt } from "../../../tools/survey/stamp.ts";
import { keyOf } from "../../kernel/index.ts";
import { isInProject } from "./checkout.ts";
import { filePatch, gitPatch } from "./patch.ts";
import type { History } from "./read.ts";

export interface Patch {
  /** One for each file. */
  pieces: Buffer[];
  /** The files that somebody else changed between two of the changes. */
  mixed: string[];
  /** These two are left out: files of which a version was not kept, and files outside the project. */
  unkept: string[];
  outside: string[];
}

/** Format 1 kept only the version before a change. The one after may still be in the project. */
function onDisk(cwd: string, path: string, key: string): Buffer | undefined {
  const file = join(cwd, path);
  const bytes = statsAt(file)?.isFile() ? bytesAt(file, 0) : undefined;
  return bytes && keyOf(bytes) === key ? bytes : undefined;
}

/** Ignored files are left out. Paths start at the top of the repository, as `git apply` expects. */
export function patchOf({ cwd, versions, origins }: History, changes: readonly FileChange[]): Patch {
  const patch: Patch = { pieces: [], mixed: [], unkept: [], outside: [] };
  const prefix = origins.at(-1)?.origin.prefix ?? "";
  for (const change of netChanges(changes).filter(({ ignored }) => !ignored)) {
    const { path, hasGap } = change;
    const found = isInProject(path) && filePatch(change, (key) => versions.get(key) ?? onDisk(cwd, path, key));
    const piece = found && gitPatch(found, prefix);
    if (!piece) patch[isInProject(path) ? "unkept" : "outside"].push(path);
    else if (piece.length) patch.pieces.push(piece);
    if (piece && hasGap) patch.mixed.push(path);
  }
  return patch;
}

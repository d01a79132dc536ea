import type { FileChange } from "../../../events/entries.ts";
import type { NetChange } from "../../../projections/history/steps.ts";
import { unifiedDiff } from "../../../tools/edit/diff.ts";
import { decodeText } from "../../../tools/files/encoding.ts";
import { isLink } from "../../../tools/survey/stamp.ts";
import { filePatch, type Hunk, type ReadVersion } from "./patch.ts";

/** A changed file, for people to read. */
export interface FileDiff {
  /** Relative to the working directory. */
  path: string;
  status: "created" | "changed" | "deleted";
  /** Somebody else has changed the file too, and the diff includes that. */
  alsoChangedElsewhere: boolean;
  /** A unified diff, or a sentence that says why there is none. */
  patch: string;
  /** In lines. */
  added: number;
  removed: number;
  /** What the diff does not show, such as a change of mode. */
  note?: string;
}

const count = (hunks: Hunk[], sign: string): number =>
  hunks.reduce((sum, { lines }) => sum + lines.filter((line) => line[0] === sign).length, 0);

function noteOn({ modeBefore, modeAfter }: FileChange): string | undefined {
  if (isLink(modeAfter ?? modeBefore ?? 0)) return "a link";
  if (!modeBefore || !modeAfter || modeBefore === modeAfter) return undefined;
  return isLink(modeBefore)
    ? "was a link"
    : `mode ${[modeBefore, modeAfter].map((mode) => (mode & 0o7777).toString(8)).join(" to ")}`;
}

export function fileDiff(change: NetChange, read: ReadVersion): FileDiff {
  const { path, before, after, hasGap, ignored } = change;
  const status = before === null ? "created" : after === null ? "deleted" : "changed";
  const diff = { path, status, alsoChangedElsewhere: hasGap, added: 0, removed: 0, note: noteOn(change) } as const;
  if (ignored) return { ...diff, patch: "Git ignores this file, so its text is not shown." };
  const found = filePatch(change, read);
  if (!found) return { ...diff, patch: "No copy of one of its versions was kept." };
  const { hunks } = found;
  if (!hunks) return { ...diff, patch: "This is not a text file." };
  if (!hunks.length) return { ...diff, patch: before === after ? "Its text is the same." : "The file is empty." };
  const inBytes = unifiedDiff(Buffer.from(path).toString("latin1"), hunks);
  const patch = decodeText(Buffer.from(inBytes, "latin1"));
  return { ...diff, patch, added: count(hunks, "+"), removed: count(hunks, "-") };
}

import { firstNames, oneLine, plural } from "../../events/common/wording.ts";
import type { Entry } from "../../events/entries.ts";
import { changesOf, unrecordedIn } from "../file-changes.ts";
import { netChanges } from "./steps.ts";

const MAX_NAMED = 5;

/** Whether a call of the model's changed files with this entry, or may have. */
export function isChangeOfRun(entry: Entry): boolean {
  const isCalls = entry.type === "message" || (entry.type === "files" && entry.by.startsWith("tool:"));
  return isCalls && Boolean(entry.changes?.length || entry.did?.unrecorded);
}

/** The line with which a run ends, on what it changed. */
export function closingLine(entries: readonly Entry[]): string | undefined {
  const changes = netChanges(entries.flatMap(changesOf)).filter(({ ignored }) => !ignored);
  const names = changes.map(
    ({ path, before, after }) => oneLine(path, 60) + (!before ? " (new)" : after ? "" : " (deleted)"),
  );
  const [gap] = unrecordedIn(entries);
  const sentences = [
    changes.length && `Changed ${plural(changes.length, "file")}: ${firstNames(names, MAX_NAMED)}.`,
    gap && `Undo may not cover all of this run: ${oneLine(gap)}.`,
  ];
  return sentences.filter(Boolean).join(" ") || undefined;
}

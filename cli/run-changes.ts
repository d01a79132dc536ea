// The line with which a run ends, on what it changed.
import { fileDiff } from "../actors/archive/index.ts";
import type { Session } from "../actors/sdk/index.ts";
import { oneLine, plural } from "../events/common/wording.ts";
import type { Entry } from "../events/entries.ts";
import { changesOf, unrecordedIn } from "../projections/file-changes.ts";
import { netChanges } from "../projections/history/steps.ts";

const MAX_NAMED = 3;
/** Counting the lines of more files would be felt. */
const MAX_COUNTED = 200;

export async function lineOnChanges(session: Session, entries: readonly Entry[]): Promise<string | undefined> {
  const changes = netChanges(entries.flatMap(changesOf)).filter(({ ignored }) => !ignored);
  const [gap] = unrecordedIn(entries);
  const caveat = gap ? [`Undo will not cover all of this run: ${oneLine(gap)}.`] : [];
  if (!changes.length) return caveat[0];
  const counted = changes.length > MAX_COUNTED ? [] : changes;
  const diffs = await Promise.all(counted.map((change) => fileDiff(change, (key) => session.versionOf(key))));
  const [added, removed] = diffs.reduce(([a, r], diff) => [a + diff.added, r + diff.removed], [0, 0]);
  const names = changes.slice(0, MAX_NAMED).map(({ path }) => oneLine(path, 60));
  const more = changes.length > MAX_NAMED ? ` and ${changes.length - MAX_NAMED} more` : "";
  const lines = added + removed ? ` (+${added} -${removed})` : "";
  return [`Changed ${plural(changes.length, "file")}${lines}: ${names.join(", ")}${more}.`, ...caveat].join(" ");
}

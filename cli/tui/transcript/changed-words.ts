import { diffWordsWithSpace } from "diff";

/** Two versions of a line with `mark` around the words that differ, or nothing if they have little in common. */
export function markChangedWords(
  before: string,
  after: string,
  mark: (words: string) => string,
): [string, string] | undefined {
  const changes = diffWordsWithSpace(before, after, { maxEditLength: 40 });
  const common = changes?.reduce(
    (sum, { added, removed, value }) => sum + (added || removed ? 0 : value.trim().length),
    0,
  );
  if (!changes || (common ?? 0) < 0.4 * Math.min(before.trim().length, after.trim().length)) return undefined;
  const side = (other: "added" | "removed"): string =>
    changes
      .map((change) => (change[other] ? "" : change.added || change.removed ? mark(change.value) : change.value))
      .join("");
  return [side("added"), side("removed")];
}

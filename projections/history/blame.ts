import { diffArrays } from "diff";
import type { FileChange } from "../../events/entries.ts";
import { isAgents, type Step } from "./steps.ts";

/** Versions that differ in more lines than this count as rewritten, apart from their common start and end. */
const MAX_CHANGED_LINES = 5000;

export interface Revision<Of extends Step = Step> {
  step: Of;
  change: FileChange;
}

/**
 * The steps that led to a file, oldest first. Where its path gives out, the trail goes on through an earlier file with
 * the same bytes, which follows moves and copies, the user's too. `key` names what the file holds now.
 */
export function timelineOf<Of extends Step>(steps: readonly Of[], path: string, key: string): Revision<Of>[] {
  const all = steps.flatMap((step) => step.changes.map((change) => ({ step, change })));
  const timeline: Revision<Of>[] = [];
  let [name, wanted, end] = [path, key, all.length];
  for (let isBorn = false; ; ) {
    const before = (test: (change: FileChange) => boolean): number =>
      all.findLastIndex(({ change }, at) => at < end && change.after !== null && test(change));
    const own = before((change) => change.path === name);
    const twin = isBorn || own < 0 ? before((change) => change.after === wanted) : -1;
    end = twin >= 0 ? twin : own;
    const revision = all[end];
    if (!revision) return timeline.reverse();
    const { step, change } = revision;
    const source = change.before === null && step.changes.find(({ before }) => before === change.after);
    timeline.push(source ? { step, change: { ...change, before: change.after } } : revision);
    [name, wanted, isBorn] = [(source || change).path, change.before ?? change.after ?? "", !change.before && !source];
  }
}

/** For each new line, the index of the old line that it is, or -1. */
function survivors(old: readonly string[], now: readonly string[]): number[] {
  let [head, tail] = [0, 0];
  const most = Math.min(old.length, now.length);
  while (head < most && old[head] === now[head]) head++;
  while (tail < most - head && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const sources = now.map((_, at) => (at < head ? at : at >= now.length - tail ? at + old.length - now.length : -1));
  const middle = (lines: readonly string[]): string[] => lines.slice(head, lines.length - tail);
  let [from, to] = [head, head];
  for (const { added, removed, count } of diffArrays(middle(old), middle(now), { maxEditLength: MAX_CHANGED_LINES }) ??
    []) {
    for (let n = 0; n < count && !added && !removed; n++) sources[to + n] = from + n;
    if (!added) from += count;
    if (!removed) to += count;
  }
  return sources;
}

/** For each line of the version `key`, the agent's step that wrote it. `linesOf` gives nothing for a lost version. */
export function blame<Of extends Step>(
  timeline: readonly Revision<Of>[],
  key: string,
  linesOf: (key: string) => readonly string[] | undefined,
): (Of | undefined)[] {
  type Owners = (Of | undefined)[];
  /** A version that comes back, as by a redo or `git stash pop`, has the owners that it had. */
  const seen = new Map<string, Owners>();
  const leftByAgent = new Set<string>();
  let now = { key: "", lines: [] as readonly string[], owners: [] as Owners };
  const moveTo = (next: string, author?: Of): void => {
    const lines = next === now.key ? undefined : linesOf(next);
    if (!lines) return;
    if (author) leftByAgent.add(now.key);
    else leftByAgent.delete(now.key);
    const { owners: old } = now;
    const known = !author || leftByAgent.has(next) ? seen.get(next) : undefined;
    const owners = known ?? survivors(now.lines, lines).map((source) => (source < 0 ? author : old[source]));
    seen.set(next, owners);
    now = { key: next, lines, owners };
  };
  for (const { step, change } of timeline) {
    if (change.before) moveTo(change.before);
    else now = { ...now, lines: [], owners: [], key: "" };
    // Without the version before, the step's own lines cannot be told from the rest.
    const isSure = now.key === (change.before ?? "");
    if (change.after) moveTo(change.after, isSure && isAgents(step) ? step : undefined);
  }
  moveTo(key);
  return now.owners;
}

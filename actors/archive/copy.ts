import { DEFAULT_POLICY } from "../../events/default-policy.ts";
import type { Entry } from "../../events/entries.ts";
import type { Event } from "../../events/events.ts";
import type { Guards } from "../../events/guards.ts";
import type { LogRecord } from "../../events/records.ts";
import { FINGERPRINT } from "../../machines/fingerprint.ts";
import { CLOSED, step } from "../../machines/step.ts";
import type { Tree } from "../../projections/tree.ts";
import type { Journal } from "../kernel/index.ts";

/** Entries for a new log, each checked and after its parent. The session goes on from the last. */
export interface Copy {
  entries: Iterable<Entry>;
  guards?: Guards;
}

/** The path to an entry, with the labels that were put on it from elsewhere in the tree. */
export function copyOfPath(tree: Tree, leafId: string | null): Copy {
  const entries = tree.pathTo(leafId);
  const onPath = new Set(entries.map(({ id }) => id));
  for (const entry of tree.entries()) {
    if (entry.type !== "label" || onPath.has(entry.id) || !onPath.has(entry.targetId)) continue;
    entries.push({ ...entry, parentId: entries.at(-1)?.id ?? null });
  }
  return { entries };
}

/** Fills an empty journal with records that replay like any others. */
export function writeCopy(journal: Journal, { entries, guards }: Copy): void {
  const { cwd, at } = journal.header;
  const rest = entries[Symbol.iterator]();
  let next = rest.next();
  function* records(): Generator<LogRecord> {
    yield* recordsOf(
      [{ type: "session.opened", cwd, charts: FINGERPRINT, policy: DEFAULT_POLICY, guards, queue: [], counts: {} }],
      { seq: 0, at },
    );
    // An idle session takes an import without a move, so the charts need not be asked about each.
    for (let seq = 2; !next.done; next = rest.next())
      yield { seq: seq++, at, event: { type: "entry.imported", entry: next.value }, moves: [] };
  }
  try {
    if (!next.done) journal.seed(records());
  } finally {
    rest.return?.();
  }
  journal.sync();
}

/**
 * The records of events that follow the record `seq`, the first of them `session.opened`. Effects that they ask for are
 * not started, which the next process takes as a crash at that point.
 */
export function recordsOf(events: readonly Event[], { seq, at }: { seq: number; at: number }): LogRecord[] {
  let charts = CLOSED;
  return events.map((event, index) => {
    const stepped = step(charts, { seq: seq + index + 1, at, event });
    if (!stepped) throw new Error(`The session chart refused ${event.type}.`);
    charts = stepped.charts;
    const { moves, facts } = stepped;
    return { seq: seq + index + 1, at, event, moves, facts: facts.length ? facts : undefined };
  });
}

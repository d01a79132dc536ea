import { eventFault } from "../../events/check.ts";
import { DEFAULT_POLICY } from "../../events/default-policy.ts";
import type { Entry } from "../../events/entries.ts";
import { UserError } from "../../events/errors.ts";
import type { Event } from "../../events/events.ts";
import { CLOSED, step } from "../../machines/step.ts";
import type { Tree } from "../../projections/tree.ts";
import type { Journal } from "../journal/journal.ts";

/** Entries for a new log, each after its parent. The session goes on from the last, or from `leafId` if that is given. */
export interface Copy {
  entries: readonly Entry[];
  leafId?: string | null;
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
export function writeCopy(journal: Journal, { entries, leafId }: Copy): void {
  const { cwd, at } = journal.header;
  const events: Event[] = [{ type: "session.opened", cwd, policy: DEFAULT_POLICY, queue: [], counts: {} }];
  for (const entry of entries) events.push({ type: "entry.imported", entry });
  if (leafId !== undefined && leafId !== (entries.at(-1)?.id ?? null))
    events.push({ type: "move.requested", toId: leafId, summarize: false, withFiles: false });
  for (const event of events) {
    const fault = eventFault(event);
    if (fault) throw new UserError(`An entry cannot be copied: ${fault}`);
  }
  writeEvents(journal, events, { seq: 0, at });
}

/** Appends events that start no effect, the first of them `session.opened`, after the record `seq`. */
export function writeEvents(
  journal: Journal,
  events: readonly Event[],
  { seq, at }: { seq: number; at: number },
): void {
  let charts = CLOSED;
  for (const [index, event] of events.entries()) {
    const stamp = { seq: seq + index + 1, at, event };
    const stepped = step(charts, stamp);
    if (!stepped) throw new Error(`The session chart refused ${event.type}.`);
    charts = stepped.charts;
    const record = { ...stamp, moves: stepped.moves, ...(stepped.facts.length > 0 && { facts: stepped.facts }) };
    journal.append(record, JSON.stringify(record));
  }
  journal.sync();
}

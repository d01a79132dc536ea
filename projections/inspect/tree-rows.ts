import type { Entry } from "../../events/entries.ts";
import type { Tree } from "../tree.ts";

export interface TreeRow {
  entry: Entry;
  /** How many forks lie above it. */
  depth: number;
  /** On the first row of a branch: which of how many it is. */
  branch?: [number, number];
}

const SHOWN: ReadonlySet<Entry["type"]> = new Set(["message", "compaction", "branchSummary", "model"]);

/** The tree from top to bottom, older branches first. Bookkeeping entries are left out. */
export function treeRows(tree: Tree): TreeRow[] {
  const nearestShown = new Map<string | null, string | null>();
  const children = new Map<string | null, Entry[]>();
  for (const entry of tree.entries()) {
    const parentId = nearestShown.get(entry.parentId) ?? null;
    nearestShown.set(entry.id, SHOWN.has(entry.type) ? entry.id : parentId);
    if (SHOWN.has(entry.type)) children.set(parentId, [...(children.get(parentId) ?? []), entry]);
  }
  const rowsBelow = (id: string | null, depth: number): TreeRow[] =>
    (children.get(id) ?? [])
      .map(
        (entry, nth, { length }): TreeRow =>
          length > 1 ? { entry, depth: depth + 1, branch: [nth + 1, length] } : { entry, depth },
      )
      .reverse();
  const rows: TreeRow[] = [];
  const pending = rowsBelow(null, 0);
  for (let row = pending.pop(); row; row = pending.pop()) {
    rows.push(row);
    pending.push(...rowsBelow(row.entry.id, row.depth));
  }
  return rows;
}

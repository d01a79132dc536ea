import type { Entry } from "../../events/entries.ts";
import type { Tree } from "../tree.ts";

export interface TreeRow {
  entry: Entry;
  /** How many forks lie above it. */
  depth: number;
  /** Nothing follows it. */
  isTip?: boolean;
  /** The first entry of the branch that it is on, and those of all the branches that leave the same fork. */
  branch?: { first: Entry; siblings: readonly Entry[] };
}

const SHOWN: ReadonlySet<Entry["type"]> = new Set(["message", "compaction", "branchSummary", "model"]);

/**
 * The tree from top to bottom, older branches first. Bookkeeping entries are left out, and so is all that follows an
 * entry that is `folded`.
 */
export function treeRows(tree: Tree, folded: ReadonlySet<Entry> = new Set()): TreeRow[] {
  const nearestShown = new Map<string | null, string | null>();
  const children = new Map<string | null, Entry[]>();
  for (const entry of tree.entries()) {
    const parentId = nearestShown.get(entry.parentId) ?? null;
    nearestShown.set(entry.id, SHOWN.has(entry.type) ? entry.id : parentId);
    if (SHOWN.has(entry.type)) children.set(parentId, [...(children.get(parentId) ?? []), entry]);
  }
  const rowsBelow = (above?: TreeRow): TreeRow[] => {
    const { depth = 0, branch } = above ?? {};
    const siblings = children.get(above?.entry.id ?? null) ?? [];
    return siblings
      .map((entry) =>
        siblings.length > 1
          ? { entry, depth: depth + 1, branch: { first: entry, siblings } }
          : { entry, depth, branch },
      )
      .reverse();
  };
  const rows: TreeRow[] = [];
  const pending = rowsBelow();
  for (let row = pending.pop(); row; row = pending.pop()) {
    row.isTip = !children.has(row.entry.id);
    rows.push(row);
    if (!folded.has(row.entry)) pending.push(...rowsBelow(row));
  }
  return rows;
}

export interface TreeNode {
  id: string;
  parentId: string | null;
}

export interface OutlineRow<Node> {
  node: Node;
  /** The lines that lead to it. Only a fork indents, so a long conversation stays at the left. */
  guide: string;
  /** The first of a run of nodes with no fork among them. */
  startsBranch: boolean;
  hasChildren: boolean;
  isOnPath: boolean;
}

export interface OutlineOptions<Node> {
  leafId: string | null;
  shows(node: Node): boolean;
  /** Nodes whose descendants are left out. */
  folded: ReadonlySet<string>;
}

/**
 * A tree as rows, the branch of `leafId` first at each fork. Parents come before their children in `nodes`. The
 * children of a hidden node hang from its nearest shown ancestor.
 */
export function outline<Node extends TreeNode>(
  nodes: readonly Node[],
  options: OutlineOptions<Node>,
): OutlineRow<Node>[] {
  const path = new Set([options.leafId]);
  for (const node of nodes.toReversed()) if (path.has(node.id)) path.add(node.parentId);

  const nearestShown = new Map<string | null, string | null>();
  const children = new Map<string | null, Node[]>();
  for (const node of nodes) {
    const parent = nearestShown.get(node.parentId) ?? null;
    const isShown = options.shows(node);
    nearestShown.set(node.id, isShown ? node.id : parent);
    if (!isShown) continue;
    const siblings = children.get(parent) ?? [];
    children.set(parent, siblings);
    if (path.has(node.id)) siblings.unshift(node);
    else siblings.push(node);
  }

  const rows: OutlineRow<Node>[] = [];
  const waiting: { node: Node; guide: string; indent: string; startsBranch: boolean }[] = [];
  const enter = (parent: string | null, indent: string): void => {
    const siblings = children.get(parent) ?? [];
    for (const [fromEnd, node] of siblings.toReversed().entries()) {
      const [tee, line] = siblings.length === 1 ? ["", ""] : fromEnd === 0 ? ["└─ ", "   "] : ["├─ ", "│  "];
      waiting.push({ node, guide: indent + tee, indent: indent + line, startsBranch: tee !== "" || parent === null });
    }
  };
  enter(null, "");
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { node, guide, startsBranch } = next;
    rows.push({ node, guide, startsBranch, hasChildren: children.has(node.id), isOnPath: path.has(node.id) });
    if (!options.folded.has(node.id)) enter(node.id, next.indent);
  }
  return rows;
}

import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Entry } from "../../../events/entries.ts";
import { isFailedReply } from "../../../projections/branch.ts";
import { type TreeRow, treeRows } from "../../../projections/inspect/tree-rows.ts";
import { entryLine } from "../../../projections/inspect/words.ts";
import type { Moment } from "../model/recording.ts";
import { classes, Pending, type Viewing } from "./parts.tsx";
import { VirtualList } from "./virtual-list.tsx";

const ROW_PX = 26;
const INDENT_PX = 16;
const DEEPEST_INDENT = 10;

function roleOf(entry: Entry): [role: string, title: string] {
  if (entry.type === "model") return ["system", ""];
  if (entry.type !== "message")
    return ["compactionSummary", entry.type === "compaction" ? "compaction" : "branch summary"];
  const { message } = entry;
  const isBad = isFailedReply(message) || (message.role === "toolResult" && message.isError);
  return [isBad ? "failed" : message.role, message.role === "toolResult" ? message.toolName : message.role];
}

export function TreeTab({ view, moment: { state, index } }: Viewing & { moment: Moment }): VNode {
  const { tree, origins } = view.recording.folds;
  const rows = useMemo(() => treeRows(tree), [origins.size]);
  const path = useMemo(() => new Set(tree.pathTo(state?.branch.leafId ?? null)), [state?.branch.leafId]);
  if (!state) return <Pending view={view} />;
  const leaf = rows.findLastIndex(({ entry }) => path.has(entry));

  const row = (nth: number): VNode => {
    const { entry, depth, branch } = rows[nth] as TreeRow;
    const origin = origins.get(entry.id) ?? 0;
    const [role, title] = roleOf(entry);
    const label = tree.labelOf(entry.id)?.label;
    const standing = path.has(entry) ? "on-path" : origin > index ? "future" : "left";
    return (
      <button
        key={entry.id}
        type="button"
        class={classes("node", `role-${role}`, standing, branch && "forks")}
        style={{ "--indent": `${Math.min(depth, DEEPEST_INDENT) * INDENT_PX}px` }}
        aria-current={nth === leaf}
        onClick={(): void => view.go(origin)}
      >
        <i />
        {branch && (
          <em>
            branch {branch[0]} of {branch[1]}
          </em>
        )}
        {label && <em>{label}</em>}
        <span>
          <b>{title}</b> {entryLine(entry)}
        </span>
      </button>
    );
  };
  return <VirtualList count={rows.length} rowPx={ROW_PX} focus={Math.max(leaf, 0)} row={row} />;
}

import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { oneLine } from "../../../events/common/wording.ts";
import type { Entry } from "../../../events/entries.ts";
import { isFailure } from "../../../projections/inspect/marks.ts";
import { type TreeRow, treeRows } from "../../../projections/inspect/tree-rows.ts";
import { entryLine } from "../../../projections/inspect/words.ts";
import type { Moment } from "../model/recording.ts";
import { classes, ForkCommand, Pending, type Viewing } from "./parts.tsx";
import { type Row, VirtualList } from "./virtual-list.tsx";

const ROW_PX = 26;
const INDENT_PX = 16;
const DEEPEST_INDENT = 10;

export function roleOf(entry: Entry): [role: string, title: string] {
  if (entry.type === "model") return ["system", ""];
  if (entry.type !== "message")
    return ["compactionSummary", entry.type === "compaction" ? "compaction" : "branch summary"];
  const { message } = entry;
  return [
    isFailure(message) ? "failed" : message.role,
    message.role === "toolResult" ? message.toolName : message.role,
  ];
}

export function TreeTab({ view, moment: { state, index } }: Viewing & { moment: Moment }): VNode {
  const { recording, subject } = view;
  const { tree, origins } = recording.folds;
  const [folded, setFolded] = useState<ReadonlySet<Entry>>(new Set());
  const [showsFork, setShowsFork] = useState(false);
  const rows = useMemo(() => treeRows(tree, folded), [origins.size, folded]);
  const path = useMemo(() => new Set(tree.pathTo(state?.branch.leafId ?? null)), [state?.branch.leafId]);
  if (!state) return <Pending view={view} />;
  const picked = subject ? rows.findIndex(({ entry }) => entry.id === subject) : -1;
  const focus = picked < 0 ? rows.findLastIndex(({ entry }) => path.has(entry)) : picked;
  const { entry: selected, branch } = rows[focus] ?? {};

  const pick = ({ id }: Entry): void => view.goToSeq(recording.sourceOf(id), "tree", id);
  const toggle = (first: Entry): void => {
    setFolded(new Set(folded.has(first) ? [...folded].filter((other) => other !== first) : [...folded, first]));
    pick(first);
  };
  const row = (nth: number): Row => {
    const { entry, depth, branch } = rows[nth] as TreeRow;
    const [role, title] = roleOf(entry);
    const label = tree.labelOf(entry.id)?.label;
    const standing = path.has(entry) ? "on-path" : (origins.get(entry.id)?.index ?? 0) > index ? "future" : "left";
    const forks = branch?.first === entry;
    return {
      class: classes("node", `role-${role}`, standing, forks && "forks"),
      style: { "--indent": `${Math.min(depth, DEEPEST_INDENT) * INDENT_PX}px` },
      content: (
        <>
          <i />
          {forks && (
            <em class="twisty" title="Fold or unfold">
              {folded.has(entry) ? "▸" : "▾"} branch {branch.siblings.indexOf(entry) + 1} of {branch.siblings.length}
            </em>
          )}
          {label && <em>{label}</em>}
          <span>
            <b>{title}</b> {oneLine(entryLine(entry), view.enlarged ? 200 : 100)}
          </span>
        </>
      ),
    };
  };
  const onPick = (nth: number, target?: Element): void =>
    (target?.matches(".twisty") ? toggle : pick)((rows[nth] as TreeRow).entry);
  const sibling = branch?.siblings[(branch.siblings.indexOf(branch.first) + 1) % branch.siblings.length];
  const addedAt = selected && recording.log.records[origins.get(selected.id)?.index ?? 0]?.seq;
  return (
    <div class="listing" role="tabpanel" aria-label="Tree">
      <div class="tools">
        <p class="actions">
          <button type="button" class="plain" aria-expanded={showsFork} onClick={(): void => setShowsFork(!showsFork)}>
            Fork from here
          </button>
          <button type="button" class="plain" disabled={!branch} onClick={branch && ((): void => toggle(branch.first))}>
            {branch && folded.has(branch.first) ? "Unfold" : "Fold"} branch
          </button>
          <button type="button" class="plain" disabled={!sibling} onClick={sibling && ((): void => pick(sibling))}>
            Next sibling
          </button>
        </p>
        {showsFork && addedAt && <ForkCommand view={view} seq={addedAt} />}
      </div>
      <VirtualList label="Entries" count={rows.length} rowPx={ROW_PX} focus={focus} row={row} onPick={onPick} />
    </div>
  );
}

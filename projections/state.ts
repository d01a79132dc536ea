import { shortId } from "../events/common/hash.ts";
import { memo } from "../events/common/memo.ts";
import type { Entry } from "../events/entries.ts";
import type { Header, LogRecord } from "../events/records.ts";
import { type Activity, applyActivity, type Happening, NO_ACTIVITY } from "./activity.ts";
import { type Branch, branchAt, EMPTY_BRANCH, extend } from "./branch.ts";
import { draftsOf } from "./drafts.ts";
import { lostFacts } from "./mend.ts";
import { applyTotals, NO_TOTALS, type Totals } from "./totals.ts";
import { type EntryRef, Tree } from "./tree.ts";

/** All that a session needs in order to go on. Its size follows the live context, not the length of the log. */
export interface SessionState {
  readonly header: Header;
  /** The last record folded. */
  readonly seq: number;
  readonly at: number;
  readonly cwd: string;
  readonly name?: string;
  readonly branch: Branch;
  readonly activity: Activity;
  readonly totals: Totals;
  /** The leaves that undo has left, the latest last. A new prompt or another move forgets them. */
  readonly undone: readonly EntryRef[];
}

/** What one happening did. */
export interface Change {
  readonly happening: Happening;
  readonly before: SessionState;
  readonly after: SessionState;
  readonly added: readonly Entry[];
}

function initialState(header: Header): SessionState {
  const { at, cwd } = header;
  return { header, seq: 0, at, cwd, branch: EMPTY_BRANCH, activity: NO_ACTIVITY, totals: NO_TOTALS, undone: [] };
}

const idPrefixOf = memo(({ id, at }: Header) => shortId(`${id} ${at}`).slice(-5));

/** An id follows from its place in the log, so a lost line shifts no other. The header keeps forks from colliding. */
function entryId(header: Header, seq: number, nth: number): string {
  return idPrefixOf(header) + seq.toString(36).padStart(3, "0") + (nth ? `-${nth}` : "");
}

function withEntry(state: SessionState, entry: Entry, branch: Branch): SessionState {
  const name = entry.type === "name" ? entry.name || undefined : state.name;
  const isPrompt = entry.type === "message" && entry.message.role === "user";
  return { ...state, name, branch, totals: applyTotals(state.totals, entry), undone: isPrompt ? [] : state.undone };
}

function moved(
  state: SessionState,
  { toId, cause }: Extract<Happening, { type: "tree.moved" }>,
  tree: Tree,
): SessionState {
  if (toId !== null && !tree.get(toId)) return state;
  const undone =
    cause === "undo" ? [...state.undone, state.branch.leafId] : cause === "redo" ? state.undone.slice(0, -1) : [];
  return { ...state, branch: branchAt(tree, toId), undone };
}

/**
 * Folds one record. It reads the event and the facts, never the moves.
 * `tree` is asked for only when the record leaves the branch, and must hold every entry before this record.
 */
export function applyRecord(
  state: SessionState,
  record: LogRecord,
  tree: () => Tree,
): { state: SessionState; changes: Change[] } {
  const { seq, at, event, facts = [] } = record;
  const changes: Change[] = [];
  let after: SessionState = { ...state, seq, at, cwd: event.type === "session.opened" ? event.cwd : state.cwd };
  let nth = 0;
  for (const happening of [...lostFacts(state.activity, state.branch, event), event, ...facts]) {
    const before = after;
    const added: Entry[] = [];
    for (const draft of draftsOf(before.activity, before.branch, happening, at)) {
      // Spreading drafts of so many shapes is slow.
      const place = { id: entryId(state.header, seq, nth++), parentId: after.branch.leafId, at };
      const entry = Object.assign({}, draft, place);
      after = withEntry(after, entry, extend(after.branch, entry));
      added.push(entry);
    }
    if (happening.type === "entry.imported") {
      const { entry } = happening;
      const parent = entry.parentId === after.branch.leafId ? after.branch : branchAt(tree(), entry.parentId);
      after = withEntry(after, entry, extend(parent, entry));
      added.push(entry);
    }
    if (happening.type === "tree.moved") after = moved(after, happening, tree());
    const activity = applyActivity(before.activity, happening, seq, at);
    if (activity !== before.activity) after = { ...after, activity };
    changes.push({ happening, before, after, added });
  }
  return { state: after, changes };
}

/** Folds a log from its start, keeping the whole tree beside the state. */
export class FullFold {
  readonly tree: Tree = new Tree();
  state: SessionState;

  constructor(header: Header) {
    this.state = initialState(header);
  }

  apply(record: LogRecord): Change[] {
    const { state, changes } = applyRecord(this.state, record, () => this.tree);
    this.state = state;
    for (const { added } of changes) for (const entry of added) this.tree.add(entry);
    return changes;
  }
}

export function foldLog(header: Header, records: Iterable<LogRecord>): FullFold {
  const fold = new FullFold(header);
  for (const record of records) fold.apply(record);
  return fold;
}

import { describeDivergence, Replay, type Replayed } from "../../../actors/archive/index.ts";
import { NO_USAGE, textResult } from "../../../events/content.ts";
import type { Usage } from "../../../events/messages.ts";
import type { Header, LogRecord } from "../../../events/records.ts";
import { statesOf } from "../../../machines/step.ts";
import { type Branch, entriesOf } from "../../../projections/branch.ts";
import { callAt } from "../../../projections/open-calls.ts";
import type { SessionState } from "../../../projections/state.ts";
import { changeCall } from "../../../projections/view/calls.ts";
import { foldView } from "../../../projections/view/fold.ts";
import { reopened, withBlockEvent, withEntry } from "../../../projections/view/messages.ts";
import { withShellStart } from "../../../projections/view/shell.ts";
import { EMPTY_VIEW, lastItem, notify, type View } from "../../../projections/view/state.ts";
import type { ChartStates } from "../transcript/chart-words.ts";

/** The screen after one record. Views and branches share all that did not change, so a still is small. */
export interface Still {
  at: number;
  /** The type of the record's event. */
  event: string;
  /** How many turns have begun. */
  turn: number;
  view: View;
  charts: ChartStates;
  branch: Branch;
  usage: Usage;
  cwd: string;
  name?: string;
}

/** What the live screen got beside the log, as far as the log kept it. */
function withProgress(view: View, { event, at }: LogRecord, { activity }: SessionState): View {
  if (event.type === "shell.started") return withShellStart(view, event, at);
  if (event.type === "tool.progressed")
    return changeCall(view, callAt(activity.calls, event.actor)?.call.id ?? "", () => ({
      result: textResult(event.tail),
    }));
  if (event.type !== "model.progressed" || event.actor !== activity.turn?.actor) return view;
  return event.deltas.reduce(
    (next, { index, type, text }) => withBlockEvent(next, { type: `${type}_delta`, contentIndex: index, delta: text }),
    view,
  );
}

function viewAfter(before: View, { record, events, changes }: Replayed, state: SessionState): View {
  let view = withProgress(before, record, state);
  for (const event of events) view = foldView(view, event, record.at);
  const [change] = changes;
  if (record.event.type === "entry.imported" && record.event.entry.parentId === change?.before.branch.leafId)
    return withEntry(view, record.event.entry);
  if (record.event.type === "entry.imported" || events.some(({ type }) => type === "tree_moved"))
    return reopened(view, entriesOf(state.branch));
  if (!view.busy || state.activity.trace) return view;
  const reason = lastItem(view)?.kind === "notice" ? undefined : "The session was interrupted here.";
  return foldView(view, { type: "agent_settled", aborted: false, outcome: "interrupted", reason }, record.at);
}

/** A log as stills, one for each record. */
export class Reel {
  readonly stills: Still[] = [];
  readonly #replay: Replay;
  #hasDiverged = false;

  constructor(header: Header) {
    this.#replay = new Replay(header);
    const { at, cwd, branch } = this.#replay.state;
    this.stills.push({ at, event: "", turn: 0, view: EMPTY_VIEW, charts: {}, branch, usage: NO_USAGE, cwd });
  }

  get last(): Still {
    return this.stills.at(-1) as Still;
  }

  add(record: LogRecord): void {
    const replayed = this.#replay.next(record);
    const { state, charts } = this.#replay;
    let view = viewAfter(this.last.view, replayed, state);
    if (replayed.divergence && !this.#hasDiverged)
      view = notify(view, "warning", describeDivergence(replayed.divergence));
    this.#hasDiverged ||= replayed.divergence !== undefined;
    this.stills.push({
      at: record.at,
      event: record.event.type,
      turn: state.activity.counts.turn ?? 0,
      view,
      charts: statesOf(charts),
      branch: state.branch,
      usage: state.totals.usage,
      cwd: state.cwd,
      name: state.name,
    });
  }

  /** Adds a remark to the last still. */
  warn(message: string): void {
    this.last.view = notify(this.last.view, "warning", message);
  }
}

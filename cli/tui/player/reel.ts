import { describeDivergence, Replay } from "../../../actors/archive/index.ts";
import { chartOf } from "../../../events/actor-names.ts";
import { NO_USAGE, textResult } from "../../../events/content.ts";
import type { Header, LogRecord } from "../../../events/records.ts";
import type { Delta } from "../../../projections/news.ts";
import { foldNews, viewOf } from "../../../projections/view/fold.ts";
import { EMPTY_VIEW, notify, type View } from "../../../projections/view/state.ts";

/** The screen after one record. Views share all that did not change, so a still is small. */
export interface Still {
  at: number;
  /** How many turns have begun. */
  turn: number;
  view: View;
}

/** The deltas that the live screen got, as far as the log kept them. */
function deltasIn({ event }: LogRecord): Delta[] {
  if (event.type === "tool.progressed")
    return [{ type: "call.progressed", actor: event.actor, partial: textResult(event.tail) }];
  if (event.type !== "model.progressed" || chartOf(event.actor) !== "turn") return [];
  return event.deltas.map(({ index, type, text }) => ({
    type: "reply.streamed",
    usage: NO_USAGE,
    event: { type: `${type}_delta`, contentIndex: index, delta: text },
  }));
}

/** A log as stills, one for each record. */
export class Reel {
  readonly stills: Still[] = [];
  readonly #replay: Replay;
  #hasDiverged = false;

  constructor(header: Header) {
    this.#replay = new Replay(header);
    this.stills.push({ at: header.at, turn: 0, view: viewOf(this.#replay.state, EMPTY_VIEW) });
  }

  get last(): Still {
    return this.stills.at(-1) as Still;
  }

  add(record: LogRecord): void {
    const { changes, divergence } = this.#replay.next(record);
    const view = [...deltasIn(record).map((delta) => ({ delta })), { record, changes }].reduce(
      foldNews,
      this.last.view,
    );
    this.stills.push({ at: record.at, turn: view.session?.activity.counts.turn ?? 0, view });
    if (divergence && !this.#hasDiverged) this.warn(describeDivergence(divergence));
    this.#hasDiverged ||= divergence !== undefined;
  }

  /** Adds a remark to the last still. */
  warn(message: string): void {
    this.last.view = notify(this.last.view, "warning", message);
  }
}

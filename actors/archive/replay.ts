import type { Event } from "../../events/events.ts";
import { NO_GUARDS } from "../../events/guards.ts";
import type { ModelRequest } from "../../events/model.ts";
import type { Header, LogRecord } from "../../events/records.ts";
import { type Divergence, firstDivergence, isOwnFrom, recheck } from "../../machines/recheck.ts";
import { type Charts, CLOSED, type Step } from "../../machines/step.ts";
import { openingOf } from "../../projections/activity.ts";
import { planSummary } from "../../projections/compaction.ts";
import { digestOf } from "../../projections/digest.ts";
import { patchPayload } from "../../projections/payload.ts";
import { PublicEvents } from "../../projections/pi/event-stream.ts";
import type { PublicEvent } from "../../projections/pi/events.ts";
import { canRebuild, modelOf, requestOf } from "../../projections/request.ts";
import { type Change, FullFold, type SessionState } from "../../projections/state.ts";
import type { Tree } from "../../projections/tree.ts";
import { encodeScripted } from "../../providers/scripted.ts";
import { loadWireApi, WIRE_APIS } from "../../providers/wire-apis.ts";

export type { Divergence };

/** One record, run back through the charts and the projections. */
export interface Replayed {
  record: LogRecord;
  /** Missing if the charts refuse the event. */
  step?: Step;
  changes: Change[];
  events: PublicEvent[];
  /** On a `request.built` record. */
  request?: ModelRequest;
  /** The log is not what was written, or this program reads it wrongly. */
  divergence?: Divergence;
  /** Other charts wrote this record, so its moves were not compared. */
  isForeign: boolean;
  /** The first point of a foreign stretch at which today's charts would decide otherwise. It is no fault. */
  difference?: Divergence;
  /** A request whose wording the log does not hold. */
  isUnchecked?: boolean;
}

export function describeDivergence({ seq, what, expected, found }: Divergence): string {
  const show = (value: unknown): string => (JSON.stringify(value) ?? "nothing").slice(0, 2000);
  return `The replay diverges at record ${seq}, in ${what}.\n  expected (in the log): ${show(expected)}\n  found (in the replay): ${show(found)}`;
}

/** Replays a log record by record, with no effect of any kind. It goes on after a divergence, as far as it can. */
export class Replay {
  charts: Charts = CLOSED;
  #isOwn = true;
  #hasDiffered = false;
  readonly #fold: FullFold;
  readonly #publicEvents = new PublicEvents();

  constructor(header: Header) {
    this.#fold = new FullFold(header);
  }

  get state(): SessionState {
    return this.#fold.state;
  }

  get tree(): Tree {
    return this.#fold.tree;
  }

  next(record: LogRecord): Replayed {
    const { seq, event } = record;
    this.#isOwn = isOwnFrom(record, this.#isOwn);
    if (event.type === "session.opened") this.#hasDiffered = false;
    const { step, divergence: inCharts } = recheck(this.charts, record, this.#isOwn);
    const request = this.#requestOf(event);
    const divergence =
      firstDivergence([{ seq, what: "its number", expected: seq, found: this.state.seq + 1 }]) ??
      (this.#isOwn ? (inCharts ?? firstDivergence(this.#recomputed(record))) : undefined) ??
      (request && "digest" in event
        ? firstDivergence([{ seq, what: "the request's digest", expected: event.digest, found: digestOf(request) }])
        : undefined);
    const difference = this.#isOwn || this.#hasDiffered ? undefined : inCharts;
    this.#hasDiffered ||= difference !== undefined;
    this.charts = step?.charts ?? this.charts;
    const changes = this.#fold.apply(record);
    const events = this.#publicEvents.of(changes);
    const isUnchecked = event.type === "request.built" && !request;
    return { record, step, changes, events, request, divergence, isForeign: !this.#isOwn, difference, isUnchecked };
  }

  #requestOf(event: Event): ModelRequest | undefined {
    const { state, tree } = this;
    return event.type === "request.built" && canRebuild(state, event.piece)
      ? requestOf(state, event.piece, () => tree)
      : undefined;
  }

  /** Some events only describe the state before them, so replay can work them out again. */
  #recomputed({ seq, event }: LogRecord): Divergence[] {
    const { state, tree } = this;
    // A fork opens with the guards of its source.
    if (event.type === "session.opened" && seq > 1) {
      const { guards = NO_GUARDS, breakpoints, queue, counts, unfinished } = event;
      return [
        {
          seq,
          what: "what was left unfinished",
          expected: { guards, breakpoints, queue, counts, unfinished },
          found: openingOf(state.activity),
        },
      ];
    }
    if (event.type !== "summary.planned" || !state.branch.model) return [];
    return [
      { seq, what: "the summary's plan", expected: event.plan, found: planSummary(state, modelOf(state), () => tree) },
    ];
  }
}

/** The body that was sent for a replayed request. */
export async function bodyOf({ record: { event }, request }: Replayed): Promise<Uint8Array | undefined> {
  if (!request || event.type !== "request.built") return undefined;
  // An API that an extension supplied is not at hand, so its requests are given in their neutral form.
  const { api } = request.model;
  return patchPayload(
    WIRE_APIS.includes(api) ? (await loadWireApi(api)).encode(request) : encodeScripted(request),
    event.payload,
  );
}

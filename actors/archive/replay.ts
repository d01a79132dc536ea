import type { ModelRequest } from "../../events/model.ts";
import type { Header, LogRecord } from "../../events/records.ts";
import { type Charts, CLOSED, type Step, step } from "../../machines/step.ts";
import { unfinishedOf } from "../../projections/activity.ts";
import { planSummary } from "../../projections/compaction.ts";
import { digestOf } from "../../projections/digest.ts";
import { patchPayload } from "../../projections/payload.ts";
import { PublicEvents } from "../../projections/pi/event-stream.ts";
import type { PublicEvent } from "../../projections/pi/events.ts";
import { modelOf, requestOf } from "../../projections/request.ts";
import { type Change, FullFold, type SessionState } from "../../projections/state.ts";
import type { Tree } from "../../projections/tree.ts";
import { encodeScripted } from "../../providers/scripted.ts";
import { loadWireApi, WIRE_APIS } from "../../providers/wire-apis.ts";

/** Where a log and this program's reading of it part ways. `expected` is what the log says. */
export interface Divergence {
  seq: number;
  what: string;
  expected: unknown;
  found: unknown;
}

/** One record, run back through the charts and the projections. */
export interface Replayed {
  record: LogRecord;
  /** Missing if the charts refuse the event. */
  step?: Step;
  changes: Change[];
  events: PublicEvent[];
  /** On a `request.built` record. */
  request?: ModelRequest;
  divergence?: Divergence;
}

export function describeDivergence({ seq, what, expected, found }: Divergence): string {
  const show = (value: unknown): string => (JSON.stringify(value) ?? "nothing").slice(0, 2000);
  return `The replay diverges at record ${seq}, in ${what}.\n  expected (in the log): ${show(expected)}\n  found (in the replay): ${show(found)}`;
}

/** Replays a log record by record, with no effect of any kind. It goes on after a divergence, as far as it can. */
export class Replay {
  charts: Charts = CLOSED;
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
    let divergence: Divergence | undefined;
    const compare = (what: string, expected: unknown, found: unknown): void => {
      if (JSON.stringify(expected) !== JSON.stringify(found)) divergence ??= { seq: record.seq, what, expected, found };
    };
    compare("its number", record.seq, this.state.seq + 1);
    const stepped = step(this.charts, record);
    compare("the moves", record.moves, stepped?.moves ?? `no chart takes ${record.event.type} here`);
    compare("the facts", record.facts ?? [], stepped?.facts);
    const request = this.#recompute(record, compare);
    this.charts = stepped?.charts ?? this.charts;
    const changes = this.#fold.apply(record);
    return { record, step: stepped, changes, events: this.#publicEvents.of(changes), request, divergence };
  }

  /** Some events only describe the state before them, so replay can work them out again. */
  #recompute(
    { event }: LogRecord,
    compare: (what: string, expected: unknown, found: unknown) => void,
  ): ModelRequest | undefined {
    const { state, tree } = this;
    const { queue, counts, summary } = state.activity;
    if (event.type === "session.opened") {
      const found = [queue.map(({ id, lane }) => ({ id, lane })), counts, unfinishedOf(state.activity)];
      compare("what was left unfinished", [event.queue, event.counts, event.unfinished], found);
    }
    if (!state.branch.model) return undefined;
    if (event.type === "summary.planned")
      compare(
        "the summary's plan",
        event.plan,
        planSummary(state, modelOf(state), () => tree),
      );
    if (event.type !== "request.built" || (event.piece && !summary?.plan)) return undefined;
    const request = requestOf(state, event.piece, () => tree);
    compare("the request's digest", event.digest, digestOf(request));
    return request;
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

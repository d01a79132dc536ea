import type { Divergence } from "../../../actors/archive/index.ts";
import type { EventOf } from "../../../events/events.ts";
import type { ModelRequest } from "../../../events/model.ts";
import type { LogRecord } from "../../../events/records.ts";
import { digestOf } from "../../../projections/digest.ts";
import {
  type Cause,
  causesOf,
  isTurnRequest,
  type PrefixBreak,
  prefixBreak,
} from "../../../projections/inspect/prefix.ts";
import { canRebuild, requestOf } from "../../../projections/request.ts";
import type { SessionState } from "../../../projections/state.ts";
import type { Folds } from "./folds.ts";

export interface RequestReport {
  record: LogRecord & { event: EventOf<"request.built"> };
  /** Missing where the log does not hold what it is built from. */
  request?: ModelRequest;
  /** The turn's request before this one. A summary's has none. */
  previous?: { record: LogRecord; request: ModelRequest };
  broken?: PrefixBreak & { causes: Cause[] };
  reply?: EventOf<"model.replied">;
}

/** Rebuilds requests. In the background it checks each against its digest, and finds those that break the cache. */
export class Requests {
  done: number = 0;
  readonly breaks: number[] = [];
  /** The first request that is rebuilt unlike it was sent. Later ones mostly inherit the difference. */
  divergence?: Divergence;
  #state: SessionState;
  #last?: ModelRequest;
  readonly #folds: Folds;
  readonly #records: readonly LogRecord[];

  constructor(folds: Folds, records: readonly LogRecord[]) {
    this.#folds = folds;
    this.#records = records;
    // A fold of its own keeps each message's identity from one request to the next, so each is hashed once.
    this.#state = folds.latest;
  }

  advance(): void {
    const record = this.#records[this.done] as LogRecord;
    const { seq, event } = record;
    if (event.type === "request.built") {
      const request = this.#rebuild(this.#state, record);
      const found = this.divergence || !request ? event.digest : digestOf(request);
      if (found !== event.digest)
        this.divergence = { seq, what: "the request's digest", expected: event.digest, found };
      if (request && isTurnRequest(record)) {
        if (this.#last && prefixBreak(this.#last, request)) this.breaks.push(this.done);
        this.#last = request;
      }
    }
    // A summary's transcript is kept for as long as its plan is, and the log's plans stay for good.
    this.#state = this.#folds.next(this.#state, event.type === "summary.planned" ? structuredClone(record) : record);
    this.done++;
  }

  /** Whether the background has found this record's request to be the one that was sent. */
  hasAgreed(seq: number): boolean {
    return seq <= (this.#records[this.done - 1]?.seq ?? 0) && seq < (this.divergence?.seq ?? Infinity);
  }

  /** Undefined until the request's record is folded. */
  report(index: number): RequestReport | undefined {
    if (index >= this.#folds.done) return undefined;
    const records = this.#records;
    const record = records[index] as RequestReport["record"];
    let from = isTurnRequest(record) ? index - 1 : -1;
    while (from >= 0 && !isTurnRequest(records[from] as LogRecord)) from--;
    const [request, earlier] = [index, from].map(
      (at) => records[at] && this.#rebuild(this.#folds.after(at - 1), records[at]),
    );
    const broken = request && earlier && prefixBreak(earlier, request);
    return {
      record,
      request,
      previous: earlier && { record: records[from] as LogRecord, request: earlier },
      broken: broken && { ...broken, causes: causesOf(broken, records, from, index) },
      reply: this.#replyTo(index),
    };
  }

  #replyTo(index: number): EventOf<"model.replied"> | undefined {
    for (let at = index + 1; at < this.#records.length; at++) {
      const { event } = this.#records[at] as LogRecord;
      if (event.type === "model.replied") return event;
      if (event.type === "request.built") break;
    }
    return undefined;
  }

  #rebuild(state: SessionState | undefined, { event }: LogRecord): ModelRequest | undefined {
    if (event.type !== "request.built" || !state || !canRebuild(state, event.piece)) return undefined;
    return requestOf(state, event.piece, () => this.#folds.tree);
  }
}

import type { Fields } from "../../../events/common/json.ts";
import { escapeRegExp } from "../../../events/common/plain-text.ts";
import type { Header, LogRecord } from "../../../events/records.ts";
import type { Mark } from "../../../projections/inspect/marks.ts";
import type { Span } from "../../../projections/inspect/spans.ts";
import type { SessionState } from "../../../projections/state.ts";
import { Folds } from "./folds.ts";
import type { Log } from "./log.ts";
import { Outline, type Positions } from "./outline.ts";
import { Requests } from "./requests.ts";
import { type Stepped, Steps } from "./steps.ts";

/** One record, and how things stood after it. `state` and `stepped` come once the replay has reached it. */
export interface Moment {
  index: number;
  record: LogRecord;
  positions: Positions;
  state?: SessionState;
  stepped?: Stepped;
}

export interface Fault {
  index: number;
  message: string;
}

/** Past this, checking every move and request takes many seconds and much memory, so it waits until it is asked for. */
const MOST_RECORDS_CHECKED_UNASKED = 25_000;

/** Something that one can jump to. */
export type Landmark = Mark | "cache";

function holds(value: unknown, pattern: RegExp): boolean {
  if (typeof value === "string") return pattern.test(value);
  if (typeof value === "object") for (const key in value) if (holds((value as Fields)[key], pattern)) return true;
  return false;
}

/** A log with all that is worked out from it. The costly parts are done a slice at a time, by `work`. */
export class Recording {
  readonly log: Log;
  readonly header: Header;
  readonly outline: Outline;
  readonly folds: Folds;
  readonly steps: Steps;
  readonly requests: Requests;
  /** The fold has reached the end once, so it is never far behind a running session. */
  isFolded: boolean = false;
  /** Whether the background steps through all records and rebuilds all requests. Those in sight always are. */
  checksAll: boolean;
  #moment?: Moment;

  constructor(log: Log, header: Header) {
    this.log = log;
    this.header = header;
    this.checksAll = log.records.length <= MOST_RECORDS_CHECKED_UNASKED;
    this.outline = new Outline(log.records);
    this.folds = new Folds(header, log.records);
    this.steps = new Steps(log.records, this.outline);
    this.requests = new Requests(this.folds, log.records);
  }

  /** How many records can be shown. */
  get length(): number {
    return this.outline.length;
  }

  /** From 0 to 1. */
  get progress(): number {
    const jobs = this.checksAll ? [this.folds, this.steps, this.requests] : [this.folds];
    return this.length ? jobs.reduce((sum, { done }) => sum + done, 0) / (jobs.length * this.length) : 1;
  }

  /** Takes in the records that the log has gained. */
  catchUp(): void {
    this.outline.catchUp();
  }

  /** Does one record's share of the replay, what a seek needs first. Returns false when none is left. */
  work(): boolean {
    const { folds, steps, requests, length } = this;
    if (folds.done < length) {
      folds.advance();
      steps.noteFolded(folds.done - 1, folds.latest);
      this.isFolded ||= folds.done === length;
    } else if (!this.checksAll) return false;
    else if (steps.done < length) steps.advance();
    else if (requests.done < length) requests.advance();
    else return false;
    return true;
  }

  at(index: number): Moment | undefined {
    const record = index < this.length && this.log.records[index];
    if (!record) return undefined;
    const known = this.#moment?.index === index ? this.#moment : undefined;
    const state = known?.state ?? this.folds.after(index);
    const stepped = known?.stepped ?? (state && this.steps.at(index));
    if (!known || known.state !== state || known.stepped !== stepped)
      this.#moment = { index, record, positions: this.outline.positionsAfter(index), state, stepped };
    return this.#moment;
  }

  /** The row of the turn or the call that made an entry. */
  spanOf(entryId: string): Span | undefined {
    return this.outline.timeline.byName.get(this.folds.origins.get(entryId)?.actor ?? "");
  }

  /** The record that an entry comes from. A result is added in call order, which may be in another call's record. */
  sourceOf(entryId: string): number {
    const added = this.folds.origins.get(entryId)?.index ?? 0;
    return Math.min(this.log.records[added]?.seq ?? 0, this.spanOf(entryId)?.lastSeq ?? Infinity);
  }

  landmarks(kind: Landmark): readonly number[] {
    return kind === "cache" ? this.requests.breaks : this.outline.marks.of(kind);
  }

  /** Where the log is damaged, and where the replay parts from it. A masked request cannot match its digest. */
  faults(isMasked: boolean = false): Fault[] {
    const { log, steps, requests, length } = this;
    const divergences = [...steps.divergences, ...(requests.divergence && !isMasked ? [requests.divergence] : [])];
    return [
      ...log.damage,
      ...divergences.map(({ seq, what }) => ({
        index: log.indexOf(seq),
        message: `The replay diverges at record ${seq}, in ${what}.`,
      })),
      ...(log.tornLine ? [{ index: length, message: `Line ${log.tornLine}, the last, is unfinished.` }] : []),
    ].sort((a, b) => a.index - b.index);
  }

  /** The records from `from` on that hold this text, in any case. */
  search(text: string, from: number = 0): number[] {
    const pattern = new RegExp(escapeRegExp(text), "i");
    const found: number[] = [];
    for (let index = from; index < this.length; index++) if (holds(this.log.records[index], pattern)) found.push(index);
    return found;
  }
}

import type { Fields } from "../../../events/common/json.ts";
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
  readonly outline: Outline = new Outline();
  readonly folds: Folds;
  readonly steps: Steps;
  readonly requests: Requests;
  #moment?: Moment;

  constructor(log: Log, header: Header) {
    this.log = log;
    this.header = header;
    this.folds = new Folds(header, log.records);
    this.steps = new Steps(log.records, this.outline);
    this.requests = new Requests(this.folds, log.records);
  }

  /** How many records can be shown. */
  get length(): number {
    return this.outline.positions.length;
  }

  /** From 0 to 1. */
  get progress(): number {
    return this.length ? (this.folds.done + this.steps.done + this.requests.done) / (3 * this.length) : 1;
  }

  /** Takes in the records that the log has gained. */
  catchUp(): void {
    for (const record of this.log.records.slice(this.length)) this.outline.add(record);
  }

  /** Does one record's share of the replay, what a seek needs first. Returns false when none is left. */
  work(): boolean {
    const { folds, steps, requests, length } = this;
    if (folds.done < length) {
      folds.advance();
      steps.noteFolded(folds.done - 1, folds.latest);
    } else if (steps.done < length) steps.advance();
    else if (requests.done < length) requests.advance();
    else return false;
    return true;
  }

  at(index: number): Moment | undefined {
    const [record, positions] = [this.log.records[index], this.outline.positions[index]];
    if (!record || !positions) return undefined;
    const known = this.#moment?.index === index ? this.#moment : undefined;
    const state = known?.state ?? this.folds.after(index);
    const stepped = known?.stepped ?? (state && this.steps.at(index));
    if (!known || known.state !== state || known.stepped !== stepped)
      this.#moment = { index, record, positions, state, stepped };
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
    const pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
    const found: number[] = [];
    for (let index = from; index < this.length; index++) if (holds(this.log.records[index], pattern)) found.push(index);
    return found;
  }
}

import type { Header, LogRecord } from "../../../events/records.ts";
import { Chronicle } from "../../../projections/history/chronicle.ts";
import { Spending } from "../../../projections/inspect/spending.ts";
import { applyRecord, FullFold, type SessionState } from "../../../projections/state.ts";
import type { Tree } from "../../../projections/tree.ts";

/** States share what they have in common, so a checkpoint costs little, and a seek folds at most this many records. */
export const CHECKPOINT_EVERY = 64;

/** The session's state at every record. `advance` folds one more, and is called in the background. */
export class Folds {
  /** How many records are folded. */
  done: number = 0;
  /** The index of the record that added each entry, and the chart that did so. */
  readonly origins: Map<string, { index: number; actor?: string }> = new Map();
  readonly chronicle: Chronicle = new Chronicle();
  readonly spending: Spending = new Spending();
  readonly #checkpoints: SessionState[];
  readonly #fold: FullFold;
  readonly #records: readonly LogRecord[];

  constructor(header: Header, records: readonly LogRecord[]) {
    this.#records = records;
    this.#fold = new FullFold(header);
    this.#checkpoints = [this.#fold.state];
  }

  get tree(): Tree {
    return this.#fold.tree;
  }

  get latest(): SessionState {
    return this.#fold.state;
  }

  advance(): void {
    const record = this.#records[this.done] as LogRecord;
    const changes = this.#fold.apply(record);
    this.chronicle.add(record, changes);
    for (const change of changes) {
      const { happening, added } = change;
      const actor = "actor" in happening ? happening.actor : undefined;
      for (const { id } of added) this.origins.set(id, { index: this.done, actor });
      this.spending.apply(change);
    }
    if (++this.done % CHECKPOINT_EVERY === 0) this.#checkpoints.push(this.#fold.state);
  }

  /** Undefined until the fold has come that far. */
  after(index: number): SessionState | undefined {
    if (index >= this.done) return undefined;
    const nth = Math.floor((index + 1) / CHECKPOINT_EVERY);
    return this.#records
      .slice(nth * CHECKPOINT_EVERY, index + 1)
      .reduce((state, record) => this.next(state, record), this.#checkpoints[nth] as SessionState);
  }

  next(state: SessionState, record: LogRecord): SessionState {
    return applyRecord(state, record, () => this.tree).state;
  }
}

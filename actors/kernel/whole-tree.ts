import type { LogRecord } from "../../events/records.ts";
import { type Change, FullFold, foldLog } from "../../projections/state.ts";
import type { Tree } from "../../projections/tree.ts";
import { eachInTurn } from "./in-turn.ts";
import type { Journal } from "./journal/journal.ts";

/** Every entry of an open session. It is read from the log when it is first wanted, and kept up from then on. */
export class WholeTree {
  readonly #journal: Journal;
  #tree?: Tree;
  /** A reading under way, and the records that have been written since it began. */
  #reading?: { done: Promise<void>; missed: LogRecord[] };

  constructor(journal: Journal, known: Tree | undefined) {
    this.#journal = journal;
    this.#tree = known;
  }

  get(): Tree {
    this.#tree ??= foldLog(this.#journal.header, this.#journal.records()).tree;
    return this.#tree;
  }

  /** Does the reading for `get` in slices, so that other work goes on. */
  prepare(): Promise<void> {
    if (this.#tree) return Promise.resolve();
    if (!this.#reading) {
      const missed: LogRecord[] = [];
      this.#reading = { missed, done: Promise.resolve().then(() => this.#read(missed)) };
    }
    return this.#reading.done;
  }

  note(record: LogRecord, changes: readonly Change[]): void {
    this.#reading?.missed.push(record);
    if (this.#tree) for (const { added } of changes) for (const entry of added) this.#tree.add(entry);
  }

  /** The journal is about to close. */
  stopReading(): void {
    this.#reading = undefined;
  }

  async #read(missed: readonly LogRecord[]): Promise<void> {
    const fold = new FullFold(this.#journal.header);
    try {
      await eachInTurn(this.#recordsWhileWanted(), (record) => void fold.apply(record));
      if (!this.#isWanted) return;
      for (const record of missed) if (record.seq > fold.state.seq) fold.apply(record);
      this.#tree = fold.tree;
    } finally {
      this.stopReading();
    }
  }

  get #isWanted(): boolean {
    return this.#reading !== undefined && !this.#tree;
  }

  *#recordsWhileWanted(): Generator<LogRecord> {
    if (!this.#isWanted) return;
    for (const record of this.#journal.records()) {
      yield record;
      if (!this.#isWanted) return;
    }
  }
}

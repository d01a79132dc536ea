import { randomUUID } from "node:crypto";
import type { Header, LogRecord } from "../../../events/records.ts";
import { foldLog, type SessionState } from "../../../projections/state.ts";

import type { Tree } from "../../../projections/tree.ts";

export const LOG_VERSION = 2;

export interface Loaded {
  state: SessionState;
  /** There if the whole log had to be read anyway. */
  tree?: Tree;
  warnings: string[];
}

/** Where a session's records are kept. It has one writer. */
export interface Journal {
  readonly header: Header;
  /** Missing for a log that lives in memory. */
  readonly path?: string;
  /** The latest time at which the writer before this one can still have been at work. */
  readonly abandonedAt?: number;
  /** Lets the next writer learn that time, should this one die. */
  showWorkWhile?(isAtWork: () => boolean): void;
  /** The fold of all that is there, and what was wrong with it. */
  load(): Loaded;
  /** If this throws, the record is not in the log. */
  append(record: LogRecord): void;
  /** Gives an empty journal its first records, all or none of them. */
  seed(records: Iterable<LogRecord>): void;
  /** Returns once all that was appended would outlast a power cut. */
  sync(): void;
  /** The same on another thread, since one sync can take a drive 20 ms. */
  flush(): Promise<void>;
  records(): Iterable<LogRecord>;
  /** Offers the state after the last record, in case it is worth keeping for the next `load`. */
  checkpoint(state: SessionState): void;
  close(): void;
}

export class MemoryJournal implements Journal {
  readonly header: Header;
  readonly #kept: LogRecord[];

  constructor(header: Header, records: LogRecord[] = []) {
    this.header = header;
    this.#kept = records;
  }

  load(): Loaded {
    const { state, tree } = foldLog(this.header, this.#kept);
    return { state, tree, warnings: [] };
  }

  append(record: LogRecord): void {
    this.#kept.push(record);
  }

  seed(records: Iterable<LogRecord>): void {
    for (const record of records) this.#kept.push(record);
  }

  records(): readonly LogRecord[] {
    return this.#kept;
  }

  sync(): void {}
  async flush(): Promise<void> {}
  checkpoint(): void {}
  close(): void {}
}

export function newHeader(fields: Pick<Header, "cwd"> & Partial<Pick<Header, "id" | "at" | "parent">>): Header {
  const { cwd, id = randomUUID(), at = Date.now(), parent } = fields;
  return { format: "reprise", version: LOG_VERSION, id, at, cwd, ...(parent && { parent }) };
}

/** The invariants, by their numbers in the docs. */
export const INVARIANTS = {
  1: "a turn has exactly one model call",
  2: "every tool call gets exactly one result, in call order, before the next request",
  3: "every request is valid",
  4: "no effect starts before its record is written, and no call that changes anything runs twice",
  5: "no call runs unless it was validated and allowed",
  6: "a queued message is delivered once, in order and in time, or handed back",
  7: "every run settles, and nothing runs after an abort",
  8: "the fold of the log equals the live state, with or without a snapshot",
  9: "a compaction parts no call from its result and forgets no file that it has room for",
  10: "each request extends the one before, unless a record says why not",
  11: "a move deletes nothing, and restores the model and thinking level",
  12: "undo puts back what the agent wrote, and loses nothing that anyone else did",
  13: "no turn starts past a limit, and the time limit ends a run",
  14: "a retry waits as asked, and a fallback comes only when retrying is of no use",
  15: "every background job is reported to have ended",
  16: "no held credential reaches a request, a log or an export",
  17: "what runs is what the model asked for, or what a recorded hook made of it",
  18: "nothing that a rule or the mode denies changes or reveals a file",
  19: "whatever leaves the context can be had back, and a stub is sent only after its record",
  20: "warming is sent only for a priced cache, is counted, and delays nothing",
  21: "a checkout at any record equals the files as they were, and undo then redo changes nothing",
  22: "guards outlast a crash, an undo and a fork",
  23: "no work starts in a pause",
  replay: "every run replays",
} as const;

export type Invariant = keyof typeof INVARIANTS;

export class Violation extends Error {
  readonly invariant: Invariant;

  constructor(invariant: Invariant, detail: string) {
    super(`Invariant ${invariant} (${INVARIANTS[invariant]}) is broken: ${detail}`);
    this.invariant = invariant;
  }
}

/** Throws unless the condition holds. */
export type Demand = (invariant: Invariant, condition: unknown, detail: string) => void;

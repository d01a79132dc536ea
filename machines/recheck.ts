import type { LogRecord } from "../events/records.ts";
import { FINGERPRINT } from "./fingerprint.ts";
import { type Charts, type Step, step } from "./step.ts";

/** Where a log and this program's reading of it part ways. `expected` is what the log says. */
export interface Divergence {
  seq: number;
  what: string;
  expected: unknown;
  found: unknown;
}

/** Whether today's charts wrote the records from this one on, given whether they wrote those before. */
export function isOwnFrom({ event }: LogRecord, wasOwn: boolean): boolean {
  return event.type === "session.opened" ? event.charts === FINGERPRINT : wasOwn;
}

export function firstDivergence(comparisons: readonly Divergence[]): Divergence | undefined {
  return comparisons.find(({ expected, found }) => JSON.stringify(expected) !== JSON.stringify(found));
}

/** Steps through a record again. Other charts had other states, so of their records only the decisions are compared. */
export function recheck(charts: Charts, record: LogRecord, isOwn: boolean): { step?: Step; divergence?: Divergence } {
  const { seq, event, moves, facts = [] } = record;
  let stepped: Step | undefined;
  try {
    stepped = step(charts, record);
  } catch {
    // An event that no chart can make sense of is one that none takes.
  }
  const refusal = `no chart takes ${event.type} here`;
  const decisions = (all: readonly { type: string }[]): string[] => all.map(({ type }) => type);
  const divergence = firstDivergence(
    isOwn
      ? [
          { seq, what: "the moves", expected: moves, found: stepped?.moves ?? refusal },
          { seq, what: "the facts", expected: facts, found: stepped?.facts },
        ]
      : [
          {
            seq,
            what: "the decisions",
            expected: decisions(facts),
            found: stepped ? decisions(stepped.facts) : refusal,
          },
        ],
  );
  return { step: stepped, divergence };
}

import type { Policy } from "../events/policy.ts";
import type { CallReport } from "./signals.ts";

export interface Repetition {
  /** The fingerprints of the calls of the last turns. */
  recent: number[][];
  /** How many turns in a row have brought nothing new, counting the one that they repeat. */
  turns: number;
}

export const NO_REPETITION: Repetition = { recent: [], turns: 0 };

export function trackRepetition(
  { recent, turns }: Repetition,
  calls: readonly CallReport[],
  { loopGuard }: Policy,
): Repetition {
  const fingerprints = calls.flatMap(({ fingerprint, waits }) => (waits ? [] : [fingerprint]));
  if (!loopGuard || !fingerprints.length) return NO_REPETITION;
  const nothingNew = fingerprints.every((fingerprint) => recent.some((turn) => turn.includes(fingerprint)));
  return { recent: [...recent, fingerprints].slice(-loopGuard.remembered), turns: nothingNew ? turns + 1 : 1 };
}

export const NUDGE_AFTER_TURNS = 5;
export const STOP_AFTER_TURNS = 20;

/** A cycle of up to this many turns counts as repetition too. */
const REMEMBERED_TURNS = 8;

export const NUDGE =
  `For ${NUDGE_AFTER_TURNS} turns you have made the same tool calls and got the same results. ` +
  "Another repeat will tell you nothing new. Try something different, or stop and tell the user what is in the way.";

export interface Repetition {
  /** The fingerprints of the calls of the last turns. */
  recent: number[][];
  /** How many turns in a row have brought nothing new, counting the one that they repeat. */
  turns: number;
}

export const NO_REPETITION: Repetition = { recent: [], turns: 0 };

export function trackRepetition({ recent, turns }: Repetition, fingerprints: number[]): Repetition {
  if (!fingerprints.length) return NO_REPETITION;
  const nothingNew = fingerprints.every((fingerprint) => recent.some((turn) => turn.includes(fingerprint)));
  return { recent: [...recent.slice(1 - REMEMBERED_TURNS), fingerprints], turns: nothingNew ? turns + 1 : 1 };
}

import type { LogRecord } from "../../../events/records.ts";
import { edgeId } from "../../../machines/describe.ts";
import { type Divergence, isOwnFrom, recheck } from "../../../machines/recheck.ts";
import { type Charts, CLOSED, type Step, step } from "../../../machines/step.ts";
import { openingOf } from "../../../projections/activity.ts";
import type { SessionState } from "../../../projections/state.ts";
import { CHECKPOINT_EVERY } from "./folds.ts";
import { comesToRest } from "./outline.ts";
import { countUpTo, Occurrences } from "./sorted.ts";

interface Rest {
  index: number;
  state: SessionState;
}

/** A seek that would step through more records than this waits for the background instead. */
const LONGEST_RUN_UP = 400;

export interface Stepped {
  before: Charts;
  /** Missing if the charts refuse the event. */
  step?: Step;
  divergence?: Divergence;
}

/** The charts of a session at rest, as a process would start them. They lack whatever goes on beside a run. */
function chartsAtRest({ seq, at, cwd, activity }: SessionState): Charts {
  const { policy } = activity;
  return (
    step(CLOSED, { seq, at, event: { type: "session.opened", cwd, policy, ...openingOf(activity) } })?.charts ?? CLOSED
  );
}

/**
 * The charts at every record. They can start afresh wherever the session rests, so a seek rarely waits for the
 * background, and a divergence spoils one run only.
 */
export class Steps {
  done: number = 0;
  /** The records that took each edge. */
  readonly taken: Occurrences = new Occurrences();
  /** The first divergence of each trace. The others follow from it. */
  readonly divergences: Divergence[] = [];
  readonly #rests: Rest[] = [];
  readonly #checkpoints: Charts[] = [CLOSED];
  #charts = CLOSED;
  #isAstray = false;
  #isOwn = true;
  readonly #records: readonly LogRecord[];

  constructor(records: readonly LogRecord[]) {
    this.#records = records;
  }

  /** Each record must be folded before it is stepped. */
  noteFolded(index: number, state: SessionState): void {
    if (comesToRest(this.#records[index] as LogRecord)) this.#rests.push({ index, state });
  }

  advance(): void {
    const record = this.#records[this.done] as LogRecord;
    this.#isOwn = isOwnFrom(record, this.#isOwn);
    const { step, divergence } = recheck(this.#charts, record, this.#isOwn);
    for (const { edge } of step?.hops ?? []) this.taken.add(edgeId(edge), this.done);
    if (divergence && this.#isOwn && !this.#isAstray) this.divergences.push(divergence);
    const rest = this.#restBefore(this.done + 1);
    const isAtRest = rest?.index === this.done && (this.#isAstray || divergence !== undefined);
    this.#charts = isAtRest ? chartsAtRest(rest.state) : (step?.charts ?? this.#charts);
    this.#isAstray = !isAtRest && (this.#isAstray || divergence !== undefined);
    if (++this.done % CHECKPOINT_EVERY === 0) this.#checkpoints.push(this.#charts);
  }

  /** The record must be folded. Undefined until there is a point near enough to start from. */
  at(index: number): Stepped | undefined {
    const nth = Math.min(Math.floor(index / CHECKPOINT_EVERY), this.#checkpoints.length - 1);
    const rest = index < this.done ? undefined : this.#restBefore(index);
    const start = Math.max(nth * CHECKPOINT_EVERY, rest ? rest.index + 1 : 0);
    if (index - start > LONGEST_RUN_UP) return undefined;
    let charts = rest?.index === start - 1 ? chartsAtRest(rest.state) : (this.#checkpoints[nth] as Charts);
    for (const record of this.#records.slice(start, index))
      charts = recheck(charts, record, false).step?.charts ?? charts;
    const record = this.#records[index] as LogRecord;
    const divergence = this.divergences.find(({ seq }) => seq === record.seq);
    return { before: charts, step: recheck(charts, record, false).step, divergence };
  }

  #restBefore(index: number): Rest | undefined {
    return this.#rests[countUpTo(this.#rests, index - 1, (rest) => rest.index) - 1];
  }
}

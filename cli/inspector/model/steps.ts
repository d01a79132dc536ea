import { dequal } from "dequal/lite";
import type { LogRecord } from "../../../events/records.ts";
import { type Divergence, recheck } from "../../../machines/recheck.ts";
import { type Charts, CLOSED, type Step, step } from "../../../machines/step.ts";
import { openingOf } from "../../../projections/activity.ts";
import type { SessionState } from "../../../projections/state.ts";
import { edgesTaken } from "./charts.ts";
import { CHECKPOINT_EVERY } from "./folds.ts";
import { comesToRest, type Outline } from "./outline.ts";
import { countUpTo, Occurrences } from "./sorted.ts";

interface Rest {
  index: number;
  state: SessionState;
}

/** A seek that would step through more records than this waits for the background instead. */
const LONGEST_RUN_UP = 400;

export interface Stepped {
  before: Charts;
  /** Missing if the charts refuse the event, or if other charts wrote it and moved otherwise. */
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
  readonly #outline: Outline;
  readonly #records: readonly LogRecord[];

  constructor(records: readonly LogRecord[], outline: Outline) {
    this.#records = records;
    this.#outline = outline;
  }

  /** Each record must be folded before it is stepped. */
  noteFolded(index: number, state: SessionState): void {
    if (comesToRest(this.#records[index] as LogRecord)) this.#rests.push({ index, state });
  }

  advance(): void {
    const record = this.#records[this.done] as LogRecord;
    const isOwn = !this.#outline.isForeign(this.done);
    const { step, divergence } = recheck(this.#charts, record, isOwn);
    for (const id of edgesTaken(record, this.#trusted(step, this.done))) this.taken.add(id, this.done);
    if (divergence && isOwn && !this.#isAstray) this.divergences.push(divergence);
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
    return { before: charts, step: this.#trusted(recheck(charts, record, false).step, index), divergence };
  }

  /** Today's charts can explain a record of other charts only where they make the same moves. */
  #trusted(step: Step | undefined, index: number): Step | undefined {
    return !this.#outline.isForeign(index) || dequal(step?.moves, this.#records[index]?.moves) ? step : undefined;
  }

  #restBefore(index: number): Rest | undefined {
    return this.#rests[countUpTo(this.#rests, index - 1, (rest) => rest.index) - 1];
  }
}

import { type ChartName, chartOf } from "../../../events/actor-names.ts";
import type { LogRecord } from "../../../events/records.ts";
import { isOwnFrom } from "../../../machines/recheck.ts";
import { type Mark, marksIn } from "../../../projections/inspect/marks.ts";
import { Timeline } from "../../../projections/inspect/timeline.ts";
import { FINAL_STATES, lineageOf } from "./charts.ts";
import { CHECKPOINT_EVERY } from "./folds.ts";
import { countUpTo, Occurrences } from "./sorted.ts";

/** Each live chart's actor and the path of its state, parents first. */
export type Positions = readonly (readonly [string, string])[];

export function marksOf({ event, facts = [] }: LogRecord): Mark[] {
  return [...new Set([event, ...facts].flatMap(marksIn))].filter((mark) => mark !== undefined);
}

/** The session chart has come to rest in this record, so no chart of a run is live. */
export function comesToRest({ moves }: LogRecord): boolean {
  return moves.findLast(([actor]) => actor === "session")?.[2] === "open.idle";
}

const BESIDE_A_RUN: ReadonlySet<ChartName> = new Set(["session", "input", "shell", "cache"]);

interface Passage {
  origin: string;
  entered: string[];
  ends: boolean;
}

/** All that the records say by themselves. It needs no replay, so it is there as soon as the log is read. */
export class Outline {
  readonly timeline: Timeline = new Timeline();
  readonly marks: Occurrences<Mark> = new Occurrences();
  /** Entries into each state, by its id. */
  readonly visits: Occurrences = new Occurrences();
  readonly requests: number[] = [];
  length: number = 0;
  /** The records at which other charts than today's took over, or gave back. */
  readonly handovers: number[] = [];
  readonly #records: readonly LogRecord[];
  readonly #live = new Map<string, string>();
  /** Where the charts stood before every so many records. */
  readonly #checkpoints: Positions[] = [];
  readonly #passages = new Map<string, Passage>();

  constructor(records: readonly LogRecord[]) {
    this.#records = records;
  }

  catchUp(): void {
    for (; this.length < this.#records.length; this.length++)
      this.#add(this.#records[this.length] as LogRecord, this.length);
  }

  positionsAfter(index: number): Positions {
    const nth = Math.floor(index / CHECKPOINT_EVERY);
    const live = new Map(this.#checkpoints[nth]);
    for (const record of this.#records.slice(nth * CHECKPOINT_EVERY, index + 1)) this.#move(live, record);
    return [...live];
  }

  #add(record: LogRecord, index: number): void {
    this.timeline.apply(record);
    for (const mark of marksOf(record)) this.marks.add(mark, index);
    if (record.event.type === "request.built") this.requests.push(index);
    const wasOwn = this.handovers.length % 2 === 0;
    if (isOwnFrom(record, wasOwn) !== wasOwn) this.handovers.push(index);
    if (index % CHECKPOINT_EVERY === 0) this.#checkpoints.push([...this.#live]);
    this.#move(this.#live, record, (state) => this.visits.add(state, index));
  }

  #move(live: Map<string, string>, record: LogRecord, onEntry?: (state: string) => void): void {
    if (record.event.type === "session.opened") live.clear();
    for (const [actor, from, to] of record.moves) {
      const { origin, entered, ends } = this.#passage(chartOf(actor), from, to);
      if (!live.has(actor)) onEntry?.(origin);
      for (const state of entered) onEntry?.(state);
      if (ends) live.delete(actor);
      else live.set(actor, to);
    }
    // A lost line may have held the end of a chart.
    if (comesToRest(record)) for (const actor of live.keys()) if (!BESIDE_A_RUN.has(chartOf(actor))) live.delete(actor);
  }

  isForeign(index: number): boolean {
    return countUpTo(this.handovers, index) % 2 === 1;
  }

  #passage(chart: string, from: string, to: string): Passage {
    const key = `${chart} ${from} ${to}`;
    let passage = this.#passages.get(key);
    if (!passage) {
      const left = from === to ? [] : lineageOf(chart, from);
      const entered = lineageOf(chart, to).filter((state) => !left.includes(state));
      passage = { origin: `${chart}.${from}`, entered, ends: FINAL_STATES.has(`${chart}.${to}`) };
      this.#passages.set(key, passage);
    }
    return passage;
  }
}

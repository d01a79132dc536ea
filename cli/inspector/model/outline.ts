import { type ChartName, chartOf } from "../../../events/actor-names.ts";
import type { LogRecord } from "../../../events/records.ts";
import { isOwnFrom } from "../../../machines/recheck.ts";
import { type Mark, marksIn } from "../../../projections/inspect/marks.ts";
import { Timeline } from "../../../projections/inspect/timeline.ts";
import { FINAL_STATES, lineageOf } from "./charts.ts";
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
  /** After each record. */
  readonly positions: Positions[] = [];
  /** The records at which other charts than today's took over, or gave back. */
  readonly handovers: number[] = [];
  readonly #live = new Map<string, Positions[number]>();
  readonly #passages = new Map<string, Passage>();

  add(record: LogRecord): void {
    const index = this.positions.length;
    const { event, moves } = record;
    this.timeline.apply(record);
    for (const mark of marksOf(record)) this.marks.add(mark, index);
    if (event.type === "request.built") this.requests.push(index);

    const wasOwn = this.handovers.length % 2 === 0;
    if (isOwnFrom(record, wasOwn) !== wasOwn) this.handovers.push(index);
    if (event.type === "session.opened") this.#live.clear();
    for (const [actor, from, to] of moves) {
      const { entered, ends } = this.#passage(chartOf(actor), from, to);
      if (!this.#live.has(actor)) this.visits.add(`${chartOf(actor)}.${from}`, index);
      for (const state of entered) this.visits.add(state, index);
      if (ends) this.#live.delete(actor);
      else this.#live.set(actor, [actor, to]);
    }
    // A lost line may have held the end of a chart.
    if (comesToRest(record))
      for (const actor of this.#live.keys()) if (!BESIDE_A_RUN.has(chartOf(actor))) this.#live.delete(actor);
    this.positions.push(moves.length ? [...this.#live.values()] : (this.positions.at(-1) ?? []));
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
      passage = { entered, ends: FINAL_STATES.has(`${chart}.${to}`) };
      this.#passages.set(key, passage);
    }
    return passage;
  }
}

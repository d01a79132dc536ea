import type { Cancellation, Effect } from "../events/effects.ts";
import type { Event } from "../events/events.ts";
import type { Fact } from "../events/facts.ts";
import type { LogRecord, Transition } from "../events/records.ts";
import { type Position, start } from "./drive.ts";
import type { ChartEvent, Order } from "./kit.ts";
import type { SessionContext } from "./session.ts";
import type { Signal } from "./signals.ts";
import type { Hop } from "./transition.ts";

export interface LiveChart extends Position {
  readonly parent?: string;
  /** The id of the effect whose outcome this chart waits for. */
  readonly awaited?: number;
}

/** Every chart that has not ended, parents before their children, and how many of each kind there have been. */
export interface Charts {
  readonly live: ReadonlyMap<string, LiveChart>;
  readonly counts: Readonly<Record<string, number>>;
}

/** The state of each live chart, by its actor's name. */
export function statesOf({ live }: Charts): Record<string, string> {
  return Object.fromEntries([...live].map(([actor, { state }]) => [actor, state.path]));
}

export interface Step {
  charts: Charts;
  moves: Transition[];
  facts: Fact[];
  effects: Effect[];
  /** The effects that are no longer awaited, and those that are to hurry. */
  cancellations: Cancellation[];
  /** Every edge taken, also those that stay in their state. */
  hops: (Hop & { actor: string })[];
}

export type Stamped = Pick<LogRecord, "seq" | "at" | "event">;

export const CLOSED: Charts = {
  live: new Map([["session", start("session", undefined)]]),
  counts: {},
};

/** Reports from an effect that goes on. They are logged whether or not a chart has an edge for them. */
const PROGRESS: ReadonlySet<string> = new Set(["model.started", "model.progressed", "tool.progressed", "file.saved"]);

class Stepper {
  readonly live: Map<string, LiveChart>;
  readonly result: Step;
  readonly #counts: Record<string, number>;
  readonly #mail: { actor: string; event: Event | Signal }[] = [];
  readonly #stamp: Stamped;

  constructor({ live, counts }: Charts, stamp: Stamped) {
    this.live = new Map(live);
    this.#counts = { ...counts };
    this.#stamp = stamp;
    const charts = { live: this.live, counts: this.#counts };
    this.result = { charts, moves: [], facts: [], effects: [], cancellations: [], hops: [] };
  }

  /** Gives an event to these charts, then passes signals around until none is left. */
  run(actors: Iterable<string>, event: Event): void {
    for (const actor of actors) this.#mail.push({ actor, event });
    for (const letter of this.#mail) this.#deliver(letter.actor, letter.event);
  }

  #setAwaited(actor: string, awaited: number | undefined): void {
    const { state, context, parent } = this.live.get(actor) as LiveChart;
    this.live.set(actor, { state, context, parent, awaited });
  }

  release(actor: string): void {
    const id = this.live.get(actor)?.awaited;
    if (id === undefined) return;
    this.#setAwaited(actor, undefined);
    this.result.cancellations.push({ actor, id });
  }

  #deliver(actor: string, event: Event | Signal): void {
    const chart = this.live.get(actor);
    if (!chart) return;
    const { policy, queue } = (this.live.get("session") as LiveChart).context as SessionContext;
    const world = { self: actor, seq: this.#stamp.seq, at: this.#stamp.at, policy, queue };
    const { state, context, outputs, hops } = chart.state.drive(
      chart.context,
      Object.assign({ world }, event) as ChartEvent,
    );
    this.live.set(actor, { state, context, parent: chart.parent, awaited: chart.awaited });
    for (const hop of hops) {
      this.result.hops.push({ actor, from: hop.from, to: hop.to, edge: hop.edge });
      if (hop.edge.target) this.result.moves.push([actor, hop.from, hop.to]);
    }
    for (const output of outputs) this.#collect(actor, chart, output);
    if (!state.isFinal) return;
    this.release(actor);
    this.live.delete(actor);
  }

  #collect(actor: string, { parent, awaited }: LiveChart, output: Order): void {
    switch (output.kind) {
      case "perform":
        this.release(actor);
        this.#setAwaited(actor, this.#stamp.seq);
        this.result.effects.push({ ...output.effect, actor, id: this.#stamp.seq, deadlineMs: output.deadlineMs });
        break;
      case "release":
        this.release(actor);
        break;
      case "hurry":
        if (awaited !== undefined) this.result.cancellations.push({ actor, id: awaited, graceMs: output.graceMs });
        break;
      case "announce":
        this.result.facts.push({ ...output.fact, actor });
        break;
      case "spawn": {
        if (!output.actor) this.#counts[output.chart] = (this.#counts[output.chart] ?? 0) + 1;
        const child = output.actor ?? `${output.chart}:${this.#counts[output.chart]}`;
        const { state, context } = start(output.chart, output.input);
        this.live.set(child, { state, context, parent: actor, awaited: undefined });
        if (output.begins) this.#mail.push({ actor: child, event: { type: "begin" } });
        break;
      }
      case "tell":
        this.#mail.push({ actor: output.actor ?? (parent as string), event: output.signal });
        break;
    }
  }
}

function recipientsOf(event: Event, { live }: Charts): string[] {
  if ("actor" in event) return [event.actor];
  if (event.type === "approval.decided") return [event.call];
  return event.type === "abort.requested" || event.type === "retry.abandoned" ? [...live.keys()] : ["session"];
}

/**
 * Turns one event into the next state of the charts and what is to be done about it. It is pure.
 * The result is undefined for an event that changes nothing: a command that the present state has no edge for, or the
 * outcome of an effect that is no longer awaited. Such an event is not logged.
 */
export function step(charts: Charts, stamp: Stamped): Step | undefined {
  const { event } = stamp;
  const isOutcome = "actor" in event;
  if (isOutcome && charts.live.get(event.actor)?.awaited !== event.effect) return undefined;

  const stepper = new Stepper(event.type === "session.opened" ? { ...CLOSED, counts: event.counts } : charts, stamp);
  const goesOn = PROGRESS.has(event.type) || event.type === "tool.requested" || event.type === "deadline.passed";
  if (isOutcome && !goesOn) stepper.release(event.actor);
  stepper.run(recipientsOf(event, charts), event);

  const { result } = stepper;
  // An effect that is overdue is dropped, unless its chart has just given it a grace.
  if (event.type === "deadline.passed" && stepper.live.get(event.actor)?.awaited === event.effect) {
    if (!result.cancellations.some(({ actor }) => actor === event.actor)) stepper.release(event.actor);
  }
  return result.hops.length || PROGRESS.has(event.type) ? result : undefined;
}

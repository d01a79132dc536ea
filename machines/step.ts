import { type ChartName, chartOf } from "../events/actor-names.ts";
import type { Cancellation, Effect } from "../events/effects.ts";
import type { Event } from "../events/events.ts";
import type { Fact } from "../events/facts.ts";
import type { LogRecord, Transition } from "../events/records.ts";
import { chartNamed } from "./charts.ts";
import type { Order } from "./kit.ts";
import { holding, type Pause, releasing, STEPPING } from "./pause.ts";
import type { SessionContext } from "./session.ts";
import type { Signal } from "./signals.ts";
import { type Hop, type Position, start, transition } from "./transition.ts";

interface LiveChart extends Position {
  readonly parent?: string;
  /** The id of the effect whose outcome this chart waits for. */
  readonly awaited?: number;
}

/** Every chart that has not ended, parents before their children, and how many of each kind there have been. */
export interface Charts {
  readonly live: ReadonlyMap<string, LiveChart>;
  readonly counts: Readonly<Record<string, number>>;
  readonly pause?: Pause;
}

/** The state of each live chart, by its actor's name. */
export function statesOf({ live }: Charts): Record<string, string> {
  return Object.fromEntries([...live].map(([actor, { path }]) => [actor, path]));
}

function sessionIn({ live }: Charts): LiveChart {
  return live.get("session") as LiveChart;
}

export function isRunning(charts: Charts): boolean {
  return sessionIn(charts).path === "open.running";
}

/** Whether an input is still on its way to the queue. */
export function isReviewing(charts: Charts): boolean {
  return (sessionIn(charts).snapshot.context as SessionContext).inputs.length > 0;
}

/** The user's own commands, and the warming of the cache, go on beside an idle session. */
export function isIdle(charts: Charts): boolean {
  const { path } = sessionIn(charts);
  return (path === "open.idle" || path === "closed") && !isReviewing(charts);
}

export interface Step {
  charts: Charts;
  moves: Transition[];
  facts: Fact[];
  effects: Effect[];
  /** The effects that are no longer awaited, and those that are to hurry. */
  cancellations: Cancellation[];
  /** Whether all that is under way was aborted. */
  aborts: boolean;
  /** Every edge taken, also those that stay in their state. */
  hops: (Hop & { actor: string })[];
}

export type Stamped = Pick<LogRecord, "seq" | "at" | "event">;

export const CLOSED: Charts = {
  live: new Map([["session", start(chartNamed("session"))]]),
  counts: {},
};

/** Reports from an effect that goes on. They are logged whether or not a chart has an edge for them. */
const PROGRESS: ReadonlySet<string> = new Set(["model.started", "model.progressed", "tool.progressed", "file.saved"]);

const FOR_ALL: ReadonlySet<string> = new Set([
  "abort.requested",
  "retry.abandoned",
  "guards.changed",
  "shell.cancelled",
]);

class Stepper {
  readonly live: Map<string, LiveChart>;
  readonly result: Step;
  readonly #mail: { actor: string; event: Event | Signal }[] = [];
  readonly #stamp: Stamped;
  readonly #pause?: Pause;

  constructor({ live, counts, pause }: Charts, stamp: Stamped) {
    this.#pause = pause;
    this.live = new Map(live);
    this.#stamp = stamp;
    this.result = {
      charts: { live: this.live, counts },
      moves: [],
      facts: [],
      effects: [],
      cancellations: [],
      aborts: stamp.event.type === "abort.requested",
      hops: [],
    };
  }

  /** Gives an event to these charts, then passes signals around until none is left. */
  run(actors: Iterable<string>, event: Event): void {
    for (const actor of actors) this.#mail.push({ actor, event });
    for (const letter of this.#mail) this.#deliver(letter.actor, letter.event);
  }

  #setAwaited(actor: string, awaited: number | undefined): void {
    const { snapshot, path, parent } = this.live.get(actor) as LiveChart;
    this.live.set(actor, { snapshot, path, parent, awaited });
  }

  release(actor: string): void {
    const id = this.live.get(actor)?.awaited;
    if (id === undefined) return;
    this.#setAwaited(actor, undefined);
    this.result.cancellations.push({ actor, id });
  }

  #nextOf(chart: ChartName): string {
    const counts = { ...this.result.charts.counts };
    counts[chart] = (counts[chart] ?? 0) + 1;
    this.result.charts = { live: this.live, counts };
    return `${chart}:${counts[chart]}`;
  }

  #deliver(actor: string, event: Event | Signal): void {
    const chart = this.live.get(actor);
    if (!chart) return;
    const { policy, guards, queue, jobs, breakpoints } = sessionIn(this.result.charts).snapshot
      .context as SessionContext;
    const isHeld = this.#pause?.facts.some((fact) => fact.actor === actor);
    const world = {
      isHeld,
      self: actor,
      seq: this.#stamp.seq,
      at: this.#stamp.at,
      policy,
      guards,
      queue,
      jobs,
      breakpoints,
    };
    const { snapshot, path, orders, hops } = transition(chart, Object.assign({ world }, event));
    this.live.set(actor, { snapshot, path, parent: chart.parent, awaited: chart.awaited });
    for (const hop of hops) {
      this.result.hops.push({ actor, from: hop.from, to: hop.to, edge: hop.edge });
      if (hop.edge.target) this.result.moves.push([actor, hop.from, hop.to]);
    }
    for (const order of orders) this.#collect(actor, chart, order);
    if (snapshot.status !== "done") return;
    this.release(actor);
    this.live.delete(actor);
  }

  #collect(actor: string, { parent, awaited }: LiveChart, order: Order): void {
    switch (order.kind) {
      case "perform":
        this.release(actor);
        this.#setAwaited(actor, this.#stamp.seq);
        this.result.effects.push(
          Object.assign({ actor, id: this.#stamp.seq, deadlineMs: order.deadlineMs }, order.effect),
        );
        break;
      case "release":
        this.release(actor);
        break;
      case "hurry":
        if (awaited !== undefined) this.result.cancellations.push({ actor, id: awaited, graceMs: order.graceMs });
        break;
      case "abortAll":
        this.result.aborts = true;
        for (const other of this.live.keys())
          if (other !== actor) this.#mail.push({ actor: other, event: order.event });
        break;
      case "announce":
        this.result.facts.push(Object.assign({}, order.fact, { actor }));
        break;
      case "spawn": {
        const child = order.actor ?? this.#nextOf(order.chart);
        const { snapshot, path } = start(chartNamed(order.chart), order.input);
        this.live.set(child, { snapshot, path, parent: actor, awaited: undefined });
        if (order.begins) this.#mail.push({ actor: child, event: { type: "begin" } });
        break;
      }
      case "tellAll":
        for (const other of this.live.keys())
          if (chartOf(other) === order.chart) this.#mail.push({ actor: other, event: order.signal });
        break;
      case "tell":
        this.#mail.push({ actor: order.actor ?? (parent as string), event: order.signal });
        break;
    }
  }
}

function recipientsOf(event: Event, { live }: Charts): string[] {
  if ("actor" in event) return [event.actor];
  if (event.type === "approval.decided") return [event.call];
  return FOR_ALL.has(event.type) ? [...live.keys()] : ["session"];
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
  const liftsPause = event.type === "pause.lifted" && charts.pause?.isStepping === false;
  if (!result.hops.length && !liftsPause && !PROGRESS.has(event.type)) return undefined;
  const pause = pauseAfter(result, event, event.type === "session.opened" ? undefined : charts.pause);
  if (pause) result.charts = { ...result.charts, pause };
  return result;
}

/** Only a run pauses, and only where somebody is there to lift the pause. An abort lifts it too. */
function pauseAfter(result: Step, event: Event, before: Pause | undefined): Pause | undefined {
  const { breakpoints, policy } = sessionIn(result.charts).snapshot.context as SessionContext;
  if (!before && !breakpoints) return undefined;
  if (event.type === "pause.lifted" || result.aborts || !policy.canAsk || !isRunning(result.charts)) {
    if (before) releasing(result, before);
    return event.type === "pause.lifted" && event.step ? STEPPING : undefined;
  }
  const toolOf = (actor: string): string => result.charts.live.get(actor)?.snapshot.context.name;
  return holding(result, before, breakpoints, toolOf);
}

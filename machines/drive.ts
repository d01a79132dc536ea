// For every event, XState works out anew which guards to ask and which states to leave and enter. That is most of the
// cost of a step, and it depends only on the state, the type of the event and the guards' answers. So the calls that
// XState makes are kept as a route, and the next event that gets the same answers follows that route.
import type { AnyMachineSnapshot } from "xstate";
import type { ChartName } from "../events/actor-names.ts";
import { CHARTS } from "./charts.ts";
import type { ChartEvent, Order } from "./kit.ts";
import { type Args, type Call, type Trail, withTrail } from "./trail.ts";
import { gather, type Hop, initialSnapshot, pathOf, transition } from "./transition.ts";

/** Where a chart stands. */
export interface Position {
  readonly state: ChartState;
  readonly context: object;
}

export interface Driven extends Position {
  readonly outputs: readonly Order[];
  readonly hops: readonly Hop[];
}

/** Only a guard that says no leads to `otherwise`. */
type Stop = Call & { next?: Route; otherwise?: Route };
type Route = Stop | { kind: "end"; state: ChartState; hops: readonly Hop[] };

function sideAfter(kind: Call["kind"], result: unknown): "next" | "otherwise" {
  return kind === "guard" && !result ? "otherwise" : "next";
}

function joined(route: Route | undefined, [call, ...rest]: Trail, end: Route): Route {
  if (!call) return end;
  const stop = (route as Stop | undefined) ?? {
    kind: call.kind,
    part: call.part,
    next: undefined,
    otherwise: undefined,
  };
  const side = sideAfter(call.kind, call.result);
  stop[side] = joined(stop[side], rest, end);
  return stop;
}

/** Undefined where a guard gives an answer that it has not given there before. */
function follow(start: Route | undefined, context: object, event: ChartEvent): Driven | undefined {
  const outputs: Order[] = [];
  let args: Args = { context, event };
  let route = start;
  while (route && route.kind !== "end") {
    const result = route.part(args);
    if (route.kind === "assignment") args = { context: Object.assign({}, args.context, result), event };
    else if (route.kind === "action") gather(outputs, result as Order | Order[]);
    route = sideAfter(route.kind, result) === "next" ? route.next : route.otherwise;
  }
  return route && { state: route.state, context: args.context, outputs, hops: route.hops };
}

/** One state of one chart, with the routes that are known to lead from it. */
export class ChartState {
  readonly path: string;
  readonly isFinal: boolean;
  /** XState's snapshot of this state, without a context. */
  readonly snapshot: AnyMachineSnapshot;
  readonly #routes = new Map<string, Route>();
  readonly #siblings: Map<string, ChartState>;

  constructor(snapshot: AnyMachineSnapshot, siblings: Map<string, ChartState> = new Map()) {
    this.path = pathOf(snapshot);
    this.isFinal = snapshot.status === "done";
    this.snapshot = { ...snapshot, context: undefined };
    this.#siblings = siblings.set(this.path, this);
  }

  /** Gives what `transition` gives. */
  drive(context: object, event: ChartEvent): Driven {
    return follow(this.#routes.get(event.type), context, event) ?? this.#explore(context, event);
  }

  #explore(context: object, event: ChartEvent): Driven {
    const trail: Trail = [];
    const { snapshot, outputs, hops } = transition({ ...this.snapshot, context }, Object.assign({ trail }, event));
    const state = this.#siblings.get(pathOf(snapshot)) ?? new ChartState(snapshot, this.#siblings);
    this.#routes.set(event.type, joined(this.#routes.get(event.type), trail, { kind: "end", state, hops }));
    return { state, context: snapshot.context, outputs, hops };
  }
}

const initialStates: Partial<Record<ChartName, ChartState>> = {};

/** No chart does anything before its first event, so each always begins in the same state. */
export function start(chart: ChartName, input: unknown): Position {
  const { context } = CHARTS[chart].config;
  initialStates[chart] ??= new ChartState(initialSnapshot(withTrail(CHARTS[chart]), input));
  return { state: initialStates[chart], context: typeof context === "function" ? context({ input }) : context };
}

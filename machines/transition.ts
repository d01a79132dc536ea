// The one seam to XState. Its public `transition()` builds a whole actor for each call, and does not tell which edges
// were taken. This gives a machine the scope that an actor would, which is why XState's version is pinned.
import type {
  AnyActorScope,
  AnyMachineSnapshot,
  AnyStateMachine,
  AnyTransitionDefinition,
  ExecutableActionObject,
  InspectedMicrostepEvent,
  StateValue,
} from "xstate";
import type { Order } from "./kit.ts";

/** One edge that a chart took. */
export interface Hop {
  from: string;
  to: string;
  edge: AnyTransitionDefinition;
}

/** Where a chart stands. `path` is its state, such as `calling.streaming`. */
export interface Position {
  readonly snapshot: AnyMachineSnapshot;
  readonly path: string;
}

interface Taken {
  snapshot: AnyMachineSnapshot;
  path: string;
  orders: Order[];
  hops: Hop[];
}

/** No chart has parallel regions. */
function pathOf(value: StateValue): string {
  if (typeof value === "string") return value;
  const name = Object.keys(value)[0] as string;
  return `${name}.${pathOf(value[name] as StateValue)}`;
}

/** The transition under way. */
let taken: Taken;

function collectOrders({ exec, info, params }: ExecutableActionObject): void {
  const given = exec?.(info, params) as unknown as Order | Order[];
  if (Array.isArray(given)) for (const order of given) taken.orders.push(order);
  else taken.orders.push(given);
}

/** A scope that collects what actions return and which edges are taken, and starts nothing. */
const SCOPE = {
  self: {},
  get actionExecutor(): typeof collectOrders {
    return collectOrders;
  },
  // XState offers a wrapper that lists the actions. Nobody reads that list, and only a full collection would free it.
  set actionExecutor(_wrapper: typeof collectOrders) {},
  system: {
    _sendInspectionEvent({ snapshot, _transitions: edges }: InspectedMicrostepEvent): void {
      const edge = edges[0];
      if (!edge) return;
      const to = pathOf((snapshot as AnyMachineSnapshot).value);
      taken.hops.push({ from: taken.path, to, edge });
      taken.path = to;
    },
  },
} as unknown as AnyActorScope;

const firstSnapshots = new Map<AnyStateMachine, AnyMachineSnapshot>();

/** No chart does anything before its first event, so its beginnings differ only in their context. */
export function start(chart: AnyStateMachine, input?: unknown): Position {
  const first = firstSnapshots.get(chart) ?? chart.getInitialSnapshot(SCOPE, input);
  firstSnapshots.set(chart, first);
  const { context } = chart.config;
  const snapshot = typeof context === "function" ? { ...first, context: context({ input }) } : first;
  return { snapshot, path: pathOf(snapshot.value) };
}

/** One pure transition of one chart, through all its transient states. */
export function transition({ snapshot, path }: Position, event: { type: string }): Readonly<Taken> {
  taken = { snapshot, path, orders: [], hops: [] };
  taken.snapshot = snapshot.machine.transition(snapshot, event, SCOPE);
  return taken;
}

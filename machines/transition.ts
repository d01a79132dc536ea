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

/** No chart has parallel regions. */
function pathOf(value: StateValue): string {
  if (typeof value === "string") return value;
  const name = Object.keys(value)[0] as string;
  return `${name}.${pathOf(value[name] as StateValue)}`;
}

/** A scope that collects what actions return, and starts nothing. */
function inertScope(orders: Order[], onMicrostep: (microstep: InspectedMicrostepEvent) => void): AnyActorScope {
  const actionExecutor = ({ exec, info, params }: ExecutableActionObject): void => {
    const given = exec?.(info, params) as unknown as Order | Order[];
    if (Array.isArray(given)) for (const order of given) orders.push(order);
    else orders.push(given);
  };
  return { self: {}, system: { _sendInspectionEvent: onMicrostep }, actionExecutor } as unknown as AnyActorScope;
}

/** No chart does anything before its first event. */
export function start(chart: AnyStateMachine, input?: unknown): Position {
  const snapshot = chart.getInitialSnapshot(
    inertScope([], () => {}),
    input,
  );
  return { snapshot, path: pathOf(snapshot.value) };
}

/** One pure transition of one chart, through all its transient states. */
export function transition(before: Position, event: { type: string }): Position & { orders: Order[]; hops: Hop[] } {
  const orders: Order[] = [];
  const hops: Hop[] = [];
  let { path } = before;
  const scope = inertScope(orders, ({ snapshot, _transitions: [edge] }) => {
    if (!edge) return;
    const to = pathOf((snapshot as AnyMachineSnapshot).value);
    hops.push({ from: path, to, edge });
    path = to;
  });
  const snapshot = before.snapshot.machine.transition(before.snapshot, event, scope);
  return { snapshot, path, orders, hops };
}

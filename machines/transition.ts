import type {
  AnyActorScope,
  AnyMachineSnapshot,
  AnyStateMachine,
  AnyTransitionDefinition,
  InspectedMicrostepEvent,
  StateValue,
} from "xstate";
import type { ChartEvent, Order } from "./kit.ts";

/** One edge that a chart took. */
export interface Hop {
  from: string;
  to: string;
  edge: AnyTransitionDefinition;
}

/** The active state as a path, such as `calling.streaming`. No chart has parallel regions. */
export function pathOf(snapshot: AnyMachineSnapshot): string {
  let path = "";
  let value: StateValue = snapshot.value;
  while (typeof value !== "string") {
    const name = Object.keys(value)[0] as string;
    path += `${name}.`;
    value = value[name] as StateValue;
  }
  return path + value;
}

export function gather(outputs: Order[], given: Order | Order[]): void {
  if (Array.isArray(given)) for (const output of given) outputs.push(output);
  else outputs.push(given);
}

/**
 * A scope that runs nothing and notes what it is shown. XState's own `transition()` does the same around
 * `machine.transition`, but builds a whole actor for each call and does not tell which edges were taken.
 */
function inertScope(outputs: Order[], onMicrostep: (microstep: InspectedMicrostepEvent) => void): AnyActorScope {
  const actionExecutor = ({ exec, info }: { exec: (info: unknown) => Order | Order[]; info: unknown }): void =>
    gather(outputs, exec(info));
  return { self: {}, system: { _sendInspectionEvent: onMicrostep }, actionExecutor } as unknown as AnyActorScope;
}

export function initialSnapshot(chart: AnyStateMachine, input: unknown): AnyMachineSnapshot {
  return chart.getInitialSnapshot(
    inertScope([], () => {}),
    input,
  );
}

/** One pure transition of one chart, through all its transient states. */
export function transition(
  before: AnyMachineSnapshot,
  event: ChartEvent,
): { snapshot: AnyMachineSnapshot; outputs: Order[]; hops: Hop[] } {
  const outputs: Order[] = [];
  const hops: Hop[] = [];
  let from = pathOf(before);
  const scope = inertScope(outputs, ({ snapshot, _transitions: [edge] }) => {
    if (!edge) return;
    const to = pathOf(snapshot as AnyMachineSnapshot);
    hops.push({ from, to, edge });
    from = to;
  });
  return { snapshot: before.machine.transition(before, event, scope), outputs, hops };
}

import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from "xstate";
import type { ChartName } from "../events/actor-names.ts";
import { shortId } from "../events/common/hash.ts";
import { chartNamed } from "./charts.ts";

export interface StateDescription {
  /** The chart's name, then the path to the state: `turn.calling.streaming`. */
  id: string;
  name: string;
  kind: "atomic" | "compound" | "final";
  /** Its own tags. Those of its ancestors hold too. */
  tags: string[];
  entry: string[];
  exit: string[];
  /** The id of the child in which a compound state begins. */
  initial?: string;
  states: StateDescription[];
}

export interface EdgeDescription {
  /** Made of source, event and guard, so that it outlasts changes to other edges. */
  id: string;
  source: string;
  /** Missing for an edge that stays where it is. */
  target?: string;
  /** Missing for an edge that is taken at once. */
  event?: string;
  guard?: string;
  actions: string[];
}

/** A chart as plain data. Edges with the same source and event are in the order in which they are tried. */
export interface ChartDescription {
  name: string;
  root: StateDescription;
  edges: EdgeDescription[];
}

export { CHART_NAMES } from "./charts.ts";

function nameOf(part: unknown): string {
  return typeof part === "string" ? part : ((part as { type?: string }).type ?? "unnamed");
}

/** The id that `describeChart` gives this edge, as in `edgeId(hop.edge)`. */
export function edgeId({ source, eventType, guard }: AnyTransitionDefinition): string {
  return `${source.id} ${eventType ? `on ${eventType}` : "always"}${guard ? ` [${nameOf(guard)}]` : ""}`;
}

/** The edges that leave a state, guards in the order in which they are tried. */
function edgesFrom(node: AnyStateNode): AnyTransitionDefinition[] {
  return [...(node.always ?? []), ...[...node.transitions.values()].flat()];
}

export function describeEdge(edge: AnyTransitionDefinition): EdgeDescription {
  return {
    id: edgeId(edge),
    source: edge.source.id,
    target: edge.target?.[0]?.id,
    event: edge.eventType || undefined,
    guard: edge.guard && nameOf(edge.guard),
    actions: edge.actions.map(nameOf),
  };
}

function describeState(node: AnyStateNode, edges: EdgeDescription[]): StateDescription {
  edges.push(...edgesFrom(node).map(describeEdge));
  return {
    id: node.id,
    name: node.key,
    kind: node.type as StateDescription["kind"],
    tags: node.tags,
    entry: node.entry.map(nameOf),
    exit: node.exit.map(nameOf),
    initial: node.type === "compound" ? node.initial.target[0]?.id : undefined,
    states: Object.values(node.states).map((child) => describeState(child, edges)),
  };
}

export function describeMachine({ id, root }: AnyStateMachine): ChartDescription {
  const edges: EdgeDescription[] = [];
  return { name: id, root: describeState(root, edges), edges };
}

export function describeChart(name: ChartName): ChartDescription & { name: ChartName } {
  return { ...describeMachine(chartNamed(name)), name };
}

/** A state and all below it, parents first. */
export function statesIn(state: StateDescription): StateDescription[] {
  return [state, ...state.states.flatMap(statesIn)];
}

/** Tells one definition of a chart from another. */
export function stampOf(chart: ChartDescription): string {
  return shortId(JSON.stringify(chart));
}

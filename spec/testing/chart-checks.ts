import type { Replayed } from "../../actors/archive/replay.ts";
import {
  CHART_NAMES,
  type ChartDescription,
  describeChart,
  type EdgeDescription,
  edgeId,
  type StateDescription,
  statesIn,
} from "../../machines/describe.ts";

/** A state that has no substates, with the tags and edges that it has from those around it. */
interface Leaf {
  id: string;
  isFinal: boolean;
  tags: string[];
  edges: EdgeDescription[];
}

function isWithin(id: string, ancestor: string): boolean {
  return id === ancestor || id.startsWith(`${ancestor}.`);
}

function leavesOf({ root, edges }: ChartDescription): Leaf[] {
  const states = statesIn(root);
  return states
    .filter(({ kind }) => kind !== "compound")
    .map(({ id, kind }) => ({
      id,
      isFinal: kind === "final",
      tags: states.flatMap((state) => (isWithin(id, state.id) ? state.tags : [])),
      edges: edges.filter(({ source }) => isWithin(id, source)),
    }));
}

const allCharts = (): ChartDescription[] => CHART_NAMES.map(describeChart);

/** The states in which a chart waits for an effect, a person or another chart, as in `turn.calling.streaming`. */
export function waitingStates(): string[] {
  return allCharts()
    .flatMap(leavesOf)
    .flatMap(({ id, tags, edges }) => (tags.length && !isTransient(edges, id) ? [id] : []));
}

function isTransient(edges: EdgeDescription[], id: string): boolean {
  return edges.some(({ source, event, guard }) => source === id && !event && !guard);
}

function reachable(chart: ChartDescription): Set<string> {
  const states = new Map(statesIn(chart.root).map((state) => [state.id, state]));
  const entered = (id: string): string => {
    const { initial } = states.get(id) as StateDescription;
    return initial ? entered(initial) : id;
  };
  const leaves = new Map(leavesOf(chart).map((leaf) => [leaf.id, leaf]));
  const found = new Set([entered(chart.root.id)]);
  for (const id of found) for (const { target } of leaves.get(id)?.edges ?? []) if (target) found.add(entered(target));
  return found;
}

/** What is wrong with the shape of the charts: states that nothing leads to, and waits that nothing would end. */
export function chartFaults(charts: ChartDescription[] = allCharts()): string[] {
  return charts.flatMap((chart) => {
    const found = reachable(chart);
    return leavesOf(chart).flatMap(({ id, isFinal, tags, edges }) => {
      const takes = (wanted: string): boolean => edges.some(({ event }) => event === wanted);
      if (!found.has(id)) return [`${id} cannot be reached`];
      // A chart that has just been spawned is told to begin within the same step, and a session may rest for ever.
      const isStart = id === chart.root.initial && !tags.length;
      if (isFinal || isStart || isTransient(edges, id) || id === "session.open.idle") return [];
      return [
        ...(tags.length ? [] : [`${id} waits, and no tag says for what`]),
        ...(takes("abort.requested") ? [] : [`${id} has no edge for an abort`]),
        ...(tags.includes("effect") && !takes("deadline.passed") ? [`${id} has no edge for its deadline`] : []),
      ];
    });
  });
}

/** Counts the edges that runs have taken. */
export class Coverage {
  readonly #edges = allCharts().flatMap(({ edges }) => edges.map(({ id }) => id));
  readonly #taken = new Set<Parameters<typeof edgeId>[0]>();

  get total(): number {
    return this.#edges.length;
  }

  add(replayed: readonly Replayed[]): void {
    for (const { step } of replayed) for (const { edge } of step?.hops ?? []) this.#taken.add(edge);
  }

  unvisited(): string[] {
    const taken = new Set([...this.#taken].map(edgeId));
    return this.#edges.filter((id) => !taken.has(id));
  }
}

import { CHART_NAMES, describeChart, type EdgeDescription, statesIn } from "../../../machines/describe.ts";

const DESCRIPTIONS = CHART_NAMES.map(describeChart);
const EDGES = DESCRIPTIONS.flatMap(({ edges }) => edges);

export const FINAL_STATES: ReadonlySet<string> = new Set(
  DESCRIPTIONS.flatMap(({ root }) => statesIn(root)).flatMap(({ id, kind }) => (kind === "final" ? id : [])),
);

/** The ids of a state and of those that hold it, outermost first. */
export function lineageOf(chart: string, path: string): string[] {
  let id = chart;
  return path.split(".").map((name) => {
    id += `.${name}`;
    return id;
  });
}

/** The guards that were tried before this edge's, and so did not hold. */
export function guardsPassedOver({ id, source, event }: EdgeDescription): string[] {
  const rivals = EDGES.filter((edge) => edge.source === source && edge.event === event);
  const rank = rivals.findIndex((edge) => edge.id === id);
  return rivals.slice(0, rank).flatMap(({ guard }) => guard ?? []);
}

import { chartOf } from "../../../events/actor-names.ts";
import type { LogRecord } from "../../../events/records.ts";
import { CHART_NAMES, describeChart, type EdgeDescription, edgeId, statesIn } from "../../../machines/describe.ts";
import type { Step } from "../../../machines/step.ts";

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

/** Without the replay's step, a recorded move has an edge only if just one of today's can make it. */
export function edgesTaken({ moves }: LogRecord, step: Step | undefined): string[] {
  if (step) return step.hops.map(({ edge }) => edgeId(edge));
  return moves.flatMap(([actor, from, to]) => {
    const chart = chartOf(actor);
    const [sources, targets] = [[chart, ...lineageOf(chart, from)], lineageOf(chart, to)];
    const fitting = EDGES.filter(({ source, target = "" }) => sources.includes(source) && targets.includes(target));
    return fitting.length === 1 ? fitting.map(({ id }) => id) : [];
  });
}

/** The guards that were tried before this edge's, and so did not hold. */
export function guardsPassedOver({ id, source, event }: EdgeDescription): string[] {
  const rivals = EDGES.filter((edge) => edge.source === source && edge.event === event);
  const rank = rivals.findIndex((edge) => edge.id === id);
  return rivals.slice(0, rank).flatMap(({ guard }) => guard ?? []);
}

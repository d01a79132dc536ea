import type { ChartDescription, EdgeDescription } from "../../../machines/describe.ts";

/** The words on one edge. */
export interface Caption {
  edge: EdgeDescription;
  /** `[guard]`, numbered where several are tried in turn, or `[else]` for the edge that is left. */
  condition?: string;
}

/** All the edges from one state to another, which are drawn as one. */
export interface Arrow {
  source: string;
  target: string;
  captions: Caption[];
}

function captionOf(edge: EdgeDescription, { edges }: ChartDescription): Caption {
  const rivals = edges.filter(({ source, event }) => source === edge.source && event === edge.event);
  if (!edge.guard) return { edge, condition: rivals.length > 1 ? "[else]" : undefined };
  const isRanked = rivals.filter(({ guard }) => guard).length > 1;
  return { edge, condition: `[${isRanked ? `${rivals.indexOf(edge) + 1}. ` : ""}${edge.guard}]` };
}

/** XState's names for a delay and for the end of an actor, made short. */
export function eventText(event: string): string {
  return event
    .replace(/^xstate\.after\.(\w+)\..*/, "after $1")
    .replace(/^xstate\.(done|error)\.actor\.(\w+)$/, "$2 $1");
}

export function captionText({ edge, condition }: Caption): string {
  return [edge.event && eventText(edge.event), condition].filter(Boolean).join(" ");
}

export function arrowsOf(chart: ChartDescription): Arrow[] {
  const arrows = new Map<string, Arrow>();
  for (const edge of chart.edges) {
    const { source, target } = edge;
    if (!target) continue;
    const arrow = arrows.get(`${source} ${target}`) ?? { source, target, captions: [] };
    arrow.captions.push(captionOf(edge, chart));
    arrows.set(`${source} ${target}`, arrow);
  }
  return [...arrows.values()];
}

/** The edges that stay in a state. They are listed inside it. */
export function staysIn(stateId: string, chart: ChartDescription): Caption[] {
  return chart.edges
    .filter(({ source, target }) => source === stateId && !target)
    .map((edge) => captionOf(edge, chart));
}

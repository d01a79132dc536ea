import Elk from "elkjs/lib/elk.bundled.js";
import type { ELK, ElkExtendedEdge, ElkNode, ElkPoint } from "elkjs/lib/elk-api.js";
import { type ChartDescription, type StateDescription, statesIn } from "../../../machines/describe.ts";
import { type Arrow, arrowsOf, type Caption, captionText, eventText, staysIn } from "./captions.ts";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface PlacedState extends Box {
  state: StateDescription;
  stays: Caption[];
}

/** One line of an arrow's label, and the edges that it speaks for. */
interface LabelLine {
  text: string;
  isCondition: boolean;
  edgeIds: string[];
}

export interface PlacedArrow {
  /** Missing on the arrow from a dot to an initial state. */
  arrow?: Arrow;
  points: ElkPoint[];
  label?: Box & { lines: LabelLine[] };
}

export interface Layout {
  width: number;
  height: number;
  states: PlacedState[];
  dots: Box[];
  arrows: PlacedArrow[];
}

// All text is monospaced, so its size is known without a font at hand.
const NAME_CHAR_PX = 8.5;
const LABEL_CHAR_PX = 6.7;
export const LINE_PX = 14;
export const HEAD_PX = 32;
const DOT_PX = 10;

const SPACING = {
  "elk.spacing.nodeNode": "18",
  "elk.spacing.edgeEdge": "9",
  "elk.spacing.edgeNode": "12",
  "elk.layered.spacing.nodeNodeBetweenLayers": "12",
  "elk.layered.spacing.edgeNodeBetweenLayers": "12",
  "elk.layered.spacing.edgeEdgeBetweenLayers": "7",
  "elk.layered.nodePlacement.strategy": "NETWORK_SIMPLEX",
  "elk.layered.thoroughness": "30",
};

const WHOLE_CHART = {
  ...SPACING,
  "elk.algorithm": "layered",
  "elk.direction": "DOWN",
  "elk.hierarchyHandling": "INCLUDE_CHILDREN",
  "elk.json.shapeCoords": "ROOT",
  "elk.json.edgeCoords": "ROOT",
  "elk.padding": "[top=20,left=20,bottom=20,right=20]",
};

/** An event that several guards share is written once, above them. */
function linesOf({ captions }: Arrow): LabelLine[] {
  return captions.flatMap(({ edge, condition }, index) => {
    const sharing = captions.filter((other) => other.edge.event === edge.event);
    const edgeIds = sharing.map((other) => other.edge.id);
    const isFirst = sharing[0] === captions[index];
    return [
      ...(edge.event && isFirst ? [{ text: eventText(edge.event), isCondition: false, edgeIds }] : []),
      ...(condition ? [{ text: condition, isCondition: true, edgeIds: [edge.id] }] : []),
    ];
  });
}

function widest(texts: string[]): number {
  return Math.max(0, ...texts.map(({ length }) => length)) * LABEL_CHAR_PX;
}

export async function layOut(chart: ChartDescription): Promise<Layout> {
  const arrows = new Map(arrowsOf(chart).map((arrow, index) => [`arrow ${index}`, arrow]));
  const states = new Map<string, StateDescription>();
  const edges: ElkExtendedEdge[] = [];

  const childrenOf = (parent: StateDescription): ElkNode[] => {
    const id = `${parent.id} dot`;
    edges.push({ id: `${id} arrow`, sources: [id], targets: [parent.initial as string] });
    return [{ id, width: DOT_PX, height: DOT_PX }, ...parent.states.map(nodeOf)];
  };
  const nodeOf = (state: StateDescription): ElkNode => {
    states.set(state.id, state);
    const stays = staysIn(state.id, chart).map(captionText);
    const width = Math.max(state.name.length * NAME_CHAR_PX + 30, widest(stays) + 34, 84);
    const height = HEAD_PX + (stays.length && stays.length * LINE_PX + 6);
    if (state.kind !== "compound") return { id: state.id, width, height };
    const layoutOptions = { ...SPACING, "elk.padding": `[top=${height + 2},left=14,bottom=14,right=14]` };
    return { id: state.id, layoutOptions, children: childrenOf(state) };
  };

  const children = childrenOf(chart.root);
  if (chart.edges.some(({ source }) => source === chart.root.id))
    children.push(nodeOf({ ...chart.root, name: "any state", kind: "atomic" }));
  // States go down the page in the order of their definition. An arrow that leads back up is laid out in reverse.
  const order = statesIn(chart.root).map(({ id }) => id);
  const leadsUp = ({ source, target }: Arrow): boolean => order.indexOf(target) < order.indexOf(source);
  for (const [id, arrow] of arrows) {
    const texts = linesOf(arrow).map(({ text }) => text);
    const size = { width: widest(texts) + 10, height: texts.length * LINE_PX + 4 };
    const [top, bottom] = leadsUp(arrow) ? [arrow.target, arrow.source] : [arrow.source, arrow.target];
    const layoutOptions = {
      "elk.edgeLabels.inline": "true",
      "elk.layered.edgeLabels.centerLabelPlacementStrategy": leadsUp(arrow) ? "HEAD_LAYER" : "TAIL_LAYER",
    };
    edges.push({
      id,
      sources: [top],
      targets: [bottom],
      labels: texts.length ? [{ text: id, ...size, layoutOptions }] : [],
    });
  }

  const elk = new (Elk as unknown as new () => ELK)();
  const graph = await elk.layout<ElkNode>({ id: "chart", layoutOptions: WHOLE_CHART, children, edges });
  const below = (node: ElkNode): ElkNode[] => (node.children ?? []).flatMap((child) => [child, ...below(child)]);
  const boxOf = ({ x = 0, y = 0, width = 0, height = 0 }: Partial<Box>): Box => ({ x, y, width, height });
  const nodes = below(graph);
  return {
    ...boxOf(graph),
    dots: nodes.filter(({ id }) => !states.has(id)).map(boxOf),
    states: nodes.flatMap((node) => {
      const state = states.get(node.id);
      return state ? [{ ...boxOf(node), state, stays: staysIn(state.id, chart) }] : [];
    }),
    arrows: (graph.edges ?? []).map(({ id, sections = [], labels: [label] = [] }) => {
      const arrow = arrows.get(id);
      const points = sections.flatMap((part) => [part.startPoint, ...(part.bendPoints ?? []), part.endPoint]);
      return {
        arrow,
        points: arrow && leadsUp(arrow) ? points.reverse() : points,
        label: arrow && label && { ...boxOf(label), lines: linesOf(arrow) },
      };
    }),
  };
}

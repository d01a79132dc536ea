import type { ElkPoint } from "elkjs/lib/elk-api.js";
import { escapeMarkup } from "../../../events/common/plain-text.ts";
import type { ChartDescription } from "../../../machines/describe.ts";
import { stampOf } from "../../../machines/describe.ts";
import { captionText } from "./captions.ts";
import { type Box, HEAD_PX, LINE_PX, layOut, type PlacedArrow, type PlacedState } from "./layout.ts";

const CORNER_PX = 7;

/** Colours follow the reader's scheme. The inspector's page sets those of `.chart` anew. */
const STYLE = `
.chart{color-scheme:light dark;font:11px ui-monospace,"SF Mono",Menlo,Consolas,"DejaVu Sans Mono",monospace;
--paper:#fbfbfd;--box:#fff;--group:#5b6b8c0f;--line:#8790a3;--ink:#1b2130;--words:#454e61;--guard:#9a5b00}
@media (prefers-color-scheme:dark){.chart{--paper:#10131a;--box:#1c212c;--group:#8fa3cc12;--line:#69738a;--ink:#e6e9f0;--words:#aab2c4;--guard:#e3b062}}
.chart .paper,.chart .label rect{fill:var(--paper)}
.chart .state rect{fill:var(--box);stroke:var(--line)}
.chart .compound rect{fill:var(--group)}
.chart .transient rect,.chart .any rect{stroke-dasharray:4 3}
.chart text{fill:var(--words)}
.chart .name{fill:var(--ink);font-size:14px;font-weight:600}
.chart .condition{fill:var(--guard)}
.chart .arrow{color:var(--line)}
.chart .arrow path{fill:none;stroke:currentColor;stroke-width:1.2}
.chart .arrow polygon{fill:currentColor}
.chart .dot{fill:var(--line)}
`;

function rounded(value: number): number {
  return Math.round(value * 10) / 10;
}

function tag(name: string, attributes: Record<string, string | number | undefined>, ...content: string[]): string {
  const written = Object.entries(attributes).map(([key, value]) =>
    value === undefined ? "" : ` ${key}="${typeof value === "number" ? rounded(value) : escapeMarkup(value)}"`,
  );
  return `<${name}${written.join("")}${content.length ? `>${content.join("")}</${name}>` : "/>"}`;
}

function rect({ x, y, width, height }: Box, rx: number, inset: number = 0): string {
  return tag("rect", { x: x + inset, y: y + inset, width: width - 2 * inset, height: height - 2 * inset, rx });
}

function drawState(placed: PlacedState, chart: ChartDescription): string {
  const { state, stays, x, y, width } = placed;
  const own = chart.edges.filter(({ source }) => source === state.id);
  const isTransient = state.kind === "atomic" && own.length > 0 && own.every(({ event }) => !event);
  const kind = state.id === chart.root.id ? "any" : isTransient ? "transient" : state.kind;
  const about = [
    state.id,
    state.tags.length ? `waits for: ${state.tags.join(", ")}` : "",
    state.entry.length ? `on entry: ${state.entry.join(", ")}` : "",
    state.exit.length ? `on exit: ${state.exit.join(", ")}` : "",
  ];
  const place = kind === "compound" || stays.length ? { x: x + 12 } : { x: x + width / 2, "text-anchor": "middle" };
  return tag(
    "g",
    { class: `state ${kind}`, "data-state": kind === "any" ? undefined : state.id },
    tag("title", {}, escapeMarkup(about.filter(Boolean).join("\n"))),
    rect(placed, 8),
    kind === "final" ? rect(placed, 5, 3) : "",
    tag("text", { class: "name", ...place, y: y + 21 }, escapeMarkup(state.name)),
    ...stays.map((caption, index) =>
      tag(
        "text",
        { "data-edges": caption.edge.id, x: x + 12, y: y + HEAD_PX + 8 + index * LINE_PX },
        escapeMarkup(`↻ ${captionText(caption)}`),
      ),
    ),
  );
}

/** The point `distance` along the way, or halfway if that is nearer. */
function toward(from: ElkPoint, to: ElkPoint, distance: number): ElkPoint {
  const share = Math.min(distance / (Math.hypot(to.x - from.x, to.y - from.y) || 1), 0.5);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

function pair({ x, y }: ElkPoint): string {
  return `${rounded(x)},${rounded(y)}`;
}

function drawArrow({ arrow, points }: PlacedArrow): string {
  const path = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${pair(point)}`;
    return `L${pair(toward(point, before, CORNER_PX))}Q${pair(point)} ${pair(toward(point, after, CORNER_PX))}`;
  });
  const [last, tip] = points.slice(-2) as [ElkPoint, ElkPoint];
  const degrees = Math.round((Math.atan2(tip.y - last.y, tip.x - last.x) * 180) / Math.PI);
  return tag(
    "g",
    { class: "arrow", "data-edges": arrow?.captions.map(({ edge }) => edge.id).join("|") },
    tag("path", { d: path.join("") }),
    tag("polygon", { points: "0,0 -7,-3.5 -7,3.5", transform: `translate(${pair(tip)}) rotate(${degrees})` }),
  );
}

function drawLabel({ label }: PlacedArrow): string[] {
  if (!label) return [];
  const lines = label.lines.map(({ text, isCondition, edgeIds }, index) => {
    const place = { x: label.x + label.width / 2, y: label.y + 13 + index * LINE_PX };
    const kind = isCondition ? "condition" : undefined;
    return tag("text", { class: kind, "data-edges": edgeIds.join("|"), ...place }, escapeMarkup(text));
  });
  return [tag("g", { class: "label", "text-anchor": "middle" }, rect(label, 4), ...lines)];
}

/** States carry `data-state` and edges `data-edges`, by which the inspector lights them. */
export async function svgOf(chart: ChartDescription): Promise<string> {
  const { states, dots, arrows, ...size } = await layOut(chart);
  const [width, height] = [Math.ceil(size.width), Math.ceil(size.height)];
  const parts = [
    tag("style", {}, STYLE),
    tag("rect", { class: "paper", width, height }),
    ...states.map((state) => drawState(state, chart)),
    ...dots.map(({ x, y, width }) =>
      tag("circle", { class: "dot", cx: x + width / 2, cy: y + width / 2, r: width / 2 }),
    ),
    ...arrows.map(drawArrow),
    ...arrows.flatMap(drawLabel),
  ];
  const root = {
    xmlns: "http://www.w3.org/2000/svg",
    class: "chart",
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
  };
  const about = { role: "img", "aria-label": `The ${chart.name} chart`, "data-stamp": stampOf(chart) };
  return `${tag("svg", { ...root, ...about }, `\n${parts.join("\n")}\n`)}\n`;
}

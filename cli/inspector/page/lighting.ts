import { type ChartName, chartOf } from "../../../events/actor-names.ts";
import { edgesTaken, FINAL_STATES, lineageOf } from "../model/charts.ts";
import type { Moment } from "../model/recording.ts";
import { countUpTo } from "../model/sorted.ts";
import type { View } from "./view.ts";

const SVG = "http://www.w3.org/2000/svg";

/** Where each actor of a chart stands, with those that ended in this very record. */
export function standing({ positions, record, stepped }: Moment, chart: ChartName): [actor: string, path: string][] {
  const paths = new Map(positions);
  // A call that waits for its turn to be checked has made no move yet.
  for (const [actor, { path }] of stepped?.divergence ? [] : (stepped?.step?.charts.live ?? []))
    if (!paths.has(actor)) paths.set(actor, path);
  for (const [actor, , to] of record.moves) if (FINAL_STATES.has(`${chartOf(actor)}.${to}`)) paths.set(actor, to);
  return [...paths].filter(([actor]) => chartOf(actor) === chart);
}

export function edgeIdsOf(element: SVGElement): string[] {
  return element.dataset.edges?.split("|") ?? [];
}

/** A small note on a state's upper edge, at its left or right end. */
function setBadge(state: SVGElement, kind: "visits" | "actors", text: string): void {
  let badge = state.querySelector(`.${kind}`);
  if ((badge?.textContent ?? "") === text) return;
  badge?.remove();
  if (!text) return;
  const box = state.querySelector("rect") as SVGRectElement;
  const width = text.length * 6.2 + 10;
  const x = box.x.baseVal.value + (kind === "visits" ? box.width.baseVal.value - width + 8 : 14 - width);
  const add = (parent: Element, name: string, attributes: Record<string, string | number>): Element => {
    const element = parent.appendChild(document.createElementNS(SVG, name));
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
    return element;
  };
  badge = add(state, "g", { class: `badge ${kind}`, transform: `translate(${x} ${box.y.baseVal.value - 8})` });
  add(badge, "rect", { width, height: 15, rx: 7.5 });
  add(badge, "text", { x: width / 2, y: 11 }).textContent = text;
}

function actorsLabel(actors: string[]): string {
  return actors.length > 3 ? `${actors.length} calls` : actors.map((actor) => actor.replace("tool:", "")).join(" ");
}

/** Marks on a drawing what is active, what this record passed and took, and how often each state was entered. */
export function light(drawing: Element, chart: ChartName, moment: Moment, view: View): void {
  const { index, record, stepped } = moment;
  const { outline, steps } = view.recording;
  const actors = standing(moment, chart);
  const active = new Set(actors.flatMap(([, path]) => lineageOf(chart, path)));
  const passed = new Set(record.moves.flatMap(([actor, ...ends]) => ends.map((path) => `${chartOf(actor)}.${path}`)));
  const taken = new Set(stepped && edgesTaken(record, stepped.step));
  const chosen = new Set(view.chosen?.ids);

  for (const state of drawing.querySelectorAll<SVGElement>("[data-state]")) {
    const id = state.dataset.state as string;
    const visits = countUpTo(outline.visits.of(id), index);
    const flags = { active: active.has(id), passed: passed.has(id), visited: visits > 0, chosen: chosen.has(id) };
    for (const [name, isSet] of Object.entries(flags)) state.classList.toggle(name, isSet);
    setBadge(state, "visits", visits ? String(visits) : "");
    const here = actors.flatMap(([actor, path]) => (chart === "tool" && `${chart}.${path}` === id ? actor : []));
    setBadge(state, "actors", actorsLabel(here));
  }
  for (const edge of drawing.querySelectorAll<SVGElement>("[data-edges]")) {
    const ids = edgeIdsOf(edge);
    const flags = {
      taken: ids.some((id) => taken.has(id)),
      visited: ids.some((id) => (steps.taken.of(id)[0] ?? Infinity) <= index),
      chosen: ids.some((id) => chosen.has(id)),
    };
    for (const [name, isSet] of Object.entries(flags)) edge.classList.toggle(name, isSet);
  }
}

// The keyboard's way through a drawing: each state, then the edges that leave it.
import { edgeIdsOf } from "./lighting.ts";

/** Makes the states and edges of a drawing reachable, and returns them in the order in which the arrows visit them. */
export function makeStops(drawing: SVGSVGElement): SVGElement[] {
  const all = (selector: string): SVGElement[] => [...drawing.querySelectorAll<SVGElement>(selector)];
  const edges = new Map<string, SVGElement>();
  // An arrow stands for an edge that has no caption.
  for (const element of [...all("text[data-edges]"), ...all(".arrow[data-edges]")]) {
    const [id = ""] = edgeIdsOf(element);
    if (!edges.has(id)) edges.set(id, element);
  }
  const stops = all(".state > .name").flatMap((name) => {
    const id = name.parentElement?.dataset.state;
    const isFromHere = (edge: string): boolean => (id ? edge.startsWith(`${id} `) : /^\w+ /.test(edge));
    const leaving = [...edges].filter(([edge]) => isFromHere(edge));
    return id ? [[id, name] as const, ...leaving] : leaving;
  });
  drawing.setAttribute("role", "group");
  for (const [id, element] of stops) {
    const caption = element.textContent ?? "";
    const label = id.includes(caption) ? id : `${id}: ${caption}`;
    for (const [name, value] of Object.entries({ role: "button", tabindex: "-1", "aria-label": label }))
      element.setAttribute(name, value);
  }
  return stops.map(([, element]) => element);
}

/** Up and down go through the stops, from the active state at first. */
export function moveAmong(stops: readonly SVGElement[], stride: number): void {
  const at = stops.indexOf(document.activeElement as SVGElement);
  const active = stops.findLast((stop) => stop.matches(".active > .name")) ?? stops[0];
  (at < 0 ? active : stops.at((at + stride) % stops.length))?.focus();
}

import type { ComponentChildren, TargetedPointerEvent, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ChartName } from "../../../events/actor-names.ts";
import type { Moment } from "../model/recording.ts";
import { makeStops, moveAmong } from "./chart-keys.ts";
import { edgeIdsOf, light } from "./lighting.ts";
import { Enlarge, IconButton, type Viewing } from "./parts.tsx";

/** The smallest scale at which guard names read well. A chart that does not fit at this scale scrolls. */
const LEGIBLE = 0.85;
const ZOOM_STEP = 1.25;
const DRAG_PX = 4;
const MARGIN_PX = 36;

function enclosing(elements: Iterable<Element>): DOMRect | undefined {
  const boxes = [...elements].map((element) => element.getBoundingClientRect());
  const [left, top] = [Math.min(...boxes.map(({ left }) => left)), Math.min(...boxes.map(({ top }) => top))];
  const [right, bottom] = [
    Math.max(...boxes.map(({ right }) => right)),
    Math.max(...boxes.map(({ bottom }) => bottom)),
  ];
  return boxes.length ? new DOMRect(left, top, right - left, bottom - top) : undefined;
}

/** Brings into sight as much as fits of the way that was just taken, and at least its end. */
function reveal(canvas: HTMLElement, drawing: Element): void {
  const sight = canvas.getBoundingClientRect();
  const boxes = [
    ".active:not(.compound), .passed, text.taken",
    ".active:not(.compound), .label .taken",
    ".active:not(.compound)",
  ].flatMap((selector) => enclosing(drawing.querySelectorAll(selector)) ?? []);
  const fits = ({ width, height }: DOMRect): boolean =>
    width < sight.width - MARGIN_PX && height < sight.height - MARGIN_PX;
  const box =
    boxes.find(fits) ??
    enclosing([...drawing.querySelectorAll(".active.passed:not(.compound)")].slice(-1)) ??
    boxes.at(-1);
  if (!box) return;
  if (box.left < sight.left + MARGIN_PX || box.right > sight.right - MARGIN_PX)
    canvas.scrollLeft += box.x + box.width / 2 - (sight.x + sight.width / 2);
  if (box.top < sight.top + MARGIN_PX || box.bottom > sight.bottom - MARGIN_PX)
    canvas.scrollTop += box.y + box.height / 2 - (sight.y + sight.height / 2);
}

function trace(canvas: HTMLElement, target: EventTarget | null): void {
  const pointed = (target as Element | null)?.closest<SVGElement>("[data-edges]");
  const ids = new Set(pointed ? edgeIdsOf(pointed) : []);
  for (const edge of canvas.querySelectorAll<SVGElement>("[data-edges]"))
    edge.classList.toggle(
      "pointed",
      edgeIdsOf(edge).some((id) => ids.has(id)),
    );
}

const drawings = new Map<ChartName, { drawing: SVGSVGElement; stops: SVGElement[] }>();

/** Each is parsed once, since a seek often changes the chart. */
function parsed(chart: ChartName, source: string): { drawing: SVGSVGElement; stops: SVGElement[] } {
  let known = drawings.get(chart);
  if (!known) {
    // The drawing is reprise's own, and holds no text from a session.
    const drawing = Object.assign(document.createElement("div"), { innerHTML: source }).firstChild as SVGSVGElement;
    known = { drawing, stops: makeStops(drawing) };
    drawings.set(chart, known);
  }
  return known;
}

type Props = Viewing & { moment: Moment; chart: ChartName; children: ComponentChildren };

/** A chart's drawing, lit for one moment. It can be dragged and zoomed, and a click chooses a state or an edge. */
export function Canvas({ view, moment, chart, children }: Props): VNode {
  const ref = useRef<HTMLDivElement>(null);
  const dragged = useRef(0);
  const [zoom, setZoom] = useState<number | "fit">();
  const scale = useRef(1);

  const { drawing, stops } = parsed(chart, view.boot.drawings[chart]);

  useLayoutEffect(() => ref.current?.replaceChildren(drawing), [chart]);
  useLayoutEffect(() => light(drawing, chart, moment, view));
  useLayoutEffect(() => {
    const canvas = ref.current as HTMLElement;
    const { width, height } = drawing.viewBox.baseVal;
    const [across, down] = [(canvas.clientWidth - 2) / width, (canvas.clientHeight - 2) / height];
    scale.current = zoom === "fit" ? Math.min(across, down) : (zoom ?? Math.min(Math.max(across, LEGIBLE), 1));
    drawing.style.width = `${width * scale.current}px`;
    reveal(canvas, drawing);
  }, [chart, zoom, moment, view.enlarged]);

  const zoomBy = (factor: number): void => setZoom(Math.min(Math.max(scale.current * factor, 0.15), 2.5));
  const onPointerMove = (event: TargetedPointerEvent<HTMLDivElement>): void => {
    if (event.buttons !== 1 || event.pointerType !== "mouse") return;
    dragged.current += Math.abs(event.movementX) + Math.abs(event.movementY);
    event.currentTarget.scrollBy(-event.movementX, -event.movementY);
  };
  const choose = (target: EventTarget | null): void => {
    const element = (target as Element).closest<SVGElement>("[data-edges], [data-state]");
    if (!element) return;
    const { state } = element.dataset;
    if (!state) view.checkAll();
    view.set({
      pinned: chart,
      chosen: state ? { kind: "state", ids: [state] } : { kind: "edge", ids: edgeIdsOf(element) },
    });
    view.jump(view.chosenRecords, 1);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Enter") choose(event.target);
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") moveAmong(stops, event.key === "ArrowUp" ? -1 : 1);
    else return;
    event.preventDefault();
  };
  const keyboard = {
    role: "group" as const,
    tabIndex: 0,
    "aria-label": "States and edges: up, down and Enter",
    onKeyDown,
  };
  return (
    <div class={`stage of-${chart}`}>
      <div
        class="canvas"
        ref={ref}
        {...keyboard}
        onPointerDown={(): void => {
          dragged.current = 0;
        }}
        onPointerMove={onPointerMove}
        onPointerUp={({ target, button }): void => {
          if (button === 0 && dragged.current <= DRAG_PX) choose(target);
        }}
        onPointerOver={(event): void => trace(event.currentTarget, event.target)}
        onWheel={(event): void => {
          if (!event.ctrlKey) return;
          event.preventDefault();
          zoomBy(ZOOM_STEP ** Math.max(-1, Math.min(-event.deltaY / 25, 1)));
        }}
      />
      <div class="zoom">
        {children}
        <span class="gap" />
        <IconButton icon="minus" label="Zoom out" onClick={(): void => zoomBy(1 / ZOOM_STEP)} />
        <IconButton icon="plus" label="Zoom in" onClick={(): void => zoomBy(ZOOM_STEP)} />
        <IconButton
          icon="fit"
          label="The whole chart, or back"
          onClick={(): void => setZoom(zoom === "fit" ? undefined : "fit")}
        />
        <Enlarge view={view} pane="chart" />
      </div>
    </div>
  );
}

import { HANDLE } from "../text/marks.ts";
import { Pen } from "../text/pen.ts";
import { sliceColumns } from "../text/row.ts";
import type { Layouts } from "./layouts.ts";
import { type Point, type Selection, selectedText, selectionAround } from "./selection.ts";
import { comparePlaces, type Viewport } from "./viewport.ts";

/** `x` and `y` count from 0 at the transcript's top left, and may lie outside it during a drag. */
export interface MouseInput {
  action: "press" | "drag" | "release";
  x: number;
  y: number;
}

/** What is left for the caller to do: put text on the clipboard, or open a link. */
export interface MouseOutcome {
  copy?: string;
  link?: string;
}

const DOUBLE_CLICK_MS = 400;

/** What the mouse does to the transcript: select, fold, follow links and drag the scrollbar. */
export class Pointer {
  selection: Selection | undefined;
  /** Set while the scrollbar shows. */
  scrollbarColumn: number | undefined;
  readonly #layouts: Layouts;
  readonly #viewport: Viewport;
  #held: Point | "scrollbar" | undefined;
  #lastPress = { x: -1, y: -1, at: 0, clicks: 0 };

  constructor(layouts: Layouts, viewport: Viewport) {
    this.#layouts = layouts;
    this.#viewport = viewport;
  }

  get selectedText(): string {
    return this.selection ? selectedText(this.selection, this.#layouts, this.#viewport) : "";
  }

  handle({ action, x, y }: MouseInput): MouseOutcome | undefined {
    if (action === "release") return this.#release();
    if (action === "press") this.#press(x, y);
    else this.#drag(x, y);
    return undefined;
  }

  #scroll(rows: number): void {
    this.#viewport.goTo(this.#viewport.moved(this.#viewport.top, rows));
  }

  #pointAt(x: number, y: number): Point | undefined {
    const places = this.#viewport.places();
    const place = places[Math.max(0, Math.min(y, places.length - 1))];
    return place && { ...place, column: y < places.length ? x - this.#layouts.margin : Number.POSITIVE_INFINITY };
  }

  #rowAt({ item, row }: Point): string {
    return this.#layouts.rowsOf(item).at(row) ?? "";
  }

  #press(x: number, y: number): void {
    const last = this.#lastPress;
    const clicks = last.x === x && last.y === y && Date.now() - last.at < DOUBLE_CLICK_MS ? last.clicks + 1 : 1;
    this.#lastPress = { x, y, at: Date.now(), clicks };
    this.selection = undefined;
    if (x === this.scrollbarColumn) {
      this.#held = "scrollbar";
      this.#drag(x, y);
      return;
    }
    const point = this.#pointAt(x, y);
    this.#held = point;
    if (point && clicks > 1 && !this.#rowAt(point).includes(HANDLE))
      this.selection = selectionAround(point, this.#rowAt(point), clicks > 2);
  }

  #drag(x: number, y: number): void {
    const { height } = this.#viewport;
    const start = this.#held;
    if (start === "scrollbar") this.#viewport.goToFraction(Math.max(0, y) / Math.max(1, height - 1));
    if (start === undefined || start === "scrollbar") return;
    if (y >= height) this.#scroll(y - height + 1);
    else if (y <= 0 && this.#lastPress.y > 0) this.#scroll(-1);
    const end = this.#pointAt(x, y);
    if (end && (this.selection || comparePlaces(start, end) !== 0 || start.column !== end.column))
      this.selection = { start, end };
  }

  #release(): MouseOutcome | undefined {
    const point = this.#held;
    this.#held = undefined;
    if (point === undefined || point === "scrollbar") return undefined;
    const copy = this.selectedText;
    if (this.selection || point.column === Number.POSITIVE_INFINITY) return copy ? { copy } : undefined;

    const row = this.#rowAt(point);
    const [opening = ""] =
      /^(?:\x1b\[[\d;:]*m|\x1b[\]_][^\x07]*\x07)*/.exec(sliceColumns(row, point.column, point.column + 1)) ?? [];
    const { link } = new Pen().read(opening);
    if (link) return { link };
    if (!row.includes(HANDLE)) return undefined;
    // The item opens downwards from where it stands, or from its first row if that is above the top.
    const { top } = this.#viewport;
    this.#layouts.toggle(point.item);
    this.#viewport.goTo(top.item === point.item && top.row > 1 ? { item: point.item, row: 0 } : top);
    return undefined;
  }
}

import { isFailure } from "../../../projections/view/state.ts";
import type { ViewStore } from "../../../projections/view.ts";
import { markdownParser } from "../markdown/markdown.ts";
import type { Component } from "../text/component.ts";
import { withoutMarks } from "../text/marks.ts";
import { overlay, sliceColumns, truncate } from "../text/row.ts";
import { visibleWidth } from "../text/width.ts";
import { onPainterLoaded } from "../theme/look.ts";
import { theme } from "../theme/theme.ts";
import { SPINNER_STEP_MS } from "./format.ts";
import { HEADER, Layouts } from "./layouts.ts";
import { type MouseInput, type MouseOutcome, Pointer } from "./pointer.ts";
import { restyle } from "./reading.ts";
import type { Renderers } from "./renderers.ts";
import type { Scenery } from "./scene.ts";
import { withScrollbar } from "./scrollbar.ts";
import { Search } from "./search.ts";
import { selectedIn } from "./selection.ts";
import { isMoving } from "./status.ts";
import { comparePlaces, type Place, Viewport } from "./viewport.ts";

export interface TranscriptOptions {
  cwd: string;
  requestRender(): void;
  renderers?: Renderers;
  keys?: Scenery["keys"];
  /** A clock of the caller's own, who then also asks for the frames that show it move. */
  now?(): number;
}

/** Below this, rows are laid out wider than they are shown. */
const MIN_WIDTH = 12;

/** The scrolling part of the screen. A frame costs what is in sight, however long the session. */
export class Transcript {
  /** Stands before the first item, and scrolls with it. */
  header: Component | undefined;
  /** Columns on each side. One on the right is always kept for the scrollbar. */
  padding = 1;
  /** With `auto`, it shows while the view is away from the end. */
  scrollbar: "auto" | "always" | "hidden" = "auto";
  readonly #store: ViewStore;
  readonly #options: TranscriptOptions;
  readonly #scenery: Scenery;
  readonly #layouts: Layouts;
  readonly #viewport: Viewport;
  readonly #pointer: Pointer;
  readonly #stopListening: () => void;
  #search: Search | undefined;
  #hint = { from: 0, to: 0 };
  #timer: NodeJS.Timeout | undefined;

  constructor(store: ViewStore, options: TranscriptOptions) {
    const { cwd, renderers = {}, keys = { expand: "Ctrl+O", bottom: "Ctrl+End" }, now = Date.now } = options;
    this.#store = store;
    this.#options = options;
    this.#scenery = { cwd, renderers, keys, now };
    this.#layouts = new Layouts(this.#scenery, () => options.requestRender());
    this.#viewport = new Viewport(this.#layouts);
    this.#pointer = new Pointer(this.#layouts, this.#viewport);
    this.#stopListening = onPainterLoaded(() => options.requestRender());
  }

  /** Draws everything again with another folder, other renderers or other names of keys. */
  configure(changes: Partial<Pick<Scenery, "cwd" | "renderers" | "keys" | "images">>): void {
    Object.assign(this.#scenery, changes);
    this.#layouts.forgetRows();
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#stopListening();
  }

  /** Adds something of the screen's own at the end, and goes there. */
  show(component: Component): void {
    this.#store.trigger.attached({ attachment: component });
    this.toBottom();
  }

  get toolsExpanded(): boolean {
    return this.#layouts.toolsExpanded;
  }

  set toolsExpanded(expanded: boolean) {
    this.#setFolds({ toolsExpanded: expanded });
  }

  get thinkingHidden(): boolean {
    return this.#layouts.thinkingHidden;
  }

  set thinkingHidden(hidden: boolean) {
    this.#setFolds({ thinkingHidden: hidden });
  }

  #setFolds(folds: { toolsExpanded: boolean } | { thinkingHidden: boolean }): void {
    Object.assign(this.#layouts, folds).forgetFolds();
    this.clearSelection();
  }

  get following(): boolean {
    return this.#viewport.anchor === undefined;
  }

  scrollBy(rows: number): void {
    this.#catchUp();
    this.#viewport.goTo(this.#viewport.moved(this.#viewport.top, rows));
  }

  /** A page keeps two rows of the last one in sight. */
  scrollPages(pages: number): void {
    this.scrollBy(Math.sign(pages) * Math.max(1, Math.round(Math.abs(pages) * (this.#viewport.height - 2))));
  }

  toTop(): void {
    this.#catchUp();
    this.#viewport.goTo({ item: HEADER, row: 0 });
  }

  toBottom(): void {
    this.#viewport.anchor = undefined;
  }

  /** Brings the prompt before or after the top row to the top. */
  toPrompt(direction: -1 | 1): void {
    this.#catchUp();
    const { top } = this.#viewport;
    for (let item = top.item; item >= HEADER && item <= this.#layouts.last; item += direction) {
      const place = { item, row: 0 };
      if (this.#layouts.itemAt(item)?.kind !== "user" || comparePlaces(place, top) * direction <= 0) continue;
      this.#viewport.goTo(place);
      return;
    }
    if (direction < 0) this.toTop();
    else this.toBottom();
  }

  /** Marks the matches of `query` and goes to the nearest one above. An empty query ends the search. */
  search(query: string): void {
    this.#catchUp();
    const from = this.#search?.current?.item ?? this.#viewport.places().at(-1)?.item ?? HEADER;
    this.#search = query === "" ? undefined : new Search(query, this.#layouts);
    this.#search?.startAt(from);
    this.#showMatch();
  }

  nextMatch(direction: -1 | 1): void {
    this.#catchUp();
    this.#search?.step(direction);
    this.#showMatch();
  }

  /** `index` counts from 1, and is 0 when nothing matches. */
  get matches(): { index: number; total: number } {
    return this.#search?.counts ?? { index: 0, total: 0 };
  }

  #showMatch(): void {
    const match = this.#search?.current;
    const viewport = this.#viewport;
    // The last row may be under the hint.
    const inSight = viewport.places().slice(0, viewport.anchor ? -1 : undefined);
    if (match && !inSight.some((place) => comparePlaces(place, match) === 0))
      viewport.goTo(viewport.moved(match, -Math.floor(viewport.height / 3)));
  }

  mouse(input: MouseInput): MouseOutcome | undefined {
    this.#catchUp();
    const { action, x, y } = input;
    const isOnHint = !this.following && y === this.#viewport.height - 1 && x >= this.#hint.from && x < this.#hint.to;
    if (action !== "press" || !isOnHint) return this.#pointer.handle(input);
    this.toBottom();
    return undefined;
  }

  get selectedText(): string {
    return this.#pointer.selectedText;
  }

  clearSelection(): void {
    this.#pointer.selection = undefined;
  }

  /** Exactly `height` rows. */
  render(width: number, height: number): string[] {
    const layouts = this.#layouts;
    layouts.margin = Math.min(this.padding, Math.floor(width / 8));
    const inner = Math.max(MIN_WIDTH, width) - layouts.margin - Math.max(1, layouts.margin);
    if (inner !== layouts.width) this.clearSelection();
    layouts.width = inner;
    this.#viewport.height = height;
    this.#catchUp();
    this.#keepMoving();

    const places = this.#viewport.places();
    const drawn = places.map(({ item, row }) => layouts.rowsOf(item).at(row) ?? "");
    const rows = this.#marked(drawn, places).map((row) => row && " ".repeat(layouts.margin) + withoutMarks(row));
    while (rows.length < height) rows.push("");
    if (width < MIN_WIDTH) return rows.map((row) => sliceColumns(row, 0, width));
    if (!this.following && height > 0) rows.push(this.#withHint(rows.pop() ?? "", width));
    const hasScrollbar = this.scrollbar === "always" || (this.scrollbar === "auto" && !this.following);
    this.#pointer.scrollbarColumn = hasScrollbar ? width - 1 : undefined;
    if (!hasScrollbar) return rows;
    const failures = layouts.view.failures.filter((index) => isFailure(layouts.itemAt(index)));
    return withScrollbar(rows, width, this.#viewport.extent(this.#viewport.top, failures));
  }

  #catchUp(): void {
    const layouts = this.#layouts;
    const view = this.#store.getSnapshot().context;
    if (view.epoch !== layouts.view.epoch) {
      layouts.forgetRows();
      layouts.forgetFolds();
      layouts.revealed = undefined;
      this.#search = undefined;
      this.clearSelection();
      this.toBottom();
    }
    layouts.view = view;
    layouts.nextFrame(this.header);
    // The wait for the model's first word is the time to load what will draw it.
    if (view.busySince !== undefined) markdownParser();
  }

  #keepMoving(): void {
    if (this.#options.now || !isMoving(this.#layouts.view)) return;
    // Each frame puts the next tick off, so that frames which come anyway are not doubled.
    this.#timer = this.#timer?.refresh() ?? setTimeout(() => this.#options.requestRender(), SPINNER_STEP_MS).unref();
  }

  #marked(drawn: readonly string[], places: readonly Place[]): string[] {
    const rows = [...drawn];
    const current = this.#search?.current;
    for (const match of this.#search?.matchesIn(drawn) ?? []) {
      const place = places[match[0]?.row ?? -1];
      const isCurrent = current && place && comparePlaces(place, current) === 0 && match[0]?.from === current.from;
      const style = (text: string): string =>
        isCurrent
          ? theme.bold(theme.underline(theme.inverse(theme.fg("warning", text))))
          : theme.bg("searchMatchBg", theme.fg("searchMatchText", text));
      for (const span of match) rows[span.row] = restyle(rows[span.row] ?? "", span, style);
    }
    const { selection } = this.#pointer;
    if (!selection) return rows;
    return rows.map((row, nth) => {
      const span = selectedIn(selection, places[nth] as Place, drawn[nth] ?? "");
      return span?.text ? restyle(row, span, (text) => theme.bg("selectedBg", text)) : row;
    });
  }

  #withHint(row: string, width: number): string {
    const { bottom } = this.#scenery.keys;
    const words = bottom && width >= 40 ? ` ↓ ${bottom} for the latest ` : " ↓ ";
    this.#hint = { from: Math.max(0, width - 2 - visibleWidth(words)), to: width - 2 };
    return truncate(overlay(row, this.#hint.from, theme.bg("selectedBg", words)), width - 1);
  }
}

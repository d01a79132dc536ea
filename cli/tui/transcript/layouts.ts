import { itemAt } from "../../../projections/view/sequence.ts";
import { EMPTY_VIEW, type Item, type View } from "../../../projections/view/state.ts";
import type { Component } from "../text/component.ts";
import { type Rows, stack } from "../text/rows.ts";
import { lookVersion } from "../theme/look.ts";
import { kindOf } from "./call-kinds.ts";
import { itemRows } from "./items.ts";
import { failureRows, Memory, type Scenery } from "./scene.ts";

/** The header has this index, before the first item. */
export const HEADER = -1;
const MAX_KEPT = 400;

interface Layout {
  item: Item;
  /** All else that the rows depend on. */
  key: string;
  rows: Rows;
  memory: Memory;
  frame: number;
}

/** The rows of each item, laid out when they are first asked for and kept while they are near sight. */
export class Layouts {
  view: View = EMPTY_VIEW;
  width = 80;
  /** The columns to the left of every row. */
  margin = 0;
  toolsExpanded = false;
  thinkingHidden = false;
  /** The item that a search has unfolded. */
  revealed: number | undefined;
  readonly #scenery: Scenery;
  readonly #requestRender: () => void;
  readonly #kept = new Map<number, Layout>();
  /** The folds that were set by hand, since the last change of all. */
  readonly #folds = new Map<number, boolean>();
  #header: Item = { kind: "attachment", attachment: undefined };
  #frame = 0;

  constructor(scenery: Scenery, requestRender: () => void) {
    this.#scenery = scenery;
    this.#requestRender = requestRender;
  }

  get last(): number {
    return this.view.items.length - 1;
  }

  itemAt(index: number): Item | undefined {
    return index === HEADER ? this.#header : itemAt(this.view.items, index);
  }

  /** Components are asked for their rows once after each call. */
  nextFrame(header: Component | undefined): void {
    this.#frame++;
    if (this.#header.kind !== "attachment" || this.#header.attachment !== header)
      this.#header = { kind: "attachment", attachment: header };
  }

  forgetRows(): void {
    this.#kept.clear();
  }

  forgetFolds(): void {
    this.#folds.clear();
  }

  isOpen(index: number): boolean {
    const usual = this.itemAt(index)?.kind === "thinking" ? !this.thinkingHidden : this.toolsExpanded;
    return index === this.revealed || (this.#folds.get(index) ?? usual);
  }

  toggle(index: number): void {
    this.#folds.set(index, !this.isOpen(index));
    if (index === this.revealed) this.revealed = undefined;
  }

  /** The heights that are known without laying anything out. */
  *knownHeights(): Generator<[index: number, height: number]> {
    for (const [index, { rows }] of this.#kept) if (index <= this.last) yield [index, rows.length];
  }

  rowsOf(index: number): Rows {
    const item = this.itemAt(index);
    if (!item) return [];
    const open = this.isOpen(index);
    const hasGap = this.#hasGap(index, item);
    const key = `${this.width} ${lookVersion()} ${open} ${hasGap}`;
    const kept = this.#kept.get(index);
    if (kept?.item === item && kept.key === key && (!kept.memory.isVolatile || kept.frame === this.#frame))
      return kept.rows;

    const memory = kept?.memory ?? new Memory(this.#requestRender);
    let own: Rows;
    try {
      own = itemRows(item, { ...this.#scenery, width: this.width, open, memory });
    } catch (error) {
      // One malformed result or imported message must not take the session's screen with it.
      own = failureRows(error, this.width);
    }
    const rows = hasGap && own.length > 0 ? stack([[""], own]) : own;
    this.#kept.delete(index);
    this.#kept.set(index, { item, key, rows, memory, frame: this.#frame });
    if (this.#kept.size > MAX_KEPT) this.#kept.delete(this.#kept.keys().next().value as number);
    return rows;
  }

  /** Items stand a row apart, but for a run of one-row calls. */
  #hasGap(index: number, item: Item): boolean {
    const before = this.itemAt(index - 1);
    const isBrief = (some: Item | undefined): boolean => some?.kind === "call" && !!kindOf(some).isBrief;
    return index !== HEADER && item.kind !== "log" && !(isBrief(item) && isBrief(before) && !this.isOpen(index - 1));
  }
}

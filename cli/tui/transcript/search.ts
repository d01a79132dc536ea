import { escapeRegExp } from "../../../events/common/plain-text.ts";
import { textOf } from "../../../events/content.ts";
import { itemsOf } from "../../../projections/view/sequence.ts";
import type { Item } from "../../../projections/view/state.ts";
import { allRows } from "../text/rows.ts";
import { visibleWidth } from "../text/width.ts";
import { diffOf, resultText } from "./call-kinds.ts";
import type { Layouts } from "./layouts.ts";
import { read, type Span } from "./reading.ts";
import type { Place } from "./viewport.ts";

/** Only the newest matches are counted. */
const MAX_MATCHES = 9999;

/** The parts of one match, which wrapping may have spread over rows. */
export type Match = (Span & { row: number })[];

/** Close to what an item says when it is unfolded, at no cost of layout. */
function wordsOf(item: Item): string {
  switch (item.kind) {
    case "text":
    case "thinking":
    case "summary":
      return item.text.replace(/(?<![\w*])\*\*(?=\w)|(?<=[\w.:])\*\*(?![\w*])|`/g, "");
    case "user":
      return textOf(item.content);
    case "custom":
      return textOf(item.message.content);
    case "call": {
      const args = Object.values(item.args).filter((value) => typeof value === "string");
      const result = item.name === "write" && item.status === "done" ? "" : diffOf(item) || resultText(item);
      return [
        item.name === "bash" ? "$" : item.name,
        args.join(" "),
        ...itemsOf(item.children).map(wordsOf),
        result,
      ].join(" ");
    }
    case "shell":
      return `${item.command}\n${item.output}`;
    case "notice":
    case "log":
      return item.text;
    case "entry":
    case "attachment":
      return "";
  }
}

/** Finds text in the whole transcript, folded or not. Only the item of the current match is laid out. */
export class Search {
  readonly #pattern: RegExp;
  readonly #layouts: Layouts;
  /** Oldest first: the item of each match, and which of that item's matches it is. */
  #hits: { item: number; nth: number }[] = [];
  #index = 0;
  current: (Place & { from: number }) | undefined;

  /** Case matters only if the query has a capital. */
  constructor(query: string, layouts: Layouts) {
    this.#pattern = new RegExp(escapeRegExp(query), query === query.toLowerCase() ? "gi" : "g");
    this.#layouts = layouts;
  }

  get counts(): { index: number; total: number } {
    return { index: this.#hits.length === 0 ? 0 : this.#index + 1, total: this.#hits.length };
  }

  /** The matches in some rows that follow one another. */
  matchesIn(rows: readonly string[]): Match[] {
    let text = "";
    const parts = rows.flatMap((drawn, row) => {
      const reading = read(drawn);
      if (!reading) return [];
      text += reading.joint + reading.text;
      return { ...reading, row, start: text.length - reading.text.length, end: text.length };
    });
    let first = 0;
    return Array.from(text.matchAll(this.#pattern), ({ index, 0: { length } }) => {
      while ((parts[first]?.end ?? Number.POSITIVE_INFINITY) <= index) first++;
      const match: Match = [];
      for (let nth = first, part = parts[nth]; part && part.start < index + length; part = parts[++nth]) {
        const { column, start, text: words } = part;
        const columnOf = (offset: number): number => column + visibleWidth(words.slice(0, Math.max(0, offset - start)));
        match.push({ row: part.row, from: columnOf(index), to: columnOf(index + length) });
      }
      return match;
    });
  }

  /** Goes to the last match in or above an item, or else to the first. */
  startAt(item: number): void {
    this.#count();
    this.#go(
      Math.max(
        0,
        this.#hits.findLastIndex((hit) => hit.item <= item),
      ),
    );
  }

  step(direction: -1 | 1): void {
    const from = this.#hits[this.#index];
    this.#count();
    const index = this.#hits.findIndex(({ item, nth }) => item === from?.item && nth === from.nth);
    this.#go((index + direction + this.#hits.length) % Math.max(1, this.#hits.length));
  }

  #count(): void {
    const hits = [];
    for (let item = this.#layouts.last; item >= 0 && hits.length < MAX_MATCHES; item--) {
      const count = wordsOf(this.#layouts.itemAt(item) as Item).match(this.#pattern)?.length ?? 0;
      for (let nth = count - 1; nth >= 0 && hits.length < MAX_MATCHES; nth--) hits.push({ item, nth });
    }
    this.#hits = hits.reverse();
  }

  #go(index: number): void {
    const layouts = this.#layouts;
    const hit = this.#hits[index];
    this.#index = index;
    this.current = undefined;
    layouts.revealed = undefined;
    if (!hit) return;
    const drawn = (): Match[] => this.matchesIn(allRows(layouts.rowsOf(hit.item)));
    let matches = drawn();
    if (matches.length < this.#hits.filter(({ item }) => item === hit.item).length && !layouts.isOpen(hit.item)) {
      layouts.revealed = hit.item;
      matches = drawn();
    }
    const { row = 0, from = -1 } = (matches[hit.nth] ?? matches.at(-1))?.[0] ?? {};
    this.current = { item: hit.item, row, from };
  }
}

import { wheelStep } from "../input/key.ts";
import { type Handlers, keybindings } from "../input/keybindings.ts";
import { screenRows } from "../terminal/terminal.ts";
import { truncate } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { type Hint, panel } from "./chrome.ts";
import { Field } from "./field.ts";
import type { Focusable } from "./focusable.ts";
import { type DrawItem, List } from "./list.ts";

export interface PickerOptions<Item> {
  /** Already inert. */
  title: string | (() => string);
  /** Shown in place of the count. */
  corner?(): string;
  /** The items for a search. It is asked again after each change of the search, and on `refresh`. */
  items(query: string): readonly Item[];
  draw: DrawItem<Item>;
  choose(item: Item): void;
  cancel(): void;
  /** With no placeholder there is no search field. */
  placeholder?: string;
  query?: string;
  /** The item to start on. */
  start?(item: Item): boolean;
  /** Tells which items are the same across a refresh, where that is not their identity. */
  idOf?(item: Item): unknown;
  /** Rows above the list, which may take up to `room`. */
  above?(width: number, room: number): string[];
  /** One line under the list about the selected item, already inert. */
  about?(item: Item): string;
  empty?: string | (() => string);
  /** Keys of the picker's own. They go before those of the list and the search field. */
  keys?: Handlers;
  hints?: readonly Hint[];
  /** What Enter and Esc do, for the hints. */
  verb?: string;
  cancelVerb?: string;
  maxRows?: number;
}

const FOOTER_ROWS = 2;
const textOf = (text: string | (() => string)): string => (typeof text === "string" ? text : text());

/** A list to choose from, in the editor's place. */
export class Picker<Item> implements Focusable {
  readonly list: List<Item>;
  readonly #options: PickerOptions<Item>;
  readonly #field: Field;
  /** The list keeps its height while a search narrows it, so that the search field stays where it is. */
  #tallest = 1;

  constructor(options: PickerOptions<Item>) {
    this.#options = options;
    this.#field = new Field({ placeholder: options.placeholder, text: options.query });
    this.list = new List(options.items(this.query));
    if (options.start) this.select(options.start);
  }

  get query(): string {
    return this.#field.text;
  }

  select(isWanted: (item: Item) => boolean): void {
    const index = this.list.items.findIndex(isWanted);
    if (index >= 0) this.list.index = index;
  }

  /** Asks for the items again, and stays on the same one, in the same row, if it is still there. */
  refresh(): void {
    const { idOf = (item): unknown => item, items } = this.#options;
    const { selected, index } = this.list;
    this.list.items = items(this.query);
    this.list.moveBy(0);
    if (selected !== undefined) this.select((item) => idOf(item) === idOf(selected));
    this.list.scrollBy(this.list.index - index);
  }

  handleInput(data: string): void {
    const { list, query } = this;
    const { keys = {}, choose, cancel, items, placeholder } = this.#options;
    list.moveBy(wheelStep(data));
    const isTaken =
      keybindings.dispatch(data, keys) ||
      keybindings.dispatch(data, {
        "tui.select.confirm": () => list.selected === undefined || choose(list.selected),
        "tui.select.cancel": cancel,
      }) ||
      list.handleInput(data);
    if (isTaken || placeholder === undefined) return;
    this.#field.handleInput(data);
    if (this.query !== query) Object.assign(list, { items: items(this.query), index: 0 });
  }

  render(width: number): string[] {
    const { title, placeholder, above, about, draw, empty = "Nothing matches.", verb = "choose" } = this.#options;
    const { list } = this;
    const hints: Hint[] = [
      ["tui.select.confirm", verb],
      ["tui.select.cancel", this.#options.cancelVerb ?? "close"],
      ...(this.#options.hints ?? []),
    ];
    const search = placeholder === undefined ? [] : this.#field.render(width);
    const note = about && (list.selected ? about(list.selected) : "");
    const room = screenRows() - FOOTER_ROWS - panel(width, "", search, hints, { note }).length;

    this.#tallest = Math.max(this.#tallest, list.items.length);
    const height = Math.max(
      1,
      Math.min(this.#tallest, this.#options.maxRows ?? Math.max(10, Math.floor(screenRows() / 3)), room),
    );
    const rows = list.render(width, height, draw);
    if (rows.length === 0) rows.push(truncate(`   ${theme.fg("muted", textOf(empty))}`, width));
    while (rows.length < height) rows.push("");
    const count = search.length > 0 && list.items.length > 0 ? `${list.index + 1}/${list.items.length}` : "";
    const body = [...(above?.(width, room - height) ?? []), ...search, ...rows];
    return panel(width, textOf(title), body, hints, { corner: this.#options.corner?.() ?? count, note });
  }
}

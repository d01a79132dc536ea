import { keybindings } from "../input/keybindings.ts";
import { pad, truncate } from "../text/row.ts";
import { visibleWidth } from "../text/width.ts";
import { theme } from "../theme/theme.ts";

export type DrawItem<Item> = (item: Item, width: number, isSelected: boolean) => string;

/** Draws items as a label, and beside it a quieter description in a column of its own. */
export function labelled<Item>(items: readonly Item[], describe: (item: Item) => [string, string?]): DrawItem<Item> {
  const SAMPLE = 100;
  const longest = Math.max(0, ...items.slice(0, SAMPLE).map((item) => visibleWidth(describe(item)[0])));
  return (item, width, isSelected) => {
    const [label, description] = describe(item);
    const shown = isSelected ? theme.fg("accent", theme.bold(label)) : label;
    return description ? `${pad(shown, Math.min(longest, width >> 1))}  ${theme.fg("muted", description)}` : shown;
  };
}

/** Items with one selected. Only those in sight are drawn. */
export class List<Item> {
  items: readonly Item[];
  index = 0;
  #top = 0;
  #height = 1;

  constructor(items: readonly Item[]) {
    this.items = items;
  }

  get selected(): Item | undefined {
    return this.items[this.index];
  }

  moveBy(count: number): void {
    this.index = Math.max(0, Math.min(this.items.length - 1, this.index + count));
  }

  scrollBy(count: number): void {
    this.#top += count;
  }

  handleInput(data: string): boolean {
    const count = Math.max(1, this.items.length);
    return keybindings.dispatch(data, {
      "tui.select.up": () => (this.index = (this.index + count - 1) % count),
      "tui.select.down": () => (this.index = (this.index + 1) % count),
      "tui.select.pageUp": () => this.moveBy(-this.#height),
      "tui.select.pageDown": () => this.moveBy(this.#height),
    });
  }

  render(width: number, height: number, draw: DrawItem<Item>): string[] {
    const { items, index } = this;
    this.#height = height;
    // One item of the way ahead stays in sight.
    const margin = height > 2 ? 1 : 0;
    const wanted = Math.max(index + margin - height + 1, Math.min(this.#top, index - margin));
    this.#top = Math.max(0, Math.min(wanted, items.length - height));
    return items.slice(this.#top, this.#top + height).map((item, offset) => {
      const at = this.#top + offset;
      const text = truncate(draw(item, width - 4, at === index), width - 4);
      if (at === index) return theme.bg("selectedBg", pad(` ${theme.fg("accent", "❯")} ${text}`, width));
      const more = offset === 0 && at > 0 ? "↑" : offset === height - 1 && at < items.length - 1 ? "↓" : " ";
      return ` ${theme.fg("dim", more)} ${text}`;
    });
  }
}

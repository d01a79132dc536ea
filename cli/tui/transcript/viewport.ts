import { HEADER, type Layouts } from "./layouts.ts";

/** A row of an item. It stays the same place whatever happens to other items. */
export interface Place {
  item: number;
  row: number;
}

export interface Extent {
  above: number;
  total: number;
  marked: number[];
}

/** Stands in for the height of an item that was never laid out. */
const TYPICAL_HEIGHT = 4;

export function comparePlaces(a: Place, b: Place): number {
  return a.item - b.item || a.row - b.row;
}

/** Which rows are in sight. It only ever walks the items between where it is and where it goes. */
export class Viewport {
  height = 1;
  /** The top row, unless the view follows the end. */
  anchor: Place | undefined;
  readonly #layouts: Layouts;

  constructor(layouts: Layouts) {
    this.#layouts = layouts;
  }

  get top(): Place {
    return this.anchor ?? this.moved({ item: this.#layouts.last + 1, row: 0 }, -this.height);
  }

  /** The place some rows further down or up, as far as there are any. */
  moved(from: Place, rows: number): Place {
    const layouts = this.#layouts;
    let { item } = from;
    let row = Math.min(from.row, layouts.rowsOf(item).length) + rows;
    while (row < 0 && item > HEADER) row += layouts.rowsOf(--item).length;
    while (item <= layouts.last && row >= layouts.rowsOf(item).length) row -= layouts.rowsOf(item++).length;
    return { item, row: Math.max(0, row) };
  }

  /** Up to `count` places, from one on. */
  *placesFrom(start: Place, count: number): Generator<Place> {
    let left = count;
    for (let { item, row } = start; item <= this.#layouts.last && left > 0; item++, row = 0) {
      const { length } = this.#layouts.rowsOf(item);
      for (; row < length && left > 0; row++, left--) yield { item, row };
    }
  }

  /** The places in sight. Once the last row is among them, the view follows the end again. */
  places(): Place[] {
    if (this.anchor) {
      const places = [...this.placesFrom(this.anchor, this.height + 1)];
      if (places.length > this.height) return places.slice(0, -1);
      this.anchor = undefined;
    }
    return [...this.placesFrom(this.top, this.height)];
  }

  goTo(top: Place): void {
    this.anchor = this.moved(top, 0);
    this.places();
  }

  /** Roughly how many rows lie above a place, how many there are in all, and at which of them some items start. */
  extent(top: Place, items: readonly number[] = []): Extent {
    const known = [...this.#layouts.knownHeights()].sort(([a], [b]) => a - b);
    const starts = new Map<number, number>();
    let [passed, excess] = [0, 0];
    for (const item of [top.item, this.#layouts.last + 1, ...items].sort((a, b) => a - b)) {
      for (let next = known[passed]; next && next[0] < item; next = known[++passed]) excess += next[1] - TYPICAL_HEIGHT;
      starts.set(item, (item - HEADER) * TYPICAL_HEIGHT + excess);
    }
    const startOf = (item: number): number => starts.get(item) ?? 0;
    return { above: startOf(top.item) + top.row, total: startOf(this.#layouts.last + 1), marked: items.map(startOf) };
  }

  /** Goes a fraction of the way through the transcript. */
  goToFraction(fraction: number): void {
    const known = new Map(this.#layouts.knownHeights());
    let row = Math.round(fraction * Math.max(0, this.extent(this.top).total - this.height));
    let item = HEADER;
    for (; item < this.#layouts.last && row >= (known.get(item) ?? TYPICAL_HEIGHT); item++)
      row -= known.get(item) ?? TYPICAL_HEIGHT;
    if (fraction >= 1) this.anchor = undefined;
    else this.goTo({ item, row });
  }
}

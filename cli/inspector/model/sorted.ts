/** How many of an ascending list's items are at most `value`. */
export function countUpTo<Item>(
  list: readonly Item[],
  value: number,
  numberOf: (item: Item) => number = Number,
): number {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numberOf(list[middle] as Item) <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The nearest item of an ascending list on one side of `value`. */
export function neighbour(list: readonly number[], value: number, direction: 1 | -1): number | undefined {
  return direction > 0 ? list[countUpTo(list, value)] : list[countUpTo(list, value - 1) - 1];
}

/** For each key, the indexes of the records at which it occurs, ascending. */
export class Occurrences<Key extends string = string> {
  readonly #lists = new Map<Key, number[]>();

  add(key: Key, index: number): void {
    const list = this.#lists.get(key);
    if (list) list.push(index);
    else this.#lists.set(key, [index]);
  }

  of(key: Key): readonly number[] {
    return this.#lists.get(key) ?? [];
  }
}

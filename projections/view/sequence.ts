const BITS = 5;
const MASK = (1 << BITS) - 1;

/** An immutable list as a tree of 32 branches, so that a change copies one short path and never the whole. */
export interface Sequence<T> {
  readonly length: number;
  readonly shift: number;
  readonly root: Branch<T>;
}
type Branch<T> = readonly (T | Branch<T>)[];

export const EMPTY: Sequence<never> = { length: 0, shift: 0, root: [] };

export function itemAt<T>(list: Sequence<T>, index: number): T | undefined {
  if (index < 0 || index >= list.length) return undefined;
  let branch = list.root;
  for (let shift = list.shift; shift > 0; shift -= BITS) branch = branch[(index >> shift) & MASK] as Branch<T>;
  return branch[index & MASK] as T;
}

function rewritten<T>(branch: Branch<T>, shift: number, index: number, item: T): Branch<T> {
  const copy = branch.slice();
  const slot = (index >> shift) & MASK;
  copy[slot] = shift === 0 ? item : rewritten((branch[slot] ?? []) as Branch<T>, shift - BITS, index, item);
  return copy;
}

/** Replaces an item, or with `index` equal to the length, adds one. */
export function withItem<T>(list: Sequence<T>, index: number, item: T): Sequence<T> {
  const isFull = index >> list.shift > MASK;
  const shift = isFull ? list.shift + BITS : list.shift;
  const root = rewritten(isFull ? [list.root] : list.root, shift, index, item);
  return { length: Math.max(list.length, index + 1), shift, root };
}

export function itemsOf<T>(list: Sequence<T>): T[] {
  return Array.from({ length: list.length }, (_, index) => itemAt(list, index) as T);
}

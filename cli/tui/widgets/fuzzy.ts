import fuzzysort from "fuzzysort";

/** The items that hold the letters of `query` in order, best first. With no query, all of them as they are. */
export function fuzzyFilter<Item>(items: readonly Item[], query: string, textOf: (item: Item) => string): Item[] {
  if (query.trim() === "") return [...items];
  return fuzzysort.go(query, items, { key: textOf, limit: 0, threshold: 0 }).map(({ obj }) => obj);
}

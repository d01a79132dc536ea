import { hasRun, type Span, timesOf } from "./spans.ts";

/** What stands out among the rows of a waterfall. Each list has the most telling first. */
export interface Findings {
  runs: Span[];
  turns: number;
  calls: number;
  slowest: Span[];
  dearest: Span[];
  /** The latest first. */
  errors: Span[];
  /** Calls that were made with the same arguments more than once. */
  repeats: Span[][];
}

function ranked<Item>(items: readonly Item[], measure: (item: Item) => number): Item[] {
  return items
    .map((item) => ({ item, size: measure(item) }))
    .sort((a, b) => b.size - a.size)
    .map(({ item }) => item);
}

/** `now` ends the spans that are still open. Where no turn has a price, the dearest are those with the most tokens. */
export function findingsOf(spans: readonly Span[], now: number): Findings {
  const ofKind = (...kinds: Span["kind"][]): Span[] => spans.filter(({ kind }) => kinds.includes(kind));
  const [turns, calls] = [ofKind("turn"), ofKind("tool")];
  const isPriced = turns.some(({ usage }) => usage?.cost.total);
  const alike = new Map<string, Span[]>();
  for (const span of calls) {
    const key = `${span.title} ${JSON.stringify(span.call?.arguments)}`;
    if (!alike.get(key)?.push(span)) alike.set(key, [span]);
  }
  return {
    runs: ofKind("trace"),
    turns: turns.length,
    calls: calls.length,
    slowest: ranked(ofKind("tool", "shell").filter(hasRun), (span) => timesOf(span, now).workMs),
    dearest: ranked(
      turns.filter(({ usage }) => usage?.totalTokens),
      ({ usage }) => (isPriced ? usage?.cost.total : usage?.totalTokens) ?? 0,
    ),
    errors: spans.filter(({ trouble }) => trouble === "error").reverse(),
    repeats: ranked(
      [...alike.values()].filter(({ length }) => length > 1),
      ({ length }) => length,
    ),
  };
}

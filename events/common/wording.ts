// Counts, times and excerpts, as people and models read them.
import type { Fields } from "./json.ts";

export function plural(count: number, one: string, many: string = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** a, b and 3 more. */
export function firstNames(names: readonly string[], most: number): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** 950, 3.4k, 200k, 1.2M. */
export function shortCount(count: number): string {
  if (count < 1000) return String(Math.round(count));
  const [scaled, unit] = count < 999_500 ? [count / 1000, "k"] : [count / 1e6, "M"];
  return `${Number(scaled.toFixed(scaled < 10 ? 1 : 0))}${unit}`;
}

/** For a clock that runs: whole seconds. */
export function elapsed(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  return ms < 10_000 ? `${(ms / 1000).toFixed(1)}s` : elapsed(ms);
}

/** In the largest unit that fits: 5m, 3d, 2mo. */
export function age(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  const units = { y: 525_600, mo: 43_200, d: 1440, h: 60, m: 1 };
  const [unit, size] = Object.entries(units).find(([, size]) => minutes >= size) ?? [];
  return size ? `${Math.floor(minutes / size)}${unit}` : "now";
}

export function dollars(cost: number): string {
  return `$${cost.toFixed(cost < 1 ? 3 : 2)}`;
}

export const NO_PRICE = "no price";

/** Tokens that cost nothing are those of a model with no known price. */
export function costWords({ totalTokens, cost }: { totalTokens: number; cost: { total: number } }): string {
  return totalTokens > 0 && cost.total === 0 ? NO_PRICE : dollars(cost.total);
}

/** The start of a text of any length, on one line. */
export function oneLine(text: string, most: number = 200): string {
  const line = text
    .trimStart()
    .slice(0, 2 * most)
    .replace(/\s+/g, " ");
  return line.length > most ? `${line.slice(0, most).trim()}…` : line.trim();
}

/** The argument that says what a call of a built-in tool is about. */
export function mainArgument({ command, pattern, path }: Fields): string | undefined {
  return [command, pattern, path].find((value) => typeof value === "string");
}

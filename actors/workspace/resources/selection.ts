import { basename, dirname, relative, sep } from "node:path";
import { absolutePath, expandHome } from "../../../tools/files/paths.ts";

/** Says whether a list turns a resource on or off, or `undefined` where the list does not speak of it. */
export type Selector = (path: string) => boolean | undefined;

export const BUILTIN_PREFIX = "builtin:";

export function isAdjustment(entry: string): boolean {
  return /^[!+-]/.test(entry);
}

export function isGlob(entry: string): boolean {
  return /[*?[{]/.test(entry);
}

/** The paths by which a list may name a resource. A skill goes by its folder too. */
function aliasesOf(path: string): string[] {
  return basename(path) === "SKILL.md" || /^index\.[jt]s$/.test(basename(path)) ? [path, dirname(path)] : [path];
}

/** Whether a `+path` or `-path` entry is about this resource. */
export function namesExactly(entry: string, path: string, base: string): boolean {
  const named = entry.slice(1);
  return path.startsWith(BUILTIN_PREFIX) ? named === path : aliasesOf(path).includes(absolutePath(base, named));
}

/** `-path` beats `+path`, which beats `!pattern`, which beats a plain pattern. */
export async function selectorOf(entries: readonly string[], base: string): Promise<Selector> {
  const signed = (sign: string): string[] => entries.filter((entry) => entry.startsWith(sign));
  const isExcluded = await matcherOf(
    signed("!").map((entry) => entry.slice(1)),
    base,
  );
  const isIncluded = await matcherOf(
    entries.filter((entry) => !isAdjustment(entry)),
    base,
  );
  const [off, on] = [signed("-"), signed("+")];
  return (path) => {
    if (off.some((entry) => namesExactly(entry, path, base))) return false;
    if (on.some((entry) => namesExactly(entry, path, base))) return true;
    if (isExcluded(path)) return false;
    return isIncluded(path) || undefined;
  };
}

async function matcherOf(patterns: string[], base: string): Promise<(path: string) => boolean> {
  const usable = patterns.filter(Boolean).map(expandHome);
  if (usable.length === 0) return () => false;
  const { default: picomatch } = await import("picomatch");
  const isMatch = picomatch(usable, { dot: true });
  return (path) =>
    aliasesOf(path)
      .flatMap((alias) => [alias, relative(base, alias), basename(alias)])
      .some((spelling) => isMatch(spelling.replaceAll(sep, "/")));
}

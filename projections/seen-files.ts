import type { Entry } from "../events/entries.ts";
import type { Branch } from "./branch.ts";

/** A file as a tool showed it to the model or wrote it. A file tool puts this in its result's `details`, as `seen`. */
export interface SeenFile {
  path: string;
  version: string;
}

export function seenIn(entry: Entry): SeenFile[] {
  if (entry.type !== "message" || entry.message.role !== "toolResult") return [];
  const { seen = [] } = (entry.message.details ?? {}) as { seen?: SeenFile | SeenFile[] };
  return [seen].flat().filter((file) => typeof file?.path === "string");
}

/** The version of each file that the model last saw on this branch, also before a compaction. */
export function seenFiles({ last, seenEarlier }: Branch): Map<string, string> {
  const seen = new Map<string, string>();
  for (let link = last; link; link = link.previous)
    for (const { path, version } of seenIn(link.entry)) if (!seen.has(path)) seen.set(path, version);
  return new Map([...(seenEarlier ?? []), ...seen]);
}

/** The same for one file, which may have been recorded under any of these names. */
export function seenVersion({ last, seenEarlier }: Branch, names: readonly string[]): string | undefined {
  for (let link = last; link; link = link.previous) {
    const file = seenIn(link.entry).find(({ path }) => names.includes(path));
    if (file) return file.version;
  }
  return seenEarlier?.findLast(([path]) => names.includes(path))?.[1];
}

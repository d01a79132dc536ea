import type { Entry } from "../events/entries.ts";
import { type SeenFile, WITHHELD } from "../events/seen.ts";
import type { Branch } from "./branch.ts";

export function seenIn(entry: Entry): SeenFile[] {
  if (entry.type !== "message" || entry.message.role !== "toolResult") return [];
  const { seen = [] } = (entry.message.details ?? {}) as { seen?: SeenFile | SeenFile[] };
  return (Array.isArray(seen) ? seen : [seen]).filter((file) => typeof file?.path === "string");
}

/** Each file that a result showed on this branch, also before a compaction, the latest first. */
function* sightings({ last, seenEarlier = [] }: Branch): Generator<SeenFile> {
  const withheld = new Set<string>();
  for (let link = last; link; link = link.previous) {
    const { entry } = link;
    if (entry.type === "shelf") for (const { id, shortens } of entry.stubs) if (shortens) withheld.add(id);
    if (entry.type === "contextEdit") withheld.add(entry.targetId);
    for (const file of seenIn(entry))
      yield withheld.has(entry.id) ? { path: file.path, version: file.version.replace(/ .*|$/, WITHHELD) } : file;
  }
  for (const [path, version] of seenEarlier) yield { path, version };
}

/** The version of each file that the model last saw. */
export function seenFiles(branch: Branch): Map<string, string> {
  const seen = new Map<string, string>();
  for (const { path, version } of sightings(branch)) if (!seen.has(path)) seen.set(path, version);
  return seen;
}

/** The same for one file, which may have been recorded under any of these names. */
export function seenVersion(branch: Branch, names: readonly string[]): string | undefined {
  for (const { path, version } of sightings(branch)) if (names.includes(path)) return version;
  return undefined;
}

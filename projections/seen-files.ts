import type { Entry } from "../events/entries.ts";
import { FILES_CHANGED, type SeenFile, WITHHELD } from "../events/seen.ts";
import type { Branch } from "./branch.ts";

/** A version that the model knows of: one that it saw or was told of, or by `key` one that its own call made. */
export type Heard = SeenFile | { path: string; key: string | null };

/** What a branch keeps of the files from before its last compaction. */
export interface EarlierFiles {
  seen: readonly SeenFile[];
  /** Of those among them that have changed since, as far as the model knows. */
  heard: readonly Heard[];
}

export function seenIn(entry: Entry): SeenFile[] {
  if (entry.type !== "message" || entry.message.role !== "toolResult") return [];
  const { seen = [] } = (entry.message.details ?? {}) as { seen?: SeenFile | SeenFile[] };
  return (Array.isArray(seen) ? seen : [seen]).filter((file) => typeof file?.path === "string");
}

/** Each file that a result showed on this branch, also before a compaction, the latest first. */
function* sightings({ last, earlierFiles }: Branch): Generator<SeenFile> {
  const withheld = new Set<string>();
  for (let link = last; link; link = link.previous) {
    const { entry } = link;
    if (entry.type === "shelf") for (const { id, shortens } of entry.stubs) if (shortens) withheld.add(id);
    if (entry.type === "contextEdit") withheld.add(entry.targetId);
    for (const file of seenIn(entry))
      yield withheld.has(entry.id) ? { ...file, version: file.version.replace(/ .*|$/, WITHHELD) } : file;
  }
  yield* earlierFiles?.seen ?? [];
}

function* hearings({ last, earlierFiles }: Branch): Generator<Heard> {
  for (let link = last; link; link = link.previous) {
    const { entry } = link;
    if (entry.type !== "message") continue;
    const { message, changes = [] } = entry;
    yield* seenIn(entry);
    for (const { path, after } of changes.toReversed()) yield { path, key: after };
    if (message.role === "custom" && message.customType === FILES_CHANGED)
      yield* (message.details as { files?: SeenFile[] } | undefined)?.files ?? [];
  }
  yield* earlierFiles?.heard ?? [];
}

function latestOfEach<File extends { path: string }>(files: Iterable<File>): Map<string, File> {
  const latest = new Map<string, File>();
  for (const file of files) if (!latest.has(file.path)) latest.set(file.path, file);
  return latest;
}

/** Each file as the model last saw it. */
export function seenFiles(branch: Branch): Map<string, SeenFile> {
  return latestOfEach(sightings(branch));
}

/** The version of one file that the model last saw. It may have been recorded under any of these names. */
export function seenVersion(branch: Branch, names: readonly string[]): string | undefined {
  for (const { path, version } of sightings(branch)) if (names.includes(path)) return version;
  return undefined;
}

export function lastHeard(branch: Branch, path: string): Heard | undefined {
  for (const heard of hearings(branch)) if (heard.path === path) return heard;
  return undefined;
}

export function earlierFilesOf(branch: Branch): EarlierFiles {
  const seen = seenFiles(branch);
  // Format 1 names the files that were seen by their whole paths, so only the last part of a name is compared.
  const lastPart = (path: string): string => path.replace(/^.*[\\/]/s, "");
  const names = new Set([...seen.keys()].map(lastPart));
  const heard = [...latestOfEach(hearings(branch)).values()].filter(
    (file) => names.has(lastPart(file.path)) && ("key" in file || file.version !== seen.get(file.path)?.version),
  );
  return { seen: [...seen.values()], heard };
}

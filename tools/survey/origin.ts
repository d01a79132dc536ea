// The state that a history starts from: commits, and a manifest of all that differs from them.

import type { Origin } from "../../events/entries.ts";
import type { Pace } from "./pace.ts";
import { type Blob, Repository } from "./repository.ts";

export interface Versions {
  /** Returns the SHA-256 of the bytes, in hex. It may throw, as on a full disk. */
  put(bytes: Uint8Array): string;
  get(key: string): Uint8Array | undefined;
}

/** A file as last recorded: either git holds its bytes, or the key names them. */
export type Version = { mode: number; ignored?: true } & ({ blob: Blob; key?: never } | { key: string; blob?: never });
export type Files = Map<string, Version>;

/** A commit whose files lie in a folder. Git knows two modes of file; `modes` has what each is on this disk. */
export interface Base {
  commit: string;
  modes: Record<number, number>;
}

/** Null is a file of the commit that is not there. A path that ends in a slash is a repository, and `./` the project's. */
type Manifest = Record<string, [key: string, mode: number, ignored?: true] | [string, Base["modes"]] | null>;

export function storeManifest(
  versions: Versions,
  bases: Map<string, Base>,
  others: Map<string, Version | null>,
): string {
  const entries = [
    ...[...bases].map(([folder, { commit, modes }]) => [folder || "./", [commit, modes]]),
    ...[...others].map(([path, file]) => [path, file && [file.key, file.mode, ...(file.ignored ? [true] : [])]]),
  ];
  return versions.put(Buffer.from(JSON.stringify(Object.fromEntries(entries))));
}

export interface Expansion {
  files: Files;
  /** Whoever reads their objects closes them. */
  repositories: Repository[];
  /** What is gone, so that files are missing. */
  lost: string[];
}

/** Every file that the project had at its origin. `root` is where the project is now, and ends in a slash. */
export async function expand(
  root: string,
  origin: Origin,
  versions: Pick<Versions, "get">,
  pace: Pace,
): Promise<Expansion> {
  const expansion: Expansion = { files: new Map(), repositories: [], lost: [] };
  const { files, repositories, lost } = expansion;
  const stored = versions.get(origin.manifest);
  if (!stored) lost.push("the list of the files that the session began with");
  const entries = Object.entries(JSON.parse(Buffer.from(stored ?? "{}").toString()) as Manifest);
  for (const [path, entry] of entries) {
    if (!entry) files.delete(path);
    else if (typeof entry[1] === "number") files.set(path, { key: entry[0], mode: entry[1], ignored: entry[2] });
    else {
      const [commit, modes] = entry;
      const folder = path === "./" ? "" : path;
      const repository = await Repository.around(root + folder);
      const blobs = await repository?.indexedFiles(commit, folder ? "" : (origin.prefix ?? ""), pace);
      if (repository) repositories.push(repository);
      if (!blobs) lost.push(`commit ${commit.slice(0, 12)} of ${root + folder}`);
      for (const [name, blob] of blobs ?? []) files.set(folder + name, { blob, mode: modes[blob.mode] ?? blob.mode });
    }
  }
  return expansion;
}

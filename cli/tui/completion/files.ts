import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { absolutePath } from "../../../tools/files/paths.ts";
import { ripgrep } from "../../../tools/files/ripgrep.ts";
import { PathIndex } from "./path-index.ts";

const MAX_PATHS = 2_000_000;
const LISTING_MS = 3000;
const FRESH_MS = 10_000;

let index: { cwd: string; at: number; paths: Promise<PathIndex> } | undefined;

/** The files that git would not ignore. */
async function listProject(cwd: string): Promise<PathIndex> {
  const paths = new PathIndex();
  const onRecord = (file: string): boolean => {
    paths.add(file);
    return paths.size < MAX_PATHS;
  };
  const signal = AbortSignal.timeout(LISTING_MS);
  // In a folder too large to list in time, what was found so far is searched.
  await ripgrep({ directory: cwd, args: ["--files", "--null"], separator: "\0", signal, onRecord }).catch(() => {});
  return paths;
}

/** The entries of the folder that `typed` is in whose names start as it does, written as it was. Folders come first. */
export async function completePath(cwd: string, typed: string): Promise<string[]> {
  const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
  const start = typed.slice(folder.length).toLowerCase();
  const root = absolutePath(cwd, folder);
  const entries = await readdir(root, { withFileTypes: true }).catch(() => []);
  const paths = entries
    .filter(({ name }) => name.toLowerCase().startsWith(start) && (start !== "" || name !== ".git"))
    .map((entry) => {
      const target = entry.isSymbolicLink() ? statSync(join(root, entry.name), { throwIfNoEntry: false }) : entry;
      return folder + entry.name + (target?.isDirectory() ? "/" : "");
    });
  const rank = (path: string): number => (path[folder.length] === "." ? 2 : 0) + (path.endsWith("/") ? 0 : 1);
  return paths.sort((a, b) => rank(a) - rank(b) || (a < b ? -1 : 1));
}

/** The project's paths that hold the letters of `query`. A folder, or a path that leaves the project, is listed. */
export async function findFiles(cwd: string, query: string, signal?: AbortSignal): Promise<string[]> {
  // A search is fresh when it starts, and is not listed again between its letters.
  const ageMs = index?.cwd === cwd ? Date.now() - index.at : Number.POSITIVE_INFINITY;
  if (!index || ageMs > (query === "" ? 1000 : FRESH_MS)) index = { cwd, at: Date.now(), paths: listProject(cwd) };
  if (/^$|^(~|\.\.?)?\/|\/$/.test(query)) {
    const listed = await completePath(cwd, query);
    if (listed.length > 0 || query === "") return listed;
  }
  const paths = await index.paths;
  // Of the letters typed while the project was listed, only the last still wants an answer.
  if (signal?.aborted) return [];
  const found = paths.search(query);
  return found.length > 0 ? found : completePath(cwd, query);
}

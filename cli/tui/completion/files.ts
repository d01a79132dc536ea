import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { absolutePath } from "../../../tools/files/paths.ts";
import { checkoutAround } from "../../../tools/files/repository.ts";
import { listFiles } from "../../../tools/files/ripgrep.ts";
import { PathIndex } from "./path-index.ts";

const MAX_PATHS = 2_000_000;
const LISTING_MS = 3000;
const FRESH_MS = 10_000;

/** `known` is the last listing that has ended, and `next` one that is under way. */
let index: { cwd: string; at: number; known?: PathIndex; next?: Promise<PathIndex> } | undefined;

export interface Found {
  paths: string[];
  /** Settles when a newer listing may give other paths. */
  outdated?: Promise<unknown>;
}

/** The files that git would not ignore. */
async function listProject(cwd: string): Promise<PathIndex> {
  const paths = new PathIndex();
  const onRecord = (file: string): boolean => {
    paths.add(file);
    return paths.size < MAX_PATHS;
  };
  const signal = AbortSignal.timeout(LISTING_MS);
  // In a folder too large to list in time, what was found so far is searched.
  await listFiles({ directory: cwd, signal, onRecord }).catch(() => {});
  return paths;
}

function indexOf(cwd: string, freshMs: number): NonNullable<typeof index> {
  if (index?.cwd !== cwd) index = { cwd, at: 0 };
  const own = index;
  if (own.next || (own.known && Date.now() - own.at <= freshMs)) return own;
  own.at = Date.now();
  own.next = listProject(cwd).then((known) => Object.assign(own, { known, next: undefined }).known);
  return own;
}

/** Readies the first search. Outside a repository, the folder may be as large as a home. */
export function listAhead(cwd: string): void {
  if (checkoutAround(cwd)) indexOf(cwd, Number.POSITIVE_INFINITY);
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
export async function findFiles(cwd: string, query: string, signal?: AbortSignal): Promise<Found> {
  // A search lists the project when it starts, and not again between its letters. The last listing serves meanwhile.
  const { known, next } = indexOf(cwd, query === "" ? 1000 : FRESH_MS);
  if (/^$|^(~|\.\.?)?\/|\/$/.test(query)) {
    const paths = await completePath(cwd, query);
    if (paths.length > 0 || query === "") return { paths };
  }
  // Keys that come together are searched for once.
  await setImmediate();
  if (signal?.aborted) return { paths: [] };
  const early = known?.search(query) ?? [];
  if (early.length > 0) return { paths: early, outdated: next };
  const newer = await next;
  // Of the letters typed while the project was listed, only the last still wants an answer.
  if (signal?.aborted) return { paths: [] };
  const found = newer?.search(query) ?? [];
  return { paths: found.length > 0 ? found : await completePath(cwd, query) };
}

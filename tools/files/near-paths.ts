import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, parse, relative } from "node:path";
import { distance } from "fastest-levenshtein";
import { ancestorsOf, displayPath, isInside, type PathFilter } from "./paths.ts";
import { listFiles } from "./ripgrep.ts";

const MAX_SUGGESTIONS = 3;
const PATIENCE_MS = 500;

function isAlike(wanted: string, name: string): boolean {
  const [a, b] = [wanted.toLowerCase(), name.toLowerCase()];
  return parse(a).name === parse(b).name || distance(a, b) <= Math.min(3, Math.floor(parse(a).name.length / 3));
}

/** The path with its first missing step replaced by one of like name. */
function misspelled(path: string): string[] {
  const missing = ancestorsOf(path).findLast((step) => !existsSync(step)) ?? path;
  const names = readdirSync(dirname(missing)).filter((name) => isAlike(basename(missing), name));
  return names.map((name) => join(dirname(missing), name, relative(missing, path))).filter((near) => existsSync(near));
}

/** The project's files of that name, wherever they are. */
async function misplaced(cwd: string, path: string): Promise<string[]> {
  const found: string[] = [];
  const onRecord = (file: string): boolean => basename(file) !== basename(path) || found.push(join(cwd, file)) < 100;
  const signal = AbortSignal.timeout(PATIENCE_MS);
  await listFiles({ directory: cwd, signal, onRecord }).catch(() => {});
  return found;
}

/** What may have been meant by a path that does not exist, likeliest first. */
export async function nearPaths(cwd: string, path: string, hiddenPaths?: PathFilter): Promise<string[]> {
  const isHidden = (await hiddenPaths?.())?.(cwd);
  return [...new Set([...misspelled(path), ...(isInside(cwd, path) ? await misplaced(cwd, path) : [])])]
    .filter((near) => !isHidden?.(near))
    .sort((a, b) => distance(a, path) - distance(b, path))
    .slice(0, MAX_SUGGESTIONS)
    .map((near) => displayPath(cwd, near));
}

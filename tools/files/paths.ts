import { readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { codeOf, messageOf } from "../../events/common/errors.ts";

/** For a search of `root`, a test of the absolute paths that it must leave out. */
export type HiddenTest = (root: string) => (path: string) => boolean;

/** Asked at the start of each search. It gives nothing when no path is hidden. */
export type PathFilter = () => Promise<HiddenTest | undefined> | HiddenTest | undefined;

export function absolutePath(cwd: string, path: string): string {
  try {
    if (path.startsWith("file://")) return fileURLToPath(path);
  } catch {
    // What only looks like an address is a name like any other.
  }
  return resolve(cwd, expandHome(path));
}

/** The path as written, then what a mention, a chat window or a macOS screenshot name may have made of it. */
export function spellingsOf(cwd: string, path: string): string[] {
  const respellings: ((name: string) => string)[] = [
    (name): string => name.replace(/^@/, ""),
    (name): string => name.replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, " "),
    (name): string => name.replace(/ (?=[AP]M\b)/gi, "\u202f"),
    (name): string => name.replaceAll("'", "’"),
    (name): string => name.normalize("NFC"),
    (name): string => name.normalize("NFD"),
  ];
  const names = new Set([path]);
  for (const respell of respellings) for (const name of [...names]) names.add(respell(name));
  return [...names].map((name) => absolutePath(cwd, name));
}

/** The first spelling of a path that exists. `probe` throws `ENOENT` for one that does not. */
export async function locate(cwd: string, path: string, probe: (absolute: string) => unknown): Promise<string> {
  const exists = async (absolute: string): Promise<boolean> => {
    try {
      await probe(absolute);
      return true;
    } catch (error) {
      if (codeOf(error) === "ENOENT") return false;
      throw error;
    }
  };
  const written = absolutePath(cwd, path);
  if (await exists(written)) return written;
  for (const other of spellingsOf(cwd, path).slice(1)) if (await exists(other)) return other;
  throw Object.assign(new Error("it does not exist"), { code: "ENOENT" });
}

/** Where a path leads after every link, even if nothing is there yet. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT" || dirname(path) === path) return path;
  }
  const directory = realPath(dirname(path));
  try {
    return realPath(resolve(directory, readlinkSync(path)));
  } catch {
    return join(directory, basename(path));
  }
}

/** A path as the model should see it: relative inside the workspace, absolute outside. */
export function displayPath(cwd: string, path: string): string {
  return (stepsDown(cwd, path) ?? path).replaceAll(sep, "/");
}

/** The same for a real path, in a workspace that may itself be reached through a link. */
export function displayRealPath(cwd: string, real: string): string {
  return stepsDown(cwd, real)?.replaceAll(sep, "/") ?? displayPath(realPath(cwd), real);
}

/** Runs a tool's work on a path, and turns a failure into a sentence that names the path and the cause. */
export async function attempt<T>(verb: string, path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const cause = messageOf(error).replace(/^(E[A-Z]+): ([^,]+),.*/s, "$2 ($1)");
    throw new Error(`Cannot ${verb} ${path}: ${cause.includes("\n") ? cause : cause.replace(/\.?$/, ".")}`, {
      cause: error,
    });
  }
}

/** The folder itself, then each one above it. */
export function ancestorsOf(dir: string): string[] {
  const parent = dirname(dir);
  return parent === dir ? [dir] : [dir, ...ancestorsOf(parent)];
}

/** The way from a folder to a path in it. */
function stepsDown(dir: string, path: string): string | undefined {
  const steps = relative(dir, path);
  return steps === ".." || steps.startsWith(`..${sep}`) || isAbsolute(steps) ? undefined : steps;
}

export function isInside(dir: string, path: string): boolean {
  return stepsDown(dir, path) !== undefined;
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir());
}

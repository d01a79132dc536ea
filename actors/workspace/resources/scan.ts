import { existsSync, readdirSync } from "node:fs";
import { join, relative, sep } from "node:path";
import * as Type from "@sinclair/typebox";
import { messageOf } from "../../../events/common/errors.ts";
import { readConfig, statOf } from "../../../tools/files/local.ts";
import { absolutePath, realPath } from "../../../tools/files/paths.ts";
import { readMarkdown } from "./markdown-file.ts";
import { isAdjustment, isGlob, selectorOf } from "./selection.ts";
import type { ResourceKind, Warn } from "./source-info.ts";

const FILE_NAMES: Record<ResourceKind, RegExp> = {
  extensions: /(?<!\.d)\.[jt]s$/,
  skills: /\.md$/,
  prompts: /\.md$/,
  themes: /\.json$/,
};
const IGNORE_FILES = [".gitignore", ".ignore", ".fdignore"];
const MAX_DEPTH = 16;

const paths = Type.Optional(Type.Array(Type.String()));
const PackageJson = Type.Object({
  pi: Type.Optional(Type.Object({ extensions: paths, skills: paths, prompts: paths, themes: paths })),
});

export type Manifest = Partial<Record<ResourceKind, string[]>>;

type Ignores = (path: string, isDirectory: boolean) => boolean;

interface Scan {
  kind: ResourceKind;
  warn: Warn;
  /** Leaves subfolders out, as the usual folders of templates and themes do. */
  flat?: boolean;
  /** Leaves out Markdown files that are not a `SKILL.md`. */
  declaredOnly?: boolean;
  /** The folders whose manifests are being followed. One that leads back to itself means its index file. */
  following?: readonly string[];
}

/** What the `pi` field of a folder's package.json lists. A malformed one lists nothing. */
export function manifestOf(dir: string, warn: Warn): Manifest | undefined {
  try {
    return readConfig(join(dir, "package.json"), PackageJson)?.pi;
  } catch (error) {
    warn(messageOf(error));
    return {};
  }
}

/** The resources at a path: the file itself, or those in the folder. */
export async function resourcesAt(path: string, scan: Scan): Promise<string[]> {
  const stats = statOf(path);
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return walk(path, scan, [], new Set(), 0);
}

/** The resources at the paths and globs of a list. Its `!`, `+` and `-` entries are the caller's to apply. */
export async function resourcesListed(entries: readonly string[], base: string, scan: Scan): Promise<string[]> {
  const found: string[][] = [];
  for (const entry of entries.filter((each) => !isAdjustment(each))) {
    const path = absolutePath(base, entry);
    if (existsSync(path)) found.push(await resourcesAt(path, scan));
    else if (!isGlob(entry)) scan.warn(`${path} is listed under "${scan.kind}" but does not exist`);
    else
      for (const match of await globbed(entry.startsWith("~") ? path : entry, base))
        if (FILE_NAMES[scan.kind].test(match) || statOf(match)?.isDirectory())
          found.push(await resourcesAt(match, scan));
  }
  return found.flat();
}

/** The resources that a manifest's list declares. */
export async function resourcesDeclared(entries: readonly string[], root: string, scan: Scan): Promise<string[]> {
  const isSelected = await selectorOf(entries.filter(isAdjustment), root);
  return (await resourcesListed(entries, root, scan)).filter((path) => isSelected(path) ?? true);
}

async function globbed(pattern: string, cwd: string): Promise<string[]> {
  const { glob } = await import("tinyglobby");
  const matches = await glob(pattern, { cwd, absolute: true, onlyFiles: false, expandDirectories: false });
  return matches.map((match) => absolutePath(cwd, match)).sort();
}

async function walk(dir: string, scan: Scan, outer: Ignores[], visited: Set<string>, depth: number): Promise<string[]> {
  const { kind } = scan;
  const real = realPath(dir);
  if (visited.has(real) || depth > MAX_DEPTH) return [];
  visited.add(real);
  try {
    const entries = readdirSync(dir, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    const has = (name: string): boolean => entries.some((entry) => entry.name === name);
    if (kind === "skills" && has("SKILL.md")) return [join(dir, "SKILL.md")];
    if (kind === "extensions") {
      const main = await entryPointsOf(dir, has, scan);
      if (main || depth > 0) return main ?? [];
    }
    const ignores = [...outer, ...(await Promise.all(IGNORE_FILES.filter(has).map((name) => ignoresOf(dir, name))))];
    const takesFiles = kind !== "skills" || (depth === 0 && !scan.declaredOnly);
    const found: string[][] = [];
    for (const entry of entries) {
      if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
      const path = join(dir, entry.name);
      const target = entry.isSymbolicLink() ? statOf(path) : entry;
      if (!target || ignores.some((test) => test(path, target.isDirectory()))) continue;
      if (target.isDirectory() && !scan.flat) found.push(await walk(path, scan, ignores, visited, depth + 1));
      else if (target.isFile() && takesFiles && FILE_NAMES[kind].test(entry.name)) found.push([path]);
    }
    return found.flat();
  } catch (error) {
    scan.warn(`${dir} was skipped: ${messageOf(error)}`);
    return [];
  }
}

/** The files to load of a folder that is one extension. */
async function entryPointsOf(dir: string, has: (name: string) => boolean, scan: Scan): Promise<string[] | undefined> {
  const { following = [], warn } = scan;
  const real = realPath(dir);
  const declared = has("package.json") && !following.includes(real) && manifestOf(dir, warn)?.extensions;
  if (declared) return resourcesDeclared(declared, dir, { ...scan, following: [...following, real] });
  const index = ["index.ts", "index.js"].find(has);
  return index ? [join(dir, index)] : undefined;
}

async function ignoresOf(dir: string, name: string): Promise<Ignores> {
  const { default: ignore } = await import("ignore");
  const rules = ignore({ allowRelativePaths: true }).add(readMarkdown(join(dir, name)));
  return (path, isDirectory) => rules.ignores(relative(dir, path).replaceAll(sep, "/") + (isDirectory ? "/" : ""));
}

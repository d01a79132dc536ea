import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../../events/common/errors.ts";
import { statOf } from "../../../tools/files/local.ts";
import { absolutePath, realPath } from "../../../tools/files/paths.ts";
import { shippedPath } from "../../../tools/shipped-path.ts";
import { projectDirOf, projectSharedSkillsDirs, userSharedSkillsDir } from "../config/paths.ts";
import type { Settings, SettingsScope } from "../config/settings.ts";
import { resourcesAt, resourcesListed } from "./scan.ts";
import { BUILTIN_PREFIX, isAdjustment, selectorOf } from "./selection.ts";
import { OPTIONAL_EXTENSIONS, SHIPPED_GUARDS } from "./shipped.ts";
import { type Located, RESOURCE_KINDS, type ResourceKind, type SourceInfo, type Warn } from "./source-info.ts";

/** Features that are switched like extensions, as `builtin:<name>`. */
const BUILTIN_EXTENSIONS = ["mcp", "codemode", "tool-search", ...OPTIONAL_EXTENSIONS];

export interface Configuration {
  cwd: string;
  agentDir: string;
  settings: { user: Settings; project: Settings; current: Settings };
  trusted: boolean;
}

export interface Search extends Configuration {
  /** Packages that are missing are not fetched. */
  offline: boolean;
  warn: Warn;
}

/** One scope's settings, and the folder from which their paths start. */
export interface Layer {
  scope: SettingsScope;
  dir: string;
  settings: Settings;
}

/** The project first, since the first resource of a name wins. */
export function layersOf({ cwd, agentDir, settings, trusted }: Configuration): Layer[] {
  const user: Layer = { scope: "user", dir: agentDir, settings: settings.user };
  const dir = trusted && projectDirOf(cwd, agentDir);
  return dir ? [{ scope: "project", dir, settings: settings.project }, user] : [user];
}

/** All that the usual folders, the settings and the packages offer, in order of precedence. */
export async function locateConfigured(
  search: Search,
  kinds: readonly ResourceKind[] = RESOURCE_KINDS,
): Promise<Located[]> {
  const layers = layersOf(search);
  const found: Located[][] = [];
  for (const kind of kinds) for (const layer of layers) found.push(await locateInLayer(kind, layer, layers, search));
  if (kinds.length > 0 && layers.some(({ settings }) => settings.packages?.length)) {
    const { locateInPackages } = await import("../packages/contents.ts");
    found.push((await locateInPackages(layers, search)).filter(({ kind }) => kinds.includes(kind)));
  }
  return found.flat();
}

async function locateInLayer(
  kind: ResourceKind,
  layer: Layer,
  layers: Layer[],
  { cwd, warn }: Search,
): Promise<Located[]> {
  const { scope, dir, settings } = layer;
  const found: SourceInfo[] = [];
  const add = (paths: string[], source: string, baseDir: string): void => {
    for (const path of paths) found.push({ path, source, scope, origin: "top-level", baseDir });
  };
  const listed = (settings[kind] ?? []).filter((entry) => !entry.startsWith(BUILTIN_PREFIX));
  add(await resourcesListed(listed, dir, { kind, warn }), "local", dir);
  add(await resourcesAt(join(dir, kind), { kind, warn, flat: kind === "prompts" || kind === "themes" }), "auto", dir);
  if (kind === "skills")
    for (const shared of scope === "user" ? [userSharedSkillsDir()] : projectSharedSkillsDirs(cwd))
      add(await resourcesAt(shared, { kind, warn, declaredOnly: true }), "auto", dirname(shared));
  if (kind === "extensions" && scope === "user")
    add(
      BUILTIN_EXTENSIONS.map((name) => BUILTIN_PREFIX + name),
      "builtin",
      dir,
    );

  // A scope's own list speaks of its resources, and the project's has the last word on the user's.
  const speakers = layers.slice(0, layers.indexOf(layer) + 1).filter((each) => each.settings[kind]?.some(isAdjustment));
  const selectors = await Promise.all(
    speakers.flatMap((each) => {
      const bases = each === layer ? new Set([dir, ...found.map(({ baseDir = dir }) => baseDir)]) : [each.dir];
      return [...bases].map((base) => selectorOf(each.settings[kind]?.filter(isAdjustment) ?? [], base));
    }),
  );
  return found.map((sourceInfo) => {
    const verdicts = selectors.map((select) => select(sourceInfo.path)).filter((verdict) => verdict !== undefined);
    const builtin = sourceInfo.source === "builtin" ? sourceInfo.path.slice(BUILTIN_PREFIX.length) : "";
    const enabled = SHIPPED_GUARDS.includes(builtin)
      ? verdicts.includes(true)
      : (verdicts[0] ?? !OPTIONAL_EXTENSIONS.includes(builtin));
    return { kind, sourceInfo, enabled };
  });
}

/** The resources at a path that was named for this run. */
export async function locateAt(kind: ResourceKind, path: string, source: string, warn: Warn): Promise<Located[]> {
  return (await resourcesAt(path, { kind, warn })).map((file) => ({
    kind,
    sourceInfo: { path: file, source, scope: "temporary", origin: "top-level", baseDir: dirname(file) },
    enabled: true,
  }));
}

/** What `-e` names: a file, a package, a built-in feature, or an example that ships with reprise. */
export async function locateExtension(name: string, search: Search): Promise<Located[]> {
  if (name.startsWith(BUILTIN_PREFIX)) {
    const sourceInfo: SourceInfo = { path: name, source: "builtin", scope: "temporary", origin: "top-level" };
    if (BUILTIN_EXTENSIONS.includes(name.slice(BUILTIN_PREFIX.length)))
      return [{ kind: "extensions", sourceInfo, enabled: true }];
    throw new UserError(`There is no extension ${name}. The built-in ones are ${BUILTIN_EXTENSIONS.join(", ")}.`);
  }
  const examples = shippedPath("examples/extensions");
  const isBare = /^[\w-]+$/.test(name);
  // A bare name means the example even beside a folder of that name, so a project cannot stand in for `-e sandbox`.
  const candidates = [
    ...(isBare ? [join(examples, `${name}.ts`), join(examples, name)] : []),
    absolutePath(search.cwd, name),
  ];
  const path = candidates.find((candidate) => existsSync(candidate));
  if (path && !statOf(path)?.isDirectory()) return locateAt("extensions", path, "cli", search.warn);
  if (path || /^(npm:|git:|\w+:\/\/)/.test(name)) {
    const { locateInTrial } = await import("../packages/contents.ts");
    return locateInTrial(path ?? name, search);
  }
  const names = isBare && existsSync(examples) ? readdirSync(examples).filter((file) => !file.endsWith(".md")) : [];
  const hint =
    names.length > 0 ? ` The examples are ${names.map((file) => file.replace(/\.ts$/, "")).join(", ")}.` : "";
  throw new UserError(`The extension ${candidates.at(-1)} does not exist.${hint}`);
}

/** The first of the entries that lead to one file. */
export function distinct(found: readonly Located[]): Located[] {
  const seen = new Set<string>();
  return found.filter(({ kind, sourceInfo: { path } }) => {
    const key = `${kind} ${path.startsWith(BUILTIN_PREFIX) ? path : realPath(path)}`;
    return !seen.has(key) && seen.add(key);
  });
}

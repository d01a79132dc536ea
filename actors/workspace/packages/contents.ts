import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "../../../events/common/errors.ts";
import { statOf } from "../../../tools/files/local.ts";
import type { PackageEntry } from "../config/settings-schema.ts";
import type { Layer, Search } from "../resources/locate.ts";
import { manifestOf, resourcesAt, resourcesDeclared } from "../resources/scan.ts";
import { isAdjustment, selectorOf } from "../resources/selection.ts";
import { type Located, RESOURCE_KINDS, type SourceInfo, type Warn } from "../resources/source-info.ts";
import { isInstalled } from "./installed.ts";
import { isExactVersion, type PackageSource, parseSource, sourceTextOf, withoutSecrets } from "./source.ts";

/** One entry of a `packages` setting. */
export interface Declared {
  entry: PackageEntry;
  layer: Layer;
  source: PackageSource;
}

export function declaredIn(layers: readonly Layer[], warn: Warn): Declared[] {
  return layers.flatMap((layer) =>
    (layer.settings.packages ?? []).flatMap((entry) => {
      try {
        return { entry, layer, source: parseSource(sourceTextOf(entry), layer.dir) };
      } catch (error) {
        warn(`${join(layer.dir, "settings.json")}: ${messageOf(error)}`);
        return [];
      }
    }),
  );
}

/** The entries that count for one package: the one that supplies its files, then any that adjusts it. */
export function groupedByPackage(declared: readonly Declared[]): [Declared, ...Declared[]][] {
  const groups = new Map<string, [Declared, ...Declared[]]>();
  for (const each of declared) {
    const above = groups.get(each.source.identity);
    if (!above) groups.set(each.source.identity, [each]);
    else if (onlyAdjusts(above[0].entry)) above.unshift(each);
  }
  return [...groups.values()];
}

function onlyAdjusts(entry: PackageEntry): boolean {
  return typeof entry !== "string" && entry.autoload === false;
}

/** The resources of the packages in the settings. One that is missing is fetched, or else skipped with a warning. */
export async function locateInPackages(layers: readonly Layer[], search: Search): Promise<Located[]> {
  const found: Located[][] = [];
  for (const group of groupedByPackage(declaredIn(layers, search.warn))) {
    const [{ entry, layer, source }] = group;
    const text = withoutSecrets(sourceTextOf(entry));
    try {
      if (!isInstalled(source)) await fetchUnlessOffline(source, search);
      let resources = await contentsOf(source.root, { source: text, scope: layer.scope }, search.warn);
      for (const each of group) resources = await filtered(resources, each.entry, source.root, each === group[0]);
      found.push(resources);
    } catch (error) {
      search.warn(`The package ${text} was skipped: ${messageOf(error)}`);
    }
  }
  return found.flat();
}

/** The resources of a package that `-e` names for one run. A copy from an earlier run serves when it cannot be refreshed. */
export async function locateInTrial(text: string, search: Search): Promise<Located[]> {
  const source = parseSource(text, search.cwd, join(search.agentDir, "tmp", "extensions"));
  const isFixed =
    source.type === "git"
      ? /^[0-9a-f]{7,}$/.test(source.ref ?? "")
      : source.type === "local" || isExactVersion(source.version);
  if (!isInstalled(source)) await fetchUnlessOffline(source, search);
  else if (!isFixed && !search.offline)
    await fetchUnlessOffline(source, search).catch((error) =>
      search.warn(`${withoutSecrets(text)} was not refreshed: ${messageOf(error)}`),
    );
  const found = await contentsOf(source.root, { source: "cli", scope: "temporary" }, search.warn);
  if (found.length === 0) throw new UserError(`${withoutSecrets(text)} holds no extension, skill, template or theme.`);
  return found;
}

async function fetchUnlessOffline(source: PackageSource, { offline, settings }: Search): Promise<void> {
  if (offline && source.type !== "local")
    throw new UserError(`${source.identity} is not installed at that version, and reprise is offline.`);
  const { fetchPackage } = await import("./installer.ts");
  await fetchPackage(source, { npmCommand: settings.current.npmCommand });
}

/** What a manifest declares, else what is in the usual folders. A file, or a folder with neither, is an extension. */
export async function contentsOf(
  root: string,
  from: Pick<SourceInfo, "source" | "scope">,
  warn: Warn,
): Promise<Located[]> {
  const isFolder = statOf(root)?.isDirectory();
  const manifest = manifestOf(root, warn);
  const hasUsualFolders = RESOURCE_KINDS.some((kind) => existsSync(join(root, kind)));
  const found: Located[] = [];
  for (const kind of RESOURCE_KINDS) {
    let paths: string[] = [];
    if (manifest) paths = await resourcesDeclared(manifest[kind] ?? [], root, { kind, warn });
    else if (hasUsualFolders) paths = await resourcesAt(join(root, kind), { kind, warn });
    else if (kind === (existsSync(join(root, "SKILL.md")) ? "skills" : "extensions"))
      paths = await resourcesAt(root, { kind, warn });
    for (const path of paths)
      found.push({
        kind,
        sourceInfo: { path, ...from, origin: "package", baseDir: isFolder ? root : dirname(root) },
        enabled: true,
      });
  }
  return found;
}

async function filtered(resources: Located[], entry: PackageEntry, root: string, isFirst: boolean): Promise<Located[]> {
  if (typeof entry === "string") return resources;
  const lists = RESOURCE_KINDS.map(async (kind) => {
    const list = entry[kind];
    const select = await selectorOf(list ?? [], root);
    const narrows = list !== undefined && (list.length === 0 || !list.every(isAdjustment));
    const dropsUnnamed = onlyAdjusts(entry) ? isFirst : narrows;
    return resources
      .filter((each) => each.kind === kind)
      .map((each) => ({ ...each, enabled: select(each.sourceInfo.path) ?? (each.enabled && !dropsUnnamed) }));
  });
  return (await Promise.all(lists)).flat();
}

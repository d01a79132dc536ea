import { dirname, relative, sep } from "node:path";
import { UserError } from "../../../events/common/errors.ts";
import type { SettingsScope, SettingsStore } from "../config/settings.ts";
import type { PackageEntry } from "../config/settings-schema.ts";
import { type Configuration, layersOf } from "../resources/locate.ts";
import type { Located, Warn } from "../resources/source-info.ts";
import { contentsOf, type Declared, declaredIn, groupedByPackage } from "./contents.ts";
import { installedVersionOf } from "./installed.ts";
import { deletePackage, fetchPackage, type InstallOptions } from "./installer.ts";
import { type PackageSource, parseSource, sourceTextOf, withoutSecrets } from "./source.ts";

export interface Managed extends Configuration {
  settings: SettingsStore;
  warn: Warn;
  /** Whether a person can answer git's questions. */
  interactive?: boolean;
}

export function dirOfScope({ settings }: Managed, scope: SettingsScope): string {
  const file = settings.fileOf(scope);
  if (!file) throw new UserError("This folder holds the user's settings, so it cannot have a project's.");
  return dirname(file);
}

/** Whether an entry of the settings in `dir` is about this package. */
export function isEntryFor(source: PackageSource, entry: PackageEntry, dir: string): boolean {
  return (
    declaredIn([{ scope: "user", dir, settings: { packages: [entry] } }], () => {})[0]?.source.identity ===
    source.identity
  );
}

/** Fetches a package and lists it in the settings. An entry for another version of it keeps its filters. */
export async function installPackage(
  managed: Managed,
  text: string,
  scope: SettingsScope,
): Promise<{ source: PackageSource; resources: Located[] }> {
  const dir = dirOfScope(managed, scope);
  const source = parseSource(text, managed.cwd, dir);
  if (scope === "project" && withoutSecrets(text) !== text)
    throw new UserError(
      "A project's settings are shared, so the address may hold no password. Use git's credential helper.",
    );
  await fetchPackage(source, optionsOf(managed));
  // A project's paths are relative, so that they hold in every clone of it.
  const path = scope === "project" ? relative(dir, source.root).replaceAll(sep, "/") || "." : source.root;
  const value = source.type === "local" ? path : text;
  await managed.settings.edit(scope, ({ packages = [] }) => {
    const at = packages.findIndex((entry) => isEntryFor(source, entry, dir));
    return [{ path: typeof packages[at] === "object" ? ["packages", at, "source"] : ["packages", at], value }];
  });
  return { source, resources: await contentsOf(source.root, { source: value, scope }, managed.warn) };
}

export async function removePackage(managed: Managed, text: string, scope: SettingsScope): Promise<void> {
  const dir = dirOfScope(managed, scope);
  const named = packagesNamed(managed, text, declaredIn(layersOf(managed), managed.warn));
  const source = named.find(({ layer }) => layer.scope === scope)?.source;
  if (!source)
    throw new UserError(
      `${withoutSecrets(text)} is a ${named[0]?.layer.scope} package. ${scope === "user" ? "Add" : "Leave out"} --local.`,
    );
  await deletePackage(source, optionsOf(managed));
  await managed.settings.edit(scope, ({ packages = [] }) =>
    packages
      .flatMap((entry, at) => (isEntryFor(source, entry, dir) ? { path: ["packages", at], value: undefined } : []))
      .reverse(),
  );
}

/** The entries that a user may mean by a source, by an entry as it is listed, or by the bare name of an npm package. */
export function packagesNamed({ cwd }: Managed, text: string, declared: readonly Declared[]): Declared[] {
  const { identity } = parseSource(text, cwd);
  const named = declared.filter(
    ({ entry, source }) => [identity, `npm:${text}`].includes(source.identity) || sourceTextOf(entry) === text,
  );
  if (named.length === 0)
    throw new UserError(`${withoutSecrets(text)} is not installed. "reprise list" shows what is.`);
  return named;
}

/** The entries whose files reprise fetched, and can fetch again. */
export function fetchedPackages(managed: Managed): Declared[] {
  return layersOf(managed)
    .flatMap((layer, at, layers) =>
      groupedByPackage(declaredIn(layers.slice(at), managed.warn))
        .map(([first]) => first)
        .filter((each) => each.layer === layer),
    )
    .filter(({ source }) => source.type !== "local");
}

/** Moves a package to the newest version that its entry allows, so a pinned one stays where it is. */
export async function updatePackage(
  managed: Managed,
  source: PackageSource,
): Promise<{ before?: string; after?: string }> {
  const before = installedVersionOf(source);
  await fetchPackage(source, optionsOf(managed));
  return { before, after: installedVersionOf(source) };
}

function optionsOf({ settings, interactive }: Managed): InstallOptions {
  return { npmCommand: settings.current.npmCommand, interactive };
}

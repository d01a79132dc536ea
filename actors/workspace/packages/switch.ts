import { homedir } from "node:os";
import { relative, sep } from "node:path";
import { isInside } from "../../../tools/files/paths.ts";
import type { ConfigEdit } from "../config/edit-config.ts";
import type { SettingsScope } from "../config/settings.ts";
import { distinct, locateConfigured } from "../resources/locate.ts";
import { BUILTIN_PREFIX, namesExactly } from "../resources/selection.ts";
import type { Located } from "../resources/source-info.ts";
import { dirOfScope, isEntryFor, type Managed } from "./manage.ts";
import { parseSource } from "./source.ts";

/** What a scope's settings can turn on and off. A project's reach the user's resources too. */
export async function switchableResources(managed: Managed, scope: SettingsScope): Promise<Located[]> {
  return distinct(await locateConfigured({ ...managed, trusted: scope === "project", offline: true }));
}

/** Saves a `+path` or `-path` for one resource, in place of any that it had. */
export async function switchResource(
  managed: Managed,
  { kind, sourceInfo }: Located,
  enabled: boolean,
  scope: SettingsScope,
): Promise<void> {
  const dir = dirOfScope(managed, scope);
  const { path, origin, baseDir = dir } = sourceInfo;
  const base = origin === "package" ? baseDir : dir;
  const mark = (enabled ? "+" : "-") + spelling(path, base, origin === "package" || sourceInfo.scope === "project");
  const marked = (field: ConfigEdit["path"], list: readonly string[] = []): ConfigEdit[] => [
    { path: [...field, -1], value: mark },
    ...list
      .flatMap((entry, at) =>
        /^[+-]/.test(entry) && namesExactly(entry, path, base) ? { path: [...field, at], value: undefined } : [],
      )
      .reverse(),
  ];
  if (origin !== "package") return managed.settings.edit(scope, (saved) => marked([kind], saved[kind]));

  const source = parseSource(
    sourceInfo.source,
    dirOfScope(managed, sourceInfo.scope === "project" ? "project" : "user"),
  );
  await managed.settings.edit(scope, ({ packages = [] }) => {
    const at = packages.findIndex((entry) => isEntryFor(source, entry, dir));
    const entry = packages[at];
    if (entry === undefined) {
      const text = source.type === "local" ? spelling(source.root, dir, false) : sourceInfo.source;
      return [{ path: ["packages", -1], value: { source: text, autoload: false, [kind]: [mark] } }];
    }
    if (typeof entry === "string") return [{ path: ["packages", at], value: { source: entry, [kind]: [mark] } }];
    // An empty list means none, which a list of marks alone would no longer say.
    if (entry[kind]?.length === 0 && entry.autoload !== false)
      return [{ path: ["packages", at, kind], value: ["!**", mark] }];
    return marked(["packages", at, kind], entry[kind]);
  });
}

/** A way to write a path that holds on another machine too. */
function spelling(path: string, base: string, movesWithBase: boolean): string {
  if (path.startsWith(BUILTIN_PREFIX)) return path;
  if (movesWithBase || isInside(base, path)) return relative(base, path).replaceAll(sep, "/");
  return isInside(homedir(), path) ? `~/${relative(homedir(), path).replaceAll(sep, "/")}` : path;
}

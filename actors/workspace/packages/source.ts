import { join } from "node:path";
import { UserError } from "../../../events/common/errors.ts";
import { absolutePath, realPath } from "../../../tools/files/paths.ts";
import type { PackageEntry } from "../config/settings-schema.ts";

interface Placed {
  /** The same for every way to write one package, whatever its version. */
  identity: string;
  /** Where its files are, or will be. */
  root: string;
}

export type NpmSource = Placed & { type: "npm"; name: string; version?: string; prefix: string };
export type GitSource = Placed & { type: "git"; url: string; ref?: string; prefix: string };
export type PackageSource = NpmSource | GitSource | (Placed & { type: "local" });

const NPM = /^npm:\s*((?:@\w[\w.~-]*\/)?\w[\w.~-]*)(?:@(.+))?$/;
/** A scheme and a user, both optional, then the host, the path and a ref. */
const GIT =
  /^((?:https?|ssh|git|file):\/\/)?([^@/-][^@/]*@)?(\w[\w.-]*(?::\d+(?=\/))?)?([:/])([^@#]+?)\/?(?:[@#](\w[^\s:]*))?$/;

export function sourceTextOf(entry: PackageEntry): string {
  return typeof entry === "string" ? entry : entry.source;
}

/** The text of a source with any password or token left out. */
export function withoutSecrets(text: string): string {
  return text.replace(/(https?:\/\/)[^@/\s]+@/g, "$1");
}

/** A relative path starts from `base`, and what has to be fetched is kept under `store`. */
export function parseSource(text: string, base: string, store: string = base): PackageSource {
  if (text.startsWith("npm:")) return npmSource(text, join(store, "npm"));
  if (/^(git:|(https?|ssh):\/\/)/.test(text)) return gitSource(text, join(store, "git"));
  const root = absolutePath(base, text);
  return { type: "local", identity: realPath(root), root };
}

export function isExactVersion(version: string | undefined): version is string {
  return /^\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(version ?? "");
}

function npmSource(text: string, prefix: string): NpmSource {
  const [, name, version] = NPM.exec(text) ?? [];
  if (!name) throw new UserError(`"${text}" is not an npm package. Write npm:<name> or npm:<name>@<version>.`);
  return { type: "npm", identity: `npm:${name}`, root: join(prefix, "node_modules", name), name, version, prefix };
}

function gitSource(text: string, prefix: string): GitSource {
  const [, scheme = "", user = "", host = "", separator, path = "", ref] =
    GIT.exec(text.replace(/^git:(?!\/\/)/, "")) ?? [];
  const steps = path.replace(/\.git$/, "").split("/");
  if (!host === (scheme !== "file://") || steps.some((step) => /^\.{0,2}$|\\/.test(step)))
    throw new UserError(
      `"${withoutSecrets(text)}" is not a git repository. Write git:<host>/<path>, with @<ref> to pin it.`,
    );
  const address = `${user}${host}${separator}${path}`;
  const url = scheme || separator === ":" ? scheme + address : `https://${address}`;
  const place = [host.toLowerCase().replace(/:\d+$/, "") || "localhost", ...steps];
  return { type: "git", identity: `git:${place.join("/")}`, root: join(prefix, ...place), url, ref, prefix };
}

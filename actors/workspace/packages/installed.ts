import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as Type from "@sinclair/typebox";
import { readConfig } from "../../../tools/files/local.ts";
import { type GitSource, isExactVersion, type PackageSource } from "./source.ts";

const Versioned = Type.Object({ version: Type.Optional(Type.String()) });

/** The file in a checkout that says which ref it was made from. */
export function refFileOf(root: string): string {
  return join(root, ".git", "reprise-ref");
}

/** The installed version of an npm package, or the commit of a checkout. */
export function installedVersionOf({ type, root }: PackageSource): string | undefined {
  if (type !== "git") return readConfig(join(root, "package.json"), Versioned)?.version;
  const head = join(root, ".git", "HEAD");
  return existsSync(head) ? /^[0-9a-f]{7}/.exec(readFileSync(head, "utf8"))?.[0] : undefined;
}

/** Whether the files are there and, for a pinned source, are of that version. It starts no process. */
export function isInstalled(source: PackageSource): boolean {
  if (!existsSync(source.root)) return false;
  if (source.type === "git") return isAtRef(source);
  return source.type === "local" || !isExactVersion(source.version) || installedVersionOf(source) === source.version;
}

function isAtRef({ root, ref = "" }: GitSource): boolean {
  return !existsSync(refFileOf(root)) || readFileSync(refFileOf(root), "utf8") === ref;
}

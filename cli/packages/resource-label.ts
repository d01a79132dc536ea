import { basename, dirname, extname } from "node:path";
import type { Located } from "../../actors/workspace/index.ts";
import { plainText } from "../../events/common/plain-text.ts";

/** A short name such as `skills/brew` or `builtin:mcp`. */
export function nameOf({ kind, sourceInfo: { path, source } }: Located): string {
  if (source === "builtin") return path;
  const stem = basename(path, extname(path));
  const folder = basename(dirname(path).replace(/[\\/](src|lib|dist|bundle|extensions)$/, ""));
  return `${kind}/${stem === "SKILL" || stem === "index" ? folder : stem}`;
}

/** One line of a checklist. */
export function labelOf(resource: Located): string {
  const { origin, source, scope } = resource.sourceInfo;
  const from = source === "builtin" ? "built in" : origin === "package" ? source : scope;
  return plainText(`[${resource.enabled ? "x" : " "}] ${nameOf(resource).padEnd(36)} ${from}`).replace(/\s/g, " ");
}

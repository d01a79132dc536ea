import { basename, dirname, sep } from "node:path";
import { shippedPath } from "../../../tools/shipped-path.ts";
import type { SourceInfo } from "./source-info.ts";

/** The shipped extensions that settings can turn on, as `builtin:<name>`. */
export const OPTIONAL_EXTENSIONS = ["subagents", "todo", "sandbox", "protected-paths"];
/** Those of them that a project cannot turn off. */
export const SHIPPED_GUARDS = ["sandbox", "protected-paths"];

const folder = (): string => shippedPath("examples/extensions");

export function shippedExtension(name: string): SourceInfo | undefined {
  if (!OPTIONAL_EXTENSIONS.includes(name)) return undefined;
  const baseDir = folder();
  return { path: `${baseDir}${sep}${name}.ts`, source: "cli", scope: "temporary", origin: "top-level", baseDir };
}

/** What a log calls an extension, wherever it lies: `sandbox` if it is shipped, else `gate.ts` or `gate/src/index.ts`. */
export function guardNameOf(path: string): string {
  if (dirname(path) === folder()) return basename(path, ".ts");
  const steps = path.split(sep);
  const telling = steps.findLastIndex((step) => !/^(index\.\w+|src|lib|dist|extensions)$/.test(step));
  return steps.slice(Math.max(telling, 0)).join("/");
}

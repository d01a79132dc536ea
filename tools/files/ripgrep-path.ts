import { createRequire } from "node:module";

let found: { path?: string } | undefined;

/** The ripgrep that is installed with reprise. Nothing, on a system that it is not built for. */
export function ripgrepPath(): string | undefined {
  try {
    found ??= { path: createRequire(import.meta.url)("@vscode/ripgrep").rgPath };
  } catch {
    return undefined;
  }
  return found.path;
}

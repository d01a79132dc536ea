import { statOf } from "../config/files.ts";
import { ancestorsOf, isInside, resolvePath } from "../config/paths.ts";
import { type ContextFile, contextPathIn, readContextFiles } from "./context-files.ts";
import type { Warn } from "./source-info.ts";

export interface Touch {
  cwd: string;
  toolName: string;
  args: Record<string, unknown>;
  /** The real paths of the files that the model has. Those found are added. */
  alreadyLoaded: Set<string>;
  trusted: boolean;
  warn: Warn;
}

/** How much of a command is searched for paths. Past this it is a script or a here-document. */
const MAX_COMMAND_CHARS = 2000;

/** The instructions of the folders between `cwd` and what a call touches, outermost first. */
export function nestedContextFiles({ cwd, toolName, args, alreadyLoaded, trusted, warn }: Touch): ContextFile[] {
  const folders = pathsIn(toolName, args)
    .map((path) => resolvePath(cwd, path))
    .filter((path) => isInside(cwd, path) && (toolName !== "bash" || statOf(path)))
    .flatMap((path) => ancestorsOf(path).slice(0, -ancestorsOf(cwd).length).reverse())
    // What a dependency tells its own contributors is no instruction for this project.
    .filter((folder) => !/[\\/](node_modules|site-packages|\.git)([\\/]|$)/.test(folder.slice(cwd.length)));
  const paths = [...new Set(folders)].flatMap((folder) => contextPathIn(folder) ?? []);
  return readContextFiles(paths, { trusted, seen: alreadyLoaded, warn });
}

function pathsIn(toolName: string, { path, command }: Record<string, unknown>): string[] {
  if (toolName !== "bash") return typeof path === "string" && path.length < 4096 ? [path] : [];
  if (typeof command !== "string") return [];
  const words = command
    .slice(0, MAX_COMMAND_CHARS)
    .matchAll(/"([^"]+)"|'([^']+)'|(?<=\bcd\s+)[^\s;&|<>()"']+|[^\s;&|<>()"'=]*\/[^\s;&|<>()"']*/g);
  return Array.from(words, ([word, double, single]) => double ?? single ?? word);
}

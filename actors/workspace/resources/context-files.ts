import { lstatSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { messageOf } from "../../../events/common/errors.ts";
import { statOf } from "../../../tools/files/local.ts";
import { ancestorsOf, isInside, realPath } from "../../../tools/files/paths.ts";
import { readMarkdown } from "./markdown-file.ts";
import type { Warn } from "./source-info.ts";

export interface ContextFile {
  path: string;
  content: string;
}

/** What decides whether a project's link to another file is followed. */
export interface LinkGuard {
  trusted: boolean;
  isDenied?(path: string): boolean;
  warn: Warn;
}

/** A folder contributes the first of these that it has. */
const NAMES = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];

export function contextPathIn(dir: string): string | undefined {
  return NAMES.map((name) => join(dir, name)).find((path) => statOf(path)?.isFile());
}

/** The user's instructions, then those of each folder from the top down to `cwd`. */
export function loadContextFiles(cwd: string, agentDir: string, guard: LinkGuard): ContextFile[] {
  const found = ancestorsOf(cwd).flatMap((dir) => contextPathIn(dir) ?? []);
  const replaced = found.length > 1 ? found.map((path) => mainCheckoutOf(dirname(path))) : [];
  const projects = found.filter((path) => !replaced.includes(realPath(dirname(path)))).reverse();
  const users = contextPathIn(agentDir);
  const seen = new Set<string>();
  return [
    ...readContextFiles(users ? [users] : [], { ...guard, trusted: true, isDenied: undefined, seen }),
    ...readContextFiles(projects, { ...guard, seen }),
  ];
}

/** Reads the files whose real paths are not in `seen`, and adds those to it. */
export function readContextFiles(
  paths: readonly string[],
  { trusted, isDenied, seen, warn }: LinkGuard & { seen: Set<string> },
): ContextFile[] {
  return paths.flatMap((path) => {
    const real = realPath(path);
    if (seen.has(real)) return [];
    seen.add(real);
    // A cloned repository could otherwise link its AGENTS.md to a private key, and have it sent with the first request.
    if (!trusted && !/\.md$/i.test(real) && !isInside(realPath(dirname(path)), real)) {
      warn(`${path} was skipped: it links to ${real}, outside a project that is not trusted`);
      return [];
    }
    if (isDenied?.(real) && lstatSync(path).isSymbolicLink()) {
      warn(`${path} was skipped: it links to ${real}, which a rule denies`);
      return [];
    }
    try {
      const content = readMarkdown(path).trim();
      if (content.includes("\ufffd")) warn(`${path} has characters that could not be read. Save it as UTF-8`);
      return content ? [{ path, content }] : [];
    } catch (error) {
      warn(messageOf(error));
      return [];
    }
  });
}

/** A git worktree that lies inside its main checkout has its own copy of that checkout's instructions. */
function mainCheckoutOf(dir: string): string | undefined {
  const pointer = join(dir, ".git");
  const stats = statOf(pointer);
  if (!stats?.isFile() || stats.size > 4096) return undefined;
  const main = /^gitdir: (.+)[\\/]\.git[\\/]worktrees[\\/]/.exec(readMarkdown(pointer))?.[1];
  return main && realPath(resolve(dir, main));
}

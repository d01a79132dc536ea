import { lstatSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { messageOf } from "../../../events/common/errors.ts";
import { escapeMarkup } from "../../../events/common/plain-text.ts";
import { statOf } from "../../../tools/files/local.ts";
import { absolutePath, ancestorsOf, isInside, realPath } from "../../../tools/files/paths.ts";
import { checkoutAround } from "../../../tools/files/repository.ts";
import { readMarkdown } from "./markdown-file.ts";
import type { Warn } from "./source-info.ts";

export interface ContextFile {
  path: string;
  content: string;
}

/** What decides whether a project's link to another file, or its `@include`, is followed. */
export interface LinkGuard {
  cwd: string;
  trusted: boolean;
  isDenied?(path: string): boolean;
  warn: Warn;
}

/** A folder contributes the first of these that it has. */
const NAMES = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];

/** An `@path` at the start of a word. Code comes first, so that what stands in it is passed over. */
const INCLUDE = /^ *(```+|~~~+)[\s\S]*?(?:^ *\1|(?![\s\S]))|`[^`\n]*`|(?<![^\s(])@((?:\\ |[^\s`])+)/gm;
const MAX_INCLUDE_DEPTH = 5;

export function contextPathIn(dir: string): string | undefined {
  return NAMES.map((name) => join(dir, name)).find((path) => statOf(path)?.isFile());
}

/** The user's instructions, then those of each folder from the top down to `cwd`. */
export function loadContextFiles(agentDir: string, guard: LinkGuard): ContextFile[] {
  const found = ancestorsOf(guard.cwd).flatMap((dir) => contextPathIn(dir) ?? []);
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
  { cwd, trusted, isDenied, seen, warn }: LinkGuard & { seen: Set<string> },
): ContextFile[] {
  /** A file's text, and below it the files that it includes. `includers` are those that led to it. */
  const read = (path: string, includers: string[]): string => {
    const real = realPath(path);
    if (seen.has(real)) return "";
    const [top = path] = includers;
    const skipped = includers.length
      ? `${includers.at(-1)} was read without ${real}`
      : `${path} was skipped: it links to ${real}`;
    try {
      // A cloned repository could otherwise point its AGENTS.md at a private key, and have it sent with the first request.
      if (!trusted && !reachOf(top, real, cwd).some((folder) => isInside(realPath(folder), real)))
        throw new Error(`${skipped}, outside a project that is not trusted. /trust allows it`);
      if (isDenied?.(real) && (includers.length > 0 || lstatSync(path).isSymbolicLink()))
        throw new Error(`${skipped}, which a rule denies`);
      if (includers.length > MAX_INCLUDE_DEPTH) throw new Error(`${skipped}, over ${MAX_INCLUDE_DEPTH} includes deep`);
      seen.add(real);
      const text = readMarkdown(path).trim();
      if (includers.length > 0 && text.includes("\0")) throw new Error(`${path} was skipped: it is not text`);
      if (text.includes("\ufffd")) warn(`${path} has characters that could not be read. Save it as UTF-8`);
      const included = includesOf(text, real, warn).flatMap((other) => {
        const content = read(other, [...includers, path]);
        return content ? `<included path="${escapeMarkup(other)}">\n${content}\n</included>` : [];
      });
      return [text, ...included].join("\n\n");
    } catch (error) {
      warn(messageOf(error));
      return "";
    }
  };
  return paths.map((path) => ({ path, content: read(path, []) })).filter(({ content }) => content);
}

/** Where untrusted instructions may lead: below their own folder, and to Markdown anywhere in their project. */
function reachOf(instructions: string, target: string, cwd: string): string[] {
  const folder = dirname(instructions);
  if (!/\.md$/i.test(target)) return [folder];
  // A home folder may be a repository of dotfiles, and is still no project.
  const wider = [cwd, checkoutAround(folder) ?? cwd].filter((dir) => !isInside(realPath(dir), realPath(homedir())));
  return [folder, ...wider];
}

/** The files that a text names as `@path`. Any other such word is a package or a person. */
function includesOf(text: string, path: string, warn: Warn): string[] {
  const names = new Set(Array.from(text.matchAll(INCLUDE), ([, , name = ""]) => name.replace(/[.,;:!?)]{1,3}$/, "")));
  return [...names].filter(Boolean).flatMap((name) => {
    const other = absolutePath(dirname(path), name.replaceAll("\\ ", " "));
    if (statOf(other)?.isFile()) return other;
    if (/\.md$/i.test(name)) warn(`${path} includes @${name}, and there is no such file`);
    return [];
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

import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative, sep } from "node:path";
import { readIfPresent } from "./local.ts";
import { isInside, realPath } from "./paths.ts";

// Worktrees lie at <root>/<project>/<name>. They are kept out of the agent directory, which no tool may change.

/** The file in <project> that names the checkout. A worktree's own `.git` could be forged, to borrow a project's trust. */
export const CHECKOUT_FILE = ".checkout";

export function worktreesRoot(): string {
  return join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "reprise", "worktrees");
}

function checkoutOf(project: string): string | undefined {
  const bytes = readIfPresent(join(project, CHECKOUT_FILE));
  return bytes && Buffer.from(bytes).toString();
}

/** The worktree that a folder lies in, and the folder of the checkout that it stands for. */
export function worktreeAt(folder: string): { name: string; path: string; home: string } | undefined {
  if (!existsSync(worktreesRoot())) return undefined;
  const root = realPath(worktreesRoot());
  const [project = "", name, ...rest] = isInside(root, folder) ? relative(root, folder).split(sep) : [];
  const checkout = name && checkoutOf(join(root, project));
  return checkout ? { name, path: join(root, project, name), home: join(checkout, ...rest) } : undefined;
}

/** The folder whose trust and settings hold in this one. */
export function projectOf(folder: string): string {
  return worktreeAt(folder)?.home ?? folder;
}

/** The folders that stand for this one in its worktrees. */
export function twinsOf(folder: string): string[] {
  if (!existsSync(worktreesRoot())) return [];
  const root = realPath(worktreesRoot());
  return readdirSync(root).flatMap((project) => {
    const checkout = checkoutOf(join(root, project));
    if (!checkout || !isInside(checkout, folder)) return [];
    const names = readdirSync(join(root, project)).filter((name) => !name.startsWith("."));
    return names.map((name) => join(root, project, name, relative(checkout, folder)));
  });
}

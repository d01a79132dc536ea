import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readIfPresent } from "../../../tools/files/local.ts";
import { checkoutAround } from "../../../tools/files/repository.ts";

/** An unpacked archive may have a pipe or a device in the place of one of git's small files. */
function textOf(path: string): string {
  return new TextDecoder().decode(readIfPresent(path, 4096));
}

function branchAt(dotGit: string): string | undefined {
  // In a worktree or a submodule, .git is a file that names the real folder.
  const folder = statSync(dotGit).isFile()
    ? resolve(
        dirname(dotGit),
        textOf(dotGit)
          .replace(/^gitdir:/, "")
          .trim(),
      )
    : dotGit;
  const head = textOf(join(folder, "HEAD")).trim();
  const name = /^ref: refs\/heads\/(.+)/.exec(head)?.[1] ?? head.slice(0, 7);
  // A repository that keeps its refs in a reftable has only this stand-in.
  return name === ".invalid" ? undefined : name || undefined;
}

/** The branch that is checked out around a folder, or the start of the commit's id. It starts no process. */
export function gitBranch(cwd: string): string | undefined {
  try {
    const checkout = checkoutAround(cwd);
    return checkout && branchAt(join(checkout, ".git"));
  } catch {
    return undefined;
  }
}

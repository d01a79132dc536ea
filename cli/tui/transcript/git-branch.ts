import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

function branchAt(dotGit: string, isFile: boolean): string | undefined {
  // In a worktree or a submodule, .git is a file that names the real folder.
  const folder = isFile
    ? resolve(
        dirname(dotGit),
        readFileSync(dotGit, "utf8")
          .replace(/^gitdir:/, "")
          .trim(),
      )
    : dotGit;
  const head = readFileSync(join(folder, "HEAD"), "utf8").trim();
  const name = /^ref: refs\/heads\/(.+)/.exec(head)?.[1] ?? head.slice(0, 7);
  // A repository that keeps its refs in a reftable has only this stand-in.
  return name === ".invalid" ? undefined : name;
}

/** The branch that is checked out around a folder, or the start of the commit's id. It starts no process. */
export function gitBranch(cwd: string): string | undefined {
  try {
    for (let folder = cwd; ; folder = dirname(folder)) {
      const found = statSync(join(folder, ".git"), { throwIfNoEntry: false });
      if (found) return branchAt(join(folder, ".git"), found.isFile());
      if (dirname(folder) === folder) return undefined;
    }
  } catch {
    return undefined;
  }
}

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError, UserError } from "../../events/common/errors.ts";
import { CHECKOUT_FILE } from "../../tools/files/worktree-paths.ts";
import { findWorktree, ignoredWork, removeWorktree, unmergedWork } from "./manage.ts";
import { branchOf, commitOf, git, Repository } from "./repository.ts";

const NAME = /^(?!.*(\.\.|\.$|\.lock$))[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u;

export interface OpenedWorktree {
  name: string;
  branch: string;
  /** The folder in it that stands for the one it was opened from. */
  cwd: string;
  /** It was made just now, and lacks changes that are not committed where it came from. */
  lacksChanges: boolean;
  /** Removes it unless it holds work, which is then given in words. */
  removeIfUnused(): Promise<string | undefined>;
}

async function freeName(checkout: string, wanted: string, taken: Map<string, string>): Promise<string> {
  for (let count = 1; ; count++) {
    const name = count === 1 ? wanted : `${wanted}-${count}`;
    if (!taken.has(name) && !(await commitOf(checkout, `refs/heads/${branchOf(name)}`))) return name;
  }
}

async function removeIfUnused(cwd: string, name: string): Promise<string | undefined> {
  const worktree = await findWorktree(cwd, name);
  const work = unmergedWork(worktree) || (await ignoredWork(cwd, worktree));
  if (!work) await removeWorktree(cwd, worktree);
  return work || undefined;
}

/** The worktree of that name, made from the last commit if there is none. `fresh` adds a number to a name in use. */
export async function openWorktree(
  cwd: string,
  wanted: string,
  { fresh = false }: { fresh?: boolean } = {},
): Promise<OpenedWorktree> {
  if (!NAME.test(wanted))
    throw new UsageError(
      `"${wanted}" cannot name a worktree. Use up to 64 letters, digits, dots, - and _, as in fix-login.`,
    );
  const repository = await Repository.around(cwd);
  const { checkout, store, prefix } = repository;
  const start = await commitOf(cwd, "HEAD");
  if (!start) throw new UserError(`${checkout} has no commit yet, and a worktree starts from one.`);
  return repository.exclusively(async () => {
    const known = await repository.worktrees();
    const name = fresh ? await freeName(checkout, wanted, known) : wanted;
    const [branch, path] = [branchOf(name), known.get(name) ?? join(store, name)];
    const isNew = !known.has(name) || !existsSync(path);
    if (isNew) {
      if (known.has(name)) await git(checkout, "worktree", "remove", path);
      writeFileSync(join(path, "..", CHECKOUT_FILE), checkout);
      const hasBranch = await commitOf(checkout, `refs/heads/${branch}`);
      await git(checkout, "worktree", "add", "--quiet", ...(hasBranch ? [path, branch] : ["-b", branch, path, start]));
    }
    // git keeps no folder that holds only untracked files.
    mkdirSync(join(path, prefix), { recursive: true });
    const lacksChanges = isNew && (await git(cwd, "--no-optional-locks", "status", "--porcelain")) !== "";
    return { name, branch, cwd: join(path, prefix), lacksChanges, removeIfUnused: () => removeIfUnused(cwd, name) };
  });
}

import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { UserError } from "../../events/common/errors.ts";
import { firstNames, plural } from "../../events/common/wording.ts";
import { statOf } from "../../tools/files/local.ts";
import { TOOL_FOLDERS } from "../../tools/survey/ignore-rules.ts";
import { branchOf, commitOf, git, Repository } from "./repository.ts";

export interface Worktree {
  name: string;
  path: string;
  branch: string;
  /** Its folder was deleted by hand. */
  isMissing: boolean;
  /** How many commits the checkout lacks. */
  commits: number;
  /** The files that those commits change. */
  committed: string[];
  uncommitted: string[];
}

const NAMED_FILES = 5;
const MAX_COMPARED_BYTES = 64 * 1024 * 1024;

const namesIn = (listing: string): string[] => listing.split("\0").filter(Boolean);
const conflictsIn = async (folder: string): Promise<string[]> =>
  namesIn(await git(folder, "diff", "--name-only", "-z", "--diff-filter=U"));

/** Its branch's last commit, and its own if it has left the branch. */
async function tipsOf(checkout: string, name: string, path: string): Promise<string[]> {
  const tips = await Promise.all([commitOf(checkout, `refs/heads/${branchOf(name)}`), commitOf(path, "HEAD")]);
  return [...new Set(tips.filter((tip) => tip !== undefined))];
}

async function describe(checkout: string, name: string, path: string): Promise<Worktree> {
  const isMissing = !existsSync(path);
  const tips = await tipsOf(checkout, name, path);
  const changed = await Promise.all(tips.map((tip) => git(checkout, "diff", "--name-only", "-z", `HEAD...${tip}`)));
  const status = isMissing
    ? ""
    : await git(path, "--no-optional-locks", "status", "--porcelain", "-z", "-uall", "--no-renames");
  return {
    ...{ name, path, branch: branchOf(name), isMissing },
    commits: Number(await git(checkout, "rev-list", "--count", ...tips, "^HEAD")),
    committed: [...new Set(changed.flatMap(namesIn))],
    uncommitted: namesIn(status).map((line) => line.slice("?? ".length)),
  };
}

/** What it holds that the checkout does not, in words. Empty if there is nothing. */
export function unmergedWork({ commits, uncommitted }: Worktree): string {
  const parts = [
    commits && plural(commits, "commit"),
    uncommitted.length && plural(uncommitted.length, "uncommitted file"),
  ];
  return parts.filter(Boolean).join(" and ");
}

export async function listWorktrees(cwd: string): Promise<Worktree[]> {
  const repository = await Repository.around(cwd);
  return Promise.all(
    [...(await repository.worktrees())].map(([name, path]) => describe(repository.checkout, name, path)),
  );
}

export async function findWorktree(cwd: string, name: string): Promise<Worktree> {
  const repository = await Repository.around(cwd);
  const all = await repository.worktrees();
  const path = all.get(name);
  if (path) return describe(repository.checkout, name, path);
  throw new UserError(`There is no worktree ${name}. This project has ${[...all.keys()].join(", ") || "none"}.`);
}

/** Commits what is left in a worktree, and merges it into the checkout. A conflict leaves the checkout as it was. */
export async function mergeWorktree(
  cwd: string,
  { name, path, branch, isMissing, uncommitted }: Worktree,
): Promise<void> {
  const { checkout } = await Repository.around(cwd);
  for (const folder of isMissing ? [checkout] : [checkout, path])
    if ((await commitOf(folder, "MERGE_HEAD")) || (await conflictsIn(folder)).length)
      throw new UserError(`A merge is under way in ${folder}. Finish it first.`);
  if (uncommitted.length) {
    await git(path, "add", "--all");
    await git(path, "commit", "--quiet", "--message", `Work of ${name}`);
  }
  // Its session may have gone on to another branch, or to none.
  const source = isMissing
    ? branch
    : (await git(path, "branch", "--show-current")) || (await git(path, "rev-parse", "HEAD"));
  try {
    await git(checkout, "merge", "--quiet", "--no-edit", "--no-autostash", "--no-overwrite-ignore", source);
  } catch (error) {
    const conflicts = await conflictsIn(checkout);
    if (await commitOf(checkout, "MERGE_HEAD")) await git(checkout, "merge", "--abort");
    if (conflicts.length === 0) throw error;
    const target = (await git(checkout, "branch", "--show-current")) || (await commitOf(checkout, "HEAD"));
    throw new UserError(
      `${name} conflicts with the checkout in ${conflicts.join(", ")}, so nothing was merged. To settle that in the worktree:\n` +
        `  reprise --worktree ${name} -c "Merge ${target} into this branch and resolve the conflicts"`,
    );
  }
}

/** Whether deleting a file of a worktree loses nothing: tools fill it again, it is a link, or the checkout has the same. */
function isExpendable(name: string, worktree: string, checkout: string): boolean {
  if (name.split("/").some((part) => TOOL_FOLDERS.includes(part))) return true;
  const [own, twin] = [join(worktree, name), join(checkout, name)];
  const [stats, twinStats] = [lstatSync(own), statOf(twin)];
  if (stats.isDirectory())
    return readdirSync(own).every((inner) => isExpendable(posix.join(name, inner), worktree, checkout));
  if (!stats.isFile()) return true;
  const isComparable = twinStats?.isFile() && twinStats.size === stats.size && stats.size <= MAX_COMPARED_BYTES;
  return Boolean(isComparable) && readFileSync(own).equals(readFileSync(twin));
}

/** The ignored files and folders that only this worktree has, in words. No merge brings them home. Empty if none. */
export async function ignoredWork(cwd: string, { path, isMissing }: Worktree): Promise<string> {
  if (isMissing) return "";
  const { checkout } = await Repository.around(cwd);
  const status = await git(
    path,
    "--no-optional-locks",
    "status",
    "--porcelain",
    "-z",
    "-unormal",
    "--ignored=matching",
  );
  const names = namesIn(status)
    .flatMap((line) => (line.startsWith("!! ") ? line.slice("!! ".length) : []))
    .filter((name) => !isExpendable(name, path, checkout));
  return names.length ? `ignored files (${firstNames(names, NAMED_FILES)})` : "";
}

/** Deletes a worktree and its branch. */
export async function removeWorktree(
  cwd: string,
  worktree: Worktree,
  { force = false }: { force?: boolean } = {},
): Promise<void> {
  const { name, path, branch } = worktree;
  const work = unmergedWork(worktree);
  if (work && !force)
    throw new UserError(`${name} holds ${work} that the checkout lacks. Merge it first, or discard it with --force.`);
  const ignored = force ? "" : await ignoredWork(cwd, worktree);
  if (ignored)
    throw new UserError(
      `${name} holds ${ignored} that the checkout lacks. Copy what you need from ${path}, or discard them with --force.`,
    );
  const repository = await Repository.around(cwd);
  const { checkout } = repository;
  await repository.exclusively(async () => {
    await git(checkout, "worktree", "remove", ...(force ? ["--force"] : []), path);
    if (await commitOf(checkout, `refs/heads/${branch}`)) await git(checkout, "branch", "--quiet", "-D", branch);
  });
}

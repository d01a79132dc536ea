import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { promisify } from "node:util";
import { lock } from "proper-lockfile";
import { codeOf, UserError } from "../../events/common/errors.ts";
import { realPath } from "../../tools/files/paths.ts";
import { envForGit } from "../../tools/files/repository.ts";
import { CHECKOUT_FILE, projectOf, worktreesRoot } from "../../tools/files/worktree-paths.ts";

/** Checking out a large repository takes minutes. */
const LOCK_RETRIES = { retries: 3000, minTimeout: 100, factor: 1 };

export async function git(folder: string, ...args: string[]): Promise<string> {
  const options = { env: envForGit(), maxBuffer: Infinity };
  try {
    return (await promisify(execFile)("git", ["-C", folder, ...args], options)).stdout.trimEnd();
  } catch (error) {
    if (codeOf(error) === "ENOENT") throw new UserError("Worktrees need git, which is not installed.");
    const { stdout, stderr } = error as { stdout: string; stderr: string };
    throw new UserError(
      `git ${args.find((word) => !word.startsWith("-"))} failed in ${folder}: ${(stderr || stdout).trim()}`,
    );
  }
}

/** Nothing, if there is no such commit. */
export function commitOf(folder: string, name: string): Promise<string | undefined> {
  return git(folder, "rev-parse", "--quiet", "--verify", `${name}^{commit}`).catch(() => undefined);
}

export const branchOf = (name: string): string => `reprise/${name}`;

/** A checkout, and the worktrees that reprise has made of it. */
export class Repository {
  readonly checkout: string;
  /** Where in the checkout the user stands. */
  readonly prefix: string;
  /** Where new worktrees go. */
  readonly store: string;

  private constructor(checkout: string, prefix: string) {
    this.checkout = checkout;
    this.prefix = prefix;
    this.store = join(realPath(worktreesRoot()), `${basename(checkout)}-${hash("sha1", checkout).slice(0, 8)}`);
  }

  static async around(cwd: string): Promise<Repository> {
    const folder = realPath(projectOf(realPath(cwd)));
    const checkout = realPath(await git(folder, "rev-parse", "--show-toplevel"));
    return new Repository(checkout, relative(checkout, folder));
  }

  /** The folder of each worktree, by name. It may have been deleted by hand. */
  async worktrees(): Promise<Map<string, string>> {
    const listing = await git(this.checkout, "worktree", "list", "--porcelain");
    const paths = Array.from(listing.matchAll(/^worktree (.*)$/gm), ([, path = ""]) => join(path));
    const own = paths.filter((path) => dirname(dirname(path)) === dirname(this.store));
    // The checkout has been moved since these were made.
    for (const path of own.filter((one) => existsSync(one) && !existsSync(projectOf(one)))) {
      await git(this.checkout, "worktree", "repair");
      writeFileSync(join(dirname(path), CHECKOUT_FILE), this.checkout);
    }
    return new Map(own.map((path) => [basename(path), path]));
  }

  /** git stumbles over a worktree that another process is still making. */
  async exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    mkdirSync(this.store, { recursive: true, mode: 0o700 });
    const lockfilePath = join(this.store, ".lock");
    const release = await lock(this.store, { lockfilePath, retries: LOCK_RETRIES, onCompromised: () => {} });
    try {
      return await work();
    } finally {
      await release();
    }
  }
}

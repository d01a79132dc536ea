import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import * as Type from "@sinclair/typebox";
import { lock } from "proper-lockfile";
import { codeOf, messageOf, UserError } from "../../../events/common/errors.ts";
import { plainText } from "../../../events/common/plain-text.ts";
import { readConfig } from "../../../tools/files/local.ts";
import { envForGit } from "../../../tools/files/repository.ts";
import { refFileOf } from "./installed.ts";
import { type GitSource, type NpmSource, type PackageSource, withoutSecrets } from "./source.ts";

export interface InstallOptions {
  /** The `npmCommand` setting. */
  npmCommand?: readonly string[];
  /** Whether git may ask for a password. Never while the terminal interface starts. */
  interactive?: boolean;
}

const COMMAND_TIMEOUT_MS = 10 * 60_000;
const LOCKING = { retries: { forever: true, minTimeout: 50, maxTimeout: 500 }, onCompromised: (): void => {} };

const Dependent = Type.Object({ dependencies: Type.Optional(Type.Record(Type.String(), Type.String())) });

/** Brings a package to the newest version that its source allows. If that fails, the old one stays. */
export async function fetchPackage(source: PackageSource, options: InstallOptions): Promise<void> {
  if (source.type === "local") {
    if (!existsSync(source.root))
      throw new UserError(`${source.root} does not exist. A package from npm or git starts with npm: or git:.`);
    return;
  }
  await inStore(source.prefix, () =>
    source.type === "npm" ? fetchFromNpm(source, options) : fetchFromGit(source, options),
  );
}

/** Deletes what `fetchPackage` made. A local package is the user's own, and stays. */
export async function deletePackage(source: PackageSource, options: InstallOptions): Promise<void> {
  if (source.type === "local" || !existsSync(source.root)) return;
  await inStore(source.prefix, () =>
    source.type === "npm" ? npm(["remove", source.name], source.prefix, options) : rm(source.root, { recursive: true }),
  );
}

/** Two processes that start together both find a package missing, so they take turns. */
async function inStore(prefix: string, work: () => Promise<unknown>): Promise<void> {
  try {
    await mkdir(prefix, { recursive: true, mode: 0o700 });
    await createOnce(join(prefix, ".gitignore"), "*\n");
    const release = await lock(prefix, { ...LOCKING, lockfilePath: join(prefix, ".lock") });
    await work().finally(release);
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(messageOf(error));
  }
}

async function createOnce(path: string, content: string): Promise<void> {
  if (!existsSync(path)) await writeFile(path, content);
}

async function fetchFromNpm({ name, version = "latest", prefix }: NpmSource, options: InstallOptions): Promise<void> {
  await createOnce(join(prefix, "package.json"), '{ "private": true }\n');
  await npm(["add", `${name}@${version}`], prefix, options);
}

/** Builds the checkout beside its place and then swaps it in, so a failure leaves nothing half made. */
async function fetchFromGit({ url, ref, root, prefix }: GitSource, options: InstallOptions): Promise<void> {
  const staging = await mkdtemp(join(prefix, ".fetch-"));
  const fresh = join(staging, "new");
  const git = (cwd: string, ...args: string[]): Promise<string> => run(["git", ...args], cwd, options);
  try {
    await git(staging, "clone", "--quiet", "--no-checkout", ...(ref ? [] : ["--depth=1"]), "--", url, fresh);
    const commitOf = (name: string): Promise<string> => git(fresh, "rev-parse", "--verify", `${name}^{commit}`);
    const commit = await commitOf(ref ?? "HEAD")
      .catch(() => commitOf(`origin/${ref}`))
      .catch(() =>
        Promise.reject(new UserError(`${withoutSecrets(url)} has no branch, tag or commit "${ref ?? "HEAD"}".`)),
      );
    await git(fresh, "checkout", "--quiet", "--detach", commit);
    await writeFile(refFileOf(fresh), ref ?? "");
    if (Object.keys(readConfig(join(fresh, "package.json"), Dependent)?.dependencies ?? {}).length > 0)
      await npm(["install"], fresh, options);
    await mkdir(dirname(root), { recursive: true });
    if (existsSync(root)) {
      const changed = await git(root, "diff", "--name-only", "HEAD", "--", ":!package-lock.json");
      if (changed)
        throw new UserError(
          `${root} has changes of yours, in ${changed.split("\n").join(", ")}. Move or undo them first.`,
        );
      await rename(root, join(staging, "old"));
    }
    await rename(fresh, root);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/** Peer dependencies are left out: they name the agent's own modules, which reprise supplies. */
function npm(args: string[], cwd: string, options: InstallOptions): Promise<string> {
  const { npmCommand = ["npm"] } = options;
  const names = npmCommand.map((word) => basename(word));
  let flags = ["--prefix", cwd, "--legacy-peer-deps", "--omit=dev", "--no-audit", "--no-fund", "--no-update-notifier"];
  if (names.includes("pnpm")) flags = ["--config.auto-install-peers=false", "--ignore-workspace"];
  if (names.includes("bun")) flags = ["--omit=peer"];
  return run([...npmCommand, ...args, ...flags], cwd, options);
}

function run([file = "", ...args]: string[], cwd: string, { interactive }: InstallOptions): Promise<string> {
  const quiet = interactive ? {} : { GIT_TERMINAL_PROMPT: "0", GIT_SSH_COMMAND: "ssh -o BatchMode=yes" };
  const env = { ...quiet, ...envForGit() };
  return new Promise((resolve, reject) => {
    const child = execFile(
      file,
      args,
      { cwd, env, timeout: COMMAND_TIMEOUT_MS, maxBuffer: 2 ** 26 },
      (error, stdout, stderr) => {
        if (!error) return resolve(stdout.trim());
        if (codeOf(error) === "ENOENT")
          return reject(new UserError(`${file} is needed for this, and is not on the PATH.`));
        const reason = error.killed
          ? "it took too long"
          : (stderr.trim() || stdout.trim()).split("\n").slice(-12).join("\n");
        reject(new UserError(`${file} ${args[0]} failed: ${withoutSecrets(plainText(reason))}`));
      },
    );
    child.stdin?.end();
  });
}

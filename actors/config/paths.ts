import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { realPath } from "./files.ts";

export function expandHome(path: string): string {
  return /^~($|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : path;
}

/** An absolute path for one that a user wrote. */
export function resolvePath(base: string, path: string): string {
  return resolve(base, expandHome(path));
}

/** `given` is the value of `--agent-dir`. */
export function agentDirOf(given?: string): string {
  return resolve(expandHome(given || process.env.REPRISE_AGENT_DIR || "~/.reprise"));
}

/** `.reprise/`, or `.pi/` where only that exists. In the home folder it may be the agent directory: then there is none. */
export function projectDirOf(cwd: string, agentDir: string): string | undefined {
  const own = join(cwd, ".reprise");
  const found = [own, join(cwd, ".pi")].find((dir) => existsSync(dir));
  const isAgentDir = found ? realPath(found) === realPath(agentDir) : own === agentDir;
  return isAgentDir ? undefined : (found ?? own);
}

/** The folder itself, then each one above it. */
export function ancestorsOf(dir: string): string[] {
  const parent = dirname(dir);
  return parent === dir ? [dir] : [dir, ...ancestorsOf(parent)];
}

export function isInside(dir: string, path: string): boolean {
  const steps = relative(dir, path);
  return steps !== ".." && !steps.startsWith(`..${sep}`) && !isAbsolute(steps);
}

/** The folder of skills that every agent on this account shares. */
export function userSharedSkillsDir(): string {
  return join(homedir(), ".agents", "skills");
}

/** Each `.agents/skills` from `cwd` up to the root of its repository, but for the user's own. */
export function projectSharedSkillsDirs(cwd: string): string[] {
  const folders = ancestorsOf(cwd);
  const root = folders.findIndex((folder) => existsSync(join(folder, ".git")));
  return (root < 0 ? folders : folders.slice(0, root + 1))
    .map((folder) => join(folder, ".agents", "skills"))
    .filter((dir) => existsSync(dir) && realPath(dir) !== realPath(userSharedSkillsDir()));
}

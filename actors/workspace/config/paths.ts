import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ancestorsOf, expandHome, realPath } from "../../../tools/files/paths.ts";
import { checkoutAround } from "../../../tools/files/repository.ts";
import { projectOf } from "../../../tools/files/worktree-paths.ts";

/** `given` is the value of `--agent-dir`. */
export function agentDirOf(given?: string): string {
  return resolve(expandHome(given || process.env.REPRISE_AGENT_DIR || "~/.reprise"));
}

/** `.reprise/`, or `.pi/` where only that exists. In the home folder it may be the agent directory: then there is none. */
export function projectDirOf(cwd: string, agentDir: string): string | undefined {
  const project = projectOf(cwd);
  const own = join(project, ".reprise");
  const found = [own, join(project, ".pi")].find((dir) => existsSync(dir));
  const isAgentDir = found ? realPath(found) === realPath(agentDir) : own === agentDir;
  return isAgentDir ? undefined : (found ?? own);
}

/** The folder of skills that every agent on this account shares. */
export function userSharedSkillsDir(): string {
  return join(homedir(), ".agents", "skills");
}

/** Each `.agents/skills` from `cwd` up to the root of its repository, but for the user's own. */
export function projectSharedSkillsDirs(cwd: string): string[] {
  const folders = ancestorsOf(cwd);
  const root = folders.indexOf(checkoutAround(cwd) ?? "");
  return (root < 0 ? folders : folders.slice(0, root + 1))
    .map((folder) => join(folder, ".agents", "skills"))
    .filter((dir) => existsSync(dir) && realPath(dir) !== realPath(userSharedSkillsDir()));
}

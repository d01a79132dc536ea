import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { AgentOptions } from "../actors/sdk/index.ts";
import { agentDirOf } from "../actors/workspace/index.ts";
import { type OpenedWorktree, openWorktree } from "../actors/worktrees/index.ts";
import { UsageError } from "../events/common/errors.ts";
import { absolutePath } from "../tools/files/paths.ts";
import type { Arguments } from "./arguments.ts";

/** A word that names a file here goes on naming it. */
const anchored = (word: string): string => (word && existsSync(word) ? resolve(word) : word);

/** Moves the process into a worktree, as extensions look at its folder. The paths in the options keep their meaning. */
export function enterWorktree({ cwd, name, lacksChanges }: OpenedWorktree, options: AgentOptions): AgentOptions {
  const anchor = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(anchor) : typeof value === "string" ? anchored(value) : value;
  const { agentDir, sessionDir, fork, resources = {} } = options;
  if (process.env.REPRISE_AGENT_DIR) process.env.REPRISE_AGENT_DIR = agentDirOf();
  const moved: AgentOptions = {
    ...options,
    cwd,
    agentDir: agentDir && agentDirOf(agentDir),
    sessionDir: sessionDir && absolutePath(process.cwd(), sessionDir),
    fork: fork && anchored(fork),
    resources: Object.fromEntries(Object.entries(resources).map(([key, value]) => [key, anchor(value)])),
    notices: lacksChanges
      ? [`The worktree ${name} starts from the last commit, without your uncommitted changes.`]
      : [],
  };
  process.chdir(cwd);
  return moved;
}

/** What `--worktree` does. */
export async function inWorktree(options: AgentOptions, args: Arguments): Promise<AgentOptions> {
  if (args.has("session"))
    throw new UsageError("--session returns to that session's own folder. Leave out --worktree.");
  if (args.get("mode") === "acp")
    throw new UsageError("With --mode acp the editor chooses the folder. Leave out --worktree.");
  const worktree = await openWorktree(process.cwd(), args.get("worktree") ?? "");
  args.changePaths(anchored);
  return enterWorktree(worktree, options);
}

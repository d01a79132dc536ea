import { isFolderInUse, occupyFolder } from "../actors/archive/index.ts";
import type { Agent } from "../actors/sdk/index.ts";
import { worktreeAt } from "../tools/files/worktree-paths.ts";

export const SHARED_FOLDER = "Another reprise is working in this folder, and each may change the other's files.";

/** Lets other processes know where an agent works, for as long as it does. True if another was there first. */
export function joinFolder(agent: Agent): boolean {
  // The helpers that extensions start keep no log, and share the folder on purpose.
  if (agent.options.noSession && agent.options.mode !== "tui" && !worktreeAt(agent.cwd)) return false;
  let leave = (): void => {};
  agent.sessions$.subscribe({
    next: (): void => {
      leave();
      leave = occupyFolder(agent.agentDir, worktreeAt(agent.cwd)?.path ?? agent.cwd);
    },
    complete: (): void => leave(),
  });
  return isFolderInUse(agent.agentDir, worktreeAt(agent.cwd)?.path ?? agent.cwd);
}

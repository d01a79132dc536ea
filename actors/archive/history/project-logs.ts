import { worktreeAt } from "../../../tools/files/worktree-paths.ts";
import { headerAt } from "../../kernel/index.ts";
import { firstFolders, movedTo } from "../last-folder.ts";
import { logsIn, type SessionStore, subagentStoreOf } from "../locate.ts";

/** Sessions that changed one copy of a project. */
export interface Strand {
  logs: string[];
  /** For a worktree, the folder of the checkout that it stands for. */
  home?: string;
}

/** The sessions of these folders, also those that began before a move, and then those of each of their worktrees. */
export function strandsOf(store: SessionStore, folders: readonly string[]): Strand[] {
  const own = new Set([...folders.flatMap((folder) => logsIn(store, folder)), ...movedTo(store, folders)]);
  const apart = new Map<string, Strand>();
  const isApart = (log: string, cwd: string = ""): boolean => {
    const home = folders.includes(cwd) ? undefined : worktreeAt(cwd)?.home;
    if (!home || !folders.includes(home)) return false;
    apart.set(cwd, { home, logs: [...(apart.get(cwd)?.logs ?? []), log] });
    return true;
  };
  for (const [log, cwd] of firstFolders(store)) if (isApart(log, cwd)) own.delete(log);
  for (const log of [...own, ...[...apart.values()].flatMap(({ logs }) => logs)].flatMap((log) =>
    logsIn(subagentStoreOf(log)),
  ))
    isApart(log, headerAt(log)?.cwd);
  return [{ logs: [...own] }, ...apart.values()];
}

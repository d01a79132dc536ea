import { existsSync } from "node:fs";
import { findSession, lastFolderOf, listSessions, type SessionStore, storeOf } from "../actors/archive/index.ts";
import { resolveTrust, SettingsStore } from "../actors/workspace/index.ts";
import { UserError } from "../events/common/errors.ts";
import type { CommandContext } from "./subcommand.ts";

export async function storeFor({ cwd, agentDir, sessionDir }: CommandContext): Promise<SessionStore> {
  if (sessionDir) return storeOf(agentDir, cwd, sessionDir);
  const { trusted } = await resolveTrust({ agentDir, cwd });
  return storeOf(agentDir, cwd, SettingsStore.load({ agentDir, cwd, trusted }).current.sessionDir);
}

/** A session that has moved on with its project is not that of whatever now stands in the old place. */
async function latestIn(store: SessionStore, cwd: string): Promise<string | undefined> {
  for (const { path } of await listSessions(store, cwd)) {
    const folder = lastFolderOf(path) ?? cwd;
    if (folder === cwd || !existsSync(folder)) return path;
  }
  return undefined;
}

/** The log that a subcommand's argument names by path or id, or with no argument, the one in which somebody last spoke here. */
export async function findLog(given: string | undefined, context: CommandContext): Promise<string> {
  const store = await storeFor(context);
  const path = given === undefined ? await latestIn(store, context.cwd) : findSession(store, context.cwd, given);
  if (!path) throw new UserError(`${context.cwd} has no session yet. Name one by its path or id.`);
  return path;
}

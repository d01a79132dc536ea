import { findSession, listSessions, type SessionStore, storeOf } from "../actors/archive/index.ts";
import { resolveTrust, SettingsStore } from "../actors/workspace/index.ts";
import { UserError } from "../events/common/errors.ts";
import type { CommandContext } from "./subcommand.ts";

export async function storeFor({ cwd, agentDir, sessionDir }: CommandContext): Promise<SessionStore> {
  if (sessionDir) return storeOf(agentDir, cwd, sessionDir);
  const { trusted } = await resolveTrust({ agentDir, cwd });
  return storeOf(agentDir, cwd, SettingsStore.load({ agentDir, cwd, trusted }).current.sessionDir);
}

/** The log that a subcommand's argument names by path or id, or with no argument, the one in which somebody last spoke here. */
export async function findLog(given: string | undefined, context: CommandContext): Promise<string> {
  const store = await storeFor(context);
  const path =
    given === undefined ? (await listSessions(store, context.cwd))[0]?.path : findSession(store, context.cwd, given);
  if (!path) throw new UserError(`${context.cwd} has no session yet. Name one by its path or id.`);
  return path;
}

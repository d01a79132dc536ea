import { FileExistsError } from "../actors/archive/index.ts";
import { holdMcpCredentials } from "../actors/mcp/index.ts";
import { resolveTrust, SettingsStore } from "../actors/workspace/index.ts";
import { UserError } from "../events/common/errors.ts";
import { ModelRegistry } from "../providers/registry.ts";
import { warn } from "./output.ts";
import type { CommandContext } from "./subcommand.ts";

/** The credentials that an agent directory names. Its `!command`s are run. */
export async function credentialsIn(
  sources: { agentDir: string; cwd: string; trusted: boolean },
  proxy?: string,
): Promise<readonly string[]> {
  const models = await ModelRegistry.open({ agentDir: sources.agentDir, env: process.env });
  models.vault.addProxy(proxy);
  holdMcpCredentials(models.vault, process.env, sources);
  models.vault.onWaiting = warn;
  await models.vault.learn();
  await models.close();
  return models.secrets();
}

/** The credentials that a session in this folder would hold. */
export async function heldCredentials({ cwd, agentDir }: CommandContext): Promise<readonly string[]> {
  const { trusted } = await resolveTrust({ agentDir, cwd });
  const sources = { agentDir, cwd, trusted };
  return credentialsIn(sources, SettingsStore.load(sources).current.httpProxy);
}

export function offerForce(error: unknown): never {
  throw error instanceof FileExistsError ? new UserError(`${error.message} --force replaces it.`) : error;
}

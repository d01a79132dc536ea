import { FileExistsError } from "../actors/archive/index.ts";
import { holdMcpCredentials } from "../actors/mcp/index.ts";
import { resolveTrust, SettingsStore } from "../actors/workspace/index.ts";
import { UserError } from "../events/common/errors.ts";
import { ModelRegistry } from "../providers/registry.ts";
import type { CommandContext } from "./subcommand.ts";

/** The credentials that a session in this folder would hold. */
export async function heldCredentials({ cwd, agentDir }: CommandContext): Promise<readonly string[]> {
  const { trusted } = await resolveTrust({ agentDir, cwd });
  const models = await ModelRegistry.open({ agentDir, env: process.env });
  models.vault.addProxy(SettingsStore.load({ agentDir, cwd, trusted }).current.httpProxy);
  holdMcpCredentials(models.vault, process.env, { agentDir, cwd, trusted });
  await models.vault.learn();
  await models.close();
  return models.secrets();
}

export function offerForce(error: unknown): never {
  throw error instanceof FileExistsError ? new UserError(`${error.message} --force replaces it.`) : error;
}

import { readUserSettings } from "../actors/workspace/index.ts";
import { withProxy } from "../events/common/network.ts";
import { ModelRegistry } from "../providers/registry.ts";

/** The environment for a subcommand's own requests, which go through the user's proxy as a session's do. */
export function userEnv(agentDir: string): Record<string, string | undefined> {
  return withProxy(process.env, readUserSettings(agentDir).httpProxy);
}

export function userModels(agentDir: string): Promise<ModelRegistry> {
  return ModelRegistry.open({ agentDir, env: userEnv(agentDir) });
}

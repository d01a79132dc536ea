import { readUserSettings } from "../actors/workspace/index.ts";
import { withProxy } from "../events/common/network.ts";

/** The environment for a subcommand's own requests, which go through the user's proxy as a session's do. */
export function userEnv(agentDir: string): Record<string, string | undefined> {
  return withProxy(process.env, readUserSettings(agentDir).httpProxy);
}

import * as mcp from "./mcp/plugin.ts";
import * as extensions from "./pi/plugin.ts";
import { Agent } from "./sdk/agent/agent.ts";
import type { AgentOptions } from "./sdk/agent/options.ts";

/** Opens a session in a folder, with the user's settings, models, resources, extensions and MCP servers. */
export function createAgent(options: AgentOptions = {}): Promise<Agent> {
  return Agent.create(options, [extensions, mcp]);
}

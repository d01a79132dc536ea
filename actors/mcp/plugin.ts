import { existsSync } from "node:fs";
import { join } from "node:path";
import { withProxy } from "../../events/common/network.ts";
import { createCodemodeTool } from "../../tools/codemode/tool.ts";
import { createSearchTool } from "../../tools/search/tool.ts";
import type { Agent, Plugin, PromptCommand, Session } from "../sdk/index.ts";
import { projectDirOf } from "../sdk/index.ts";
import type { McpRuntime } from "./runtime.ts";

function mayHaveServers({ agentDir, cwd, workspace, options, mcpServers$ }: Agent): boolean {
  const folders = [agentDir, workspace.trust.trusted && projectDirOf(cwd, agentDir)];
  const hasGiven = mcpServers$.value.length > 0 || Object.keys(options.mcpServers ?? {}).length > 0;
  return hasGiven || folders.some((folder) => folder && existsSync(join(folder, "mcp.json")));
}

/** A token is masked from the first record on, whether or not its server starts. */
async function holdCredentials(agent: Agent, hasMcp: boolean): Promise<void> {
  const { cwd, agentDir, options, workspace, models } = agent;
  if (!mayHaveServers(agent) && !existsSync(join(agentDir, "mcp-auth.json"))) return;
  const { holdMcpCommands, holdMcpCredentials } = await import("./credentials.ts");
  const env = withProxy(options.env ?? process.env, workspace.settings.current.httpProxy);
  const sources = { cwd, agentDir, trusted: workspace.trust.trusted, given: options.mcpServers };
  holdMcpCredentials(models.vault, env, sources);
  if (hasMcp) holdMcpCommands(models.vault, env, sources);
}

/** MCP, `codemode` and `tool_search`. All but the two tools' declarations loads on first use. */
export async function load(agent: Agent): Promise<Plugin> {
  const { builtins } = agent.resources;
  let hasMcp = builtins.includes("mcp") && !agent.options.noMcp;
  await holdCredentials(agent, hasMcp);
  let loading: Promise<McpRuntime> | undefined;
  let current: Session | undefined;
  const runtime = (): Promise<McpRuntime> => {
    loading ??= import("./runtime.ts").then(({ McpRuntime }) => new McpRuntime(agent, hasMcp));
    return loading;
  };
  const attachCurrent = async (): Promise<void> => {
    const loaded = await runtime();
    if (current) loaded.attach(current);
  };
  // An extension may register the first server at any time.
  const registrations = agent.mcpServers$.subscribe(({ length }) => length > 0 && current && hasMcp && attachCurrent());

  const commandOf = (session: Session): PromptCommand => ({
    name: "mcp",
    description: "Show and manage MCP servers",
    run: async (args) => new (await import("./command.ts")).McpCommand(agent, session, await runtime()).run(args),
    completeArguments: async (prefix) => (await import("./command.ts")).completionsOf(prefix, await runtime()),
  });

  return {
    attach(session): void {
      const { tools, inputs } = session;
      if (builtins.includes("codemode") && !tools.get("codemode"))
        tools.add(
          createCodemodeTool(async () => (await runtime()).codemodeOperations(session)),
          "reserve",
        );
      if (builtins.includes("tool-search") && !tools.get("tool_search"))
        tools.add(
          createSearchTool(async () => (await runtime()).searchOperations(session)),
          "reserve",
        );
      // An extension that brings its own /mcp takes over the servers too.
      hasMcp &&= !inputs.commands.has("mcp");
      if (hasMcp) inputs.commands.set("mcp", commandOf(session));
    },
    async start(session): Promise<void> {
      current = session;
      const hasWayIn = ["codemode", "tool_search"].some((name) => session.tools.isActive(name));
      if (loading || hasWayIn || (hasMcp && mayHaveServers(agent))) await attachCurrent();
    },
    async stop(session): Promise<void> {
      current = undefined;
      (await loading)?.detach(session);
    },
    async close(): Promise<void> {
      registrations.unsubscribe();
      await (await loading)?.close();
    },
  };
}

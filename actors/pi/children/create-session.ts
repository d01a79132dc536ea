import type { Fields } from "../../../events/common/json.ts";
import type { ModelSpec, ThinkingLevel } from "../../../events/model.ts";
import { matchesWildcards } from "../../../tools/permissions/wildcards.ts";
import { Agent, type AgentOptions, relayApprovals, type Session } from "../../sdk/index.ts";
import type { ToolDefinition } from "../extensions/extension.ts";
import type { Home } from "../extensions/runtime.ts";
import { writableSessionView } from "../extensions/session-view.ts";
import { AgentSession, type Child, seed } from "./agent-session.ts";
import { askParentsGuards, followMode, guardingExtensionsOf, guardOptionsOf, personOf } from "./guards.ts";
import { modelRuntimeOf, resolveCliModel, type Storage, sessionManagerOf, settingsManagerOf } from "./managers.ts";
import {
  approvalOf,
  extensionsOf,
  type Handed,
  inlineSource,
  type Load,
  loaderClassOf,
  type ResourceLoader,
  type SettingsWish,
  waiting,
} from "./resource-loader.ts";

interface ChildOptions extends Pick<AgentOptions, "cwd" | "agentDir" | "excludeTools"> {
  model?: ModelSpec;
  thinkingLevel?: ThinkingLevel;
  noTools?: "all" | "builtin";
  /** Earlier releases of Pi took the tools themselves. */
  tools?: (string | ToolDefinition)[];
  customTools?: ToolDefinition[];
  resourceLoader?: ResourceLoader;
  sessionManager?: Storage;
  settingsManager?: SettingsWish;
}

/** Gives a child what its loader found, and the extensions that the loader kept. Its parent's guards come on top. */
async function equip(
  agent: Agent,
  home: Home,
  load: Load,
  loader: ResourceLoader,
  tools: ToolDefinition[],
): Promise<Handed> {
  // Each session needs instances of its own.
  if (!waiting.has(loader.getExtensions?.().runtime ?? {})) await loader.reload?.();
  const { extensions: views = [], runtime = {} } = loader.getExtensions?.() ?? {};
  const { loaded = await load(agent, []), builtins = [] } = waiting.get(runtime) ?? {};
  waiting.delete(runtime);
  agent.workspace.resources = {
    ...agent.resources,
    builtins,
    skills: loader.getSkills?.().skills ?? [],
    templates: loader.getPrompts?.().prompts ?? [],
    contextFiles: loader.getAgentsFiles?.().agentsFiles ?? [],
    systemPrompt: loader.getSystemPrompt?.(),
    appendSystemPrompt: loader.getAppendSystemPrompt?.() ?? [],
  };
  const own = inlineSource("tools", (pi) =>
    tools.map((pi as { registerTool(tool: ToolDefinition): void }).registerTool),
  );
  return loaded.handOver(
    agent,
    [...guardingExtensionsOf(home).map(({ sourceInfo }) => sourceInfo), own],
    extensionsOf(views, loaded.extensions),
  );
}

async function createAgentSession(
  home: Home,
  load: Load,
  loader: ResourceLoader,
  given: ChildOptions,
): Promise<Fields> {
  const { cwd = home.cwd, agentDir = home.agentDir, excludeTools = [], noTools, settingsManager } = given;
  const { choice, seeds } = given.sessionManager ?? { choice: {}, seeds: [] };
  const tools = given.tools?.map((tool) => (typeof tool === "string" ? tool : tool.name));
  const ownTools = [...(given.tools ?? []), ...(given.customTools ?? [])].filter((tool) => typeof tool !== "string");
  const allowed = tools?.some((name) => /^[+-]/.test(name))
    ? undefined
    : (tools ?? (noTools === "all" ? [] : undefined));
  const isIn = (name: string, patterns: readonly string[]): boolean =>
    patterns.some((one) => matchesWildcards(one, name));
  const admits = (name: string): boolean => isIn(name, allowed ?? ["*"]) && !isIn(name, excludeTools);
  const failures: Child["failures"] = [];
  const onSession = (session: Session): void => {
    session.subscribe((event) => void (event.type === "extension_error" && failures.push(event)));
    relayApprovals(session, { ui: personOf(home), parent: home.agent?.session });
    askParentsGuards(session, home);
    // Whatever the child's extensions switch on.
    if (allowed || excludeTools.length)
      session.addHooks({
        name: "child",
        beforeToolCall: ({ toolCall: { name } }) =>
          admits(name) ? undefined : { block: true, reason: `This session may not use ${name}.` },
      });
  };
  let handed: Handed | undefined;
  const loadExtensions = async (child: Agent): Promise<Handed> => {
    handed = await equip(child, home, load, loader, ownTools);
    return handed;
  };
  const { env, operations, sessionDir } = home.options;
  const agent = await Agent.create(
    {
      ...{ cwd, agentDir, env, operations, tools, excludeTools, sessionDir, onSession, ...choice },
      ...guardOptionsOf(home, settingsManager?.overrides),
      resources: {
        noExtensions: true,
        noSkills: true,
        noPromptTemplates: true,
        noThemes: true,
        noContextFiles: !loader.options || loader.options.noContextFiles || "agentsFilesOverride" in loader.options,
      },
      registry: home.models.registry,
      approve: approvalOf(home, cwd, settingsManager),
      model: given.model,
      thinking: given.thinkingLevel,
      noTools: noTools === "all",
      noBuiltinTools: noTools === "builtin",
      noMcp: true,
      // Extensions may register a tool late, so `tools` may name one that is not there yet.
      plugins: [],
    },
    // The plug-in that decides trust is the one for extensions, whose place the loader takes.
    (home.agent?.builtins ?? []).map((plugin) => (plugin.decideTrust ? { ...plugin, load: loadExtensions } : plugin)),
  );
  try {
    home.agent?.session?.adopt(agent.session);
  } catch (error) {
    await agent.close();
    throw error;
  }
  if (home.agent?.session) followMode(agent, home.agent.session);
  await seed(agent.session, seeds);
  const sessionManager = Object.assign(given.sessionManager ?? {}, writableSessionView(agent.session, agent));
  const { runtime } = handed as Handed;
  const session = new AgentSession({ agent, runtime, sessionManager, admits, failures });
  return { session, extensionsResult: loader.getExtensions?.() ?? { extensions: [], errors: [] } };
}

/** The exports of Pi's SDK with which an extension starts a session of its own. */
export function sessionExportsOf(home: Home, load: Load): Fields {
  const DefaultResourceLoader = loaderClassOf(home, load);
  return {
    AgentSession,
    DefaultResourceLoader,
    createAgentSession: (given: ChildOptions = {}): Promise<Fields> => {
      const { cwd, agentDir, settingsManager } = given;
      const loader = given.resourceLoader ?? new DefaultResourceLoader({ cwd, agentDir, settingsManager });
      return createAgentSession(home, load, loader, given);
    },
    createExtensionRuntime: () => ({}),
    resolveCliModel: resolveCliModel.bind(undefined, home),
    ModelRuntime: modelRuntimeOf(home),
    SettingsManager: settingsManagerOf(home),
    SessionManager: sessionManagerOf(home),
  };
}

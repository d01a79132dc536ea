import { klona } from "klona/json";
import type { Fields } from "../../../events/common/json.ts";
import type { ImageBlock, Message } from "../../../events/messages.ts";
import type { ModelSpec, ThinkingLevel } from "../../../events/model.ts";
import type { PublicEvent } from "../../../projections/pi/events.ts";
import { listSessions, storeOf } from "../../archive/index.ts";
import type { AgentOptions, Plugin, ResourceOptions, SessionChoice, Settings } from "../../sdk/index.ts";
import { Agent } from "../../sdk/index.ts";
import type { ToolDefinition } from "./extension.ts";
import type { Factory } from "./loader.ts";
import { ownMessage } from "./messages.ts";
import { GrowingReply } from "./models/growing-reply.ts";
import { conversationIn } from "./models/transcript.ts";
import type { Home } from "./runtime.ts";
import { writableSessionView } from "./session-view.ts";

// Pi's SDK builds a session from managers and loaders. Here those only hold wishes, which `createAgentSession` reads.

interface LoaderOptions extends ResourceOptions {
  additionalExtensionPaths?: string[];
  additionalSkillPaths?: string[];
  additionalPromptTemplatePaths?: string[];
  extensionFactories?: (Factory | { factory: Factory })[];
  systemPromptOverride?(base: string | undefined): string | undefined;
  appendSystemPromptOverride?(base: readonly string[]): string[];
}

class DefaultResourceLoader {
  readonly options: LoaderOptions;

  constructor(options: LoaderOptions = {}) {
    this.options = options;
  }

  /** Resources are read when the session is created. */
  async reload(): Promise<void> {}
}

/** A loader that an extension wrote itself. It stands for all discovery. */
interface OwnLoader {
  getSystemPrompt?(): string | undefined;
  getAppendSystemPrompt?(): string[];
}

interface Storage {
  choice: SessionChoice;
  seeds: Message[];
}

interface ChildOptions extends Pick<AgentOptions, "cwd" | "agentDir" | "excludeTools"> {
  model?: ModelSpec;
  thinkingLevel?: ThinkingLevel;
  noTools?: "all" | "builtin";
  /** Earlier releases of Pi took the tools themselves. */
  tools?: (string | { name: string })[];
  customTools?: ToolDefinition[];
  resourceLoader?: DefaultResourceLoader | OwnLoader;
  sessionManager?: Storage;
  settingsManager?: { overrides?: Settings };
}

export type InlineLoader = (agent: Agent, factories: Factory[]) => Promise<Plugin>;

const ignore = async (): Promise<void> => {};

const NO_DISCOVERY = { noExtensions: true, noSkills: true, noPromptTemplates: true, noContextFiles: true };

function resourcesOf(loader: ChildOptions["resourceLoader"] = new DefaultResourceLoader()): LoaderOptions {
  if (!(loader instanceof DefaultResourceLoader))
    return {
      ...NO_DISCOVERY,
      systemPrompt: loader.getSystemPrompt?.(),
      appendSystemPrompt: loader.getAppendSystemPrompt?.(),
    };
  const { options } = loader;
  const { systemPrompt, appendSystemPrompt = [] } = options;
  return {
    ...options,
    extensions: options.additionalExtensionPaths,
    skills: options.additionalSkillPaths,
    promptTemplates: options.additionalPromptTemplatePaths,
    systemPrompt: options.systemPromptOverride?.(systemPrompt) ?? systemPrompt,
    appendSystemPrompt: options.appendSystemPromptOverride?.(appendSystemPrompt) ?? appendSystemPrompt,
  };
}

/** Pi's listeners expect the reply so far in each update. */
function withPartials(listener: (event: unknown) => void): (event: PublicEvent) => void {
  let reply: GrowingReply | undefined;
  return (event): void => {
    if (event.type === "message_start" && event.message.role === "assistant") reply = new GrowingReply(event.message);
    const message = event.type === "message_update" && reply?.add(event.assistantMessageEvent);
    listener({ ...klona(event), ...(message && { message }) });
  };
}

/** Pi's `AgentSession`, as far as a conversation needs it. */
function sessionOf(agent: Agent, sessionManager: object): Fields {
  const { session } = agent;
  const state = {
    get messages(): Message[] {
      return klona(session.messages);
    },
    get model(): ModelSpec | undefined {
      return klona(session.model);
    },
    get thinkingLevel(): ThinkingLevel {
      return session.thinkingLevel;
    },
    get systemPrompt(): string {
      return session.systemPrompt;
    },
    get isStreaming(): boolean {
      return session.isRunning;
    },
  };
  const waitForIdle = (): Promise<void> => session.idle();
  return Object.assign(Object.create(state), {
    ...{
      state,
      sessionManager,
      waitForIdle,
      agent: { state, waitForIdle },
      sessionId: session.id,
      sessionFile: session.path,
    },
    async prompt(
      text: string,
      options: {
        images?: ImageBlock[];
        streamingBehavior?: "steer" | "followUp";
        expandPromptTemplates?: boolean;
      } = {},
    ): Promise<void> {
      const { images, streamingBehavior: whileBusy, expandPromptTemplates: expand } = options;
      await session.prompt(text, { images, whileBusy, expand, source: "extension" });
    },
    steer: (text: string, images?: ImageBlock[]) => session.steer(text, { images }),
    followUp: (text: string, images?: ImageBlock[]) => session.followUp(text, { images }),
    subscribe: (listener: (event: unknown) => void) => session.subscribe(withPartials(listener)),
    abort: () => session.abort(),
    compact: (instructions?: string) => session.compact(instructions),
    setModel: async (model: ModelSpec) => session.setModel(model),
    setThinkingLevel: (level: ThinkingLevel) => session.setThinkingLevel(level),
    setSessionName: (name: string) => session.setName(name),
    getActiveToolNames: () => session.tools.active().map(({ name }) => name),
    setActiveToolsByName: (names: string[]) => session.tools.setActive(names),
    getLastAssistantText: () => session.lastReplyText,
    getContextUsage: () => session.contextUsage,
    /** Extensions have been started with the session. */
    bindExtensions: ignore,
    dispose: () => void agent.close(),
  });
}

/** The child is under its parent's permission rules and trust, and nobody answers its questions. */
async function createAgentSession(home: Home, loadInline: InlineLoader, given: ChildOptions = {}): Promise<Fields> {
  const { cwd = home.cwd, agentDir = home.agentDir, customTools = [], excludeTools } = given;
  const { choice, seeds } = given.sessionManager ?? { choice: {}, seeds: [] };
  const { extensionFactories = [], ...resources } = resourcesOf(given.resourceLoader);
  const factories: Factory[] = [
    ...extensionFactories.map((inline) => (typeof inline === "function" ? inline : inline.factory)),
    (pi): unknown => customTools.map((pi as { registerTool(tool: ToolDefinition): void }).registerTool),
  ];
  const { ask, env, operations, settings, sessionDir } = home.options;
  const agent = await Agent.create(
    {
      ...{ cwd, agentDir, ask, env, operations, resources, excludeTools, sessionDir, ...choice },
      // Extensions that load again would take their providers out of a shared registry when the child ends.
      registry: resources.noExtensions ? home.models.registry : undefined,
      approve: cwd === home.cwd ? home.agent?.workspace.trust.trusted : undefined,
      settings: { ...given.settingsManager?.overrides, ...settings },
      model: given.model,
      thinking: given.thinkingLevel,
      tools: given.tools?.map((tool) => (typeof tool === "string" ? tool : tool.name)),
      noTools: given.noTools === "all",
      noBuiltinTools: given.noTools === "builtin",
      noMcp: true,
      plugins: [(child): Promise<Plugin> => loadInline(child, factories)],
    },
    home.agent?.builtins ?? [],
  );
  if (seeds.length) await agent.session.send(conversationIn(seeds).map(ownMessage), "aside");
  const sessionManager = Object.assign(given.sessionManager ?? {}, writableSessionView(agent.session, agent));
  return { session: sessionOf(agent, sessionManager), extensionsResult: { extensions: [], errors: [] } };
}

async function sessionsIn(home: Home, cwd?: string, sessionDir?: string): Promise<Fields[]> {
  const store = (!sessionDir && home.agent?.store) || storeOf(home.agentDir, cwd ?? home.cwd, sessionDir);
  return (await listSessions(store, cwd)).map((info) => ({
    ...info,
    ...{ created: new Date(info.createdAt), modified: new Date(info.changedAt) },
    ...{ parentSessionPath: info.parent, allMessagesText: info.firstMessage },
  }));
}

/** The exports of Pi's SDK with which an extension starts a session of its own. */
export function sessionExportsOf(home: Home, loadInline: InlineLoader): Fields {
  const storage = (choice: SessionChoice, sessionDir?: string): Storage & Fields => {
    const seeds: Message[] = [];
    return {
      choice: { ...choice, ...(sessionDir && { sessionDir }) },
      seeds,
      appendMessage: (message: Message) => void seeds.push(message),
    };
  };
  const settings = (overrides?: Settings): Fields => ({
    overrides,
    getGlobalSettings: () => klona(home.agent?.settings.user ?? {}),
    getProjectSettings: () => klona(home.agent?.settings.project ?? {}),
  });
  return {
    DefaultResourceLoader,
    createAgentSession: createAgentSession.bind(undefined, home, loadInline),
    createExtensionRuntime: () => ({}),
    // The child has its parent's providers and keys already.
    ModelRuntime: { create: async () => ({ registerProvider: ignore, refresh: ignore, setRuntimeApiKey: ignore }) },
    SettingsManager: { inMemory: settings, create: () => settings() },
    SessionManager: {
      inMemory: () => storage({ noSession: true }),
      create: (_: string, sessionDir?: string) => storage({}, sessionDir),
      open: (session: string) => storage({ session }),
      continueRecent: (_: string, sessionDir?: string) => storage({ continue: true }, sessionDir),
      forkFrom: (fork: string, _: string, sessionDir?: string) => storage({ fork }, sessionDir),
      list: (cwd: string, sessionDir?: string) => sessionsIn(home, cwd, sessionDir),
      listAll: () => sessionsIn(home),
    },
  };
}

import { resolve } from "node:path";
import { UserError } from "../../../events/common/errors.ts";
import type { Fields } from "../../../events/common/json.ts";
import type { Agent, ContextFile, Plugin, ResourceOptions, Settings, SourceInfo } from "../../sdk/index.ts";
import { loadWorkspace } from "../../sdk/index.ts";
import type { Extension, ToolDefinition } from "../extensions/extension.ts";
import type { Factory } from "../extensions/loader.ts";
import type { ExtensionRuntime, Home, Place } from "../extensions/runtime.ts";

type Resources = Agent["resources"];
type Override<Value> = (base: Value) => Value;

/** Extensions whose factories have run, and that no session has yet. */
export interface Loaded {
  extensions: readonly Extension[];
  errors: { path: string; error: string }[];
  /** Gives an agent the extensions `first`, and then those of these that are `kept`. The others are dropped. */
  handOver(agent: Agent, first: readonly Source[], kept: readonly Extension[]): Promise<Handed>;
}

export type Handed = Plugin & { runtime: ExtensionRuntime };
export type Source = SourceInfo & { factory?: Factory };
export type Load = (place: Place, sources: readonly Source[]) => Promise<Loaded>;

/** An extension as Pi shows it. */
interface View extends Pick<Extension, "path" | "sourceInfo" | "handlers" | "commands" | "flags" | "shortcuts"> {
  resolvedPath: string;
  tools: Map<string, { definition: ToolDefinition }>;
}

interface ExtensionsResult {
  extensions: View[];
  errors: Loaded["errors"];
  runtime: object;
}

/** What `SettingsManager` holds for a child. */
export interface SettingsWish {
  overrides?: Settings;
  projectTrusted?: boolean;
}

export interface LoaderOptions extends ResourceOptions {
  cwd?: string;
  agentDir?: string;
  settingsManager?: SettingsWish;
  additionalExtensionPaths?: string[];
  additionalSkillPaths?: string[];
  additionalPromptTemplatePaths?: string[];
  disabledBuiltinExtensions?: string[];
  extensionFactories?: (Factory | { name?: string; factory: Factory })[];
  extensionsOverride?: Override<ExtensionsResult>;
  skillsOverride?: Override<{ skills: Resources["skills"]; diagnostics: unknown[] }>;
  promptsOverride?: Override<{ prompts: Resources["templates"]; diagnostics: unknown[] }>;
  agentsFilesOverride?: Override<{ agentsFiles: ContextFile[] }>;
  systemPromptOverride?: Override<string | undefined>;
  appendSystemPromptOverride?: Override<string[]>;
}

/** Pi's `ResourceLoader`. An extension may write its own, which then stands for all discovery. */
export interface ResourceLoader {
  options?: LoaderOptions;
  reload?(): Promise<void>;
  getExtensions?(): ExtensionsResult;
  getSkills?(): { skills: Resources["skills"] };
  getPrompts?(): { prompts: Resources["templates"] };
  getAgentsFiles?(): { agentsFiles: ContextFile[] };
  getSystemPrompt?(): string | undefined;
  getAppendSystemPrompt?(): string[];
}

/** By the `runtime` of a result, which an override passes on. An entry goes when a session takes it. */
export const waiting: WeakMap<object, { loaded: Loaded; builtins: string[] }> = new WeakMap();

function viewOf({ path, sourceInfo, handlers, commands, flags, shortcuts, tools }: Extension): View {
  const definitions = new Map([...tools].map(([name, definition]) => [name, { definition, sourceInfo }]));
  return { path, resolvedPath: path, sourceInfo, handlers, commands, flags, shortcuts, tools: definitions };
}

function refill<Value>(map: Map<string, Value>, entries: [string, Value][]): void {
  map.clear();
  for (const [name, value] of entries) map.set(name, value);
}

/** The extensions that some views stand for, each cut down to what its view still has. */
export function extensionsOf(views: readonly View[], loaded: readonly Extension[]): Extension[] {
  return views.map((view) => {
    const extension = loaded.find(({ path }) => path === view.path);
    if (!extension) throw new UserError(`The extension ${view.path} must be loaded by a DefaultResourceLoader.`);
    refill(
      extension.tools,
      [...view.tools].map(([name, { definition }]) => [name, definition]),
    );
    for (const part of ["handlers", "commands", "flags", "shortcuts"] as const)
      refill<unknown>(extension[part], [...view[part]]);
    // A tool may be registered later, and the loader's owner asks which there are.
    Object.defineProperty(view, "tools", { get: () => viewOf(extension).tools, configurable: true });
    return extension;
  });
}

/** A child is trusted as its parent is, or less. In another folder, what the user has saved decides. */
export function approvalOf(home: Home, cwd: string, wish?: SettingsWish): boolean | undefined {
  if (wish?.projectTrusted === false) return false;
  return resolve(cwd) === home.cwd ? home.agent?.workspace.trust.trusted : undefined;
}

/** Pi's `DefaultResourceLoader`, for the children of one agent. */
export function loaderClassOf(home: Home, load: Load): new (options?: LoaderOptions) => ResourceLoader {
  const same = <Value>(base: Value): Value => base;
  return class DefaultResourceLoader {
    readonly options: LoaderOptions;
    /** Packages set this to have modules evaluated anew, as they always are here. */
    loaded = false;
    #extensions: ExtensionsResult = { extensions: [], errors: [], runtime: {} };
    #resources: Pick<Resources, "skills" | "templates" | "contextFiles" | "systemPrompt" | "appendSystemPrompt"> = {
      skills: [],
      templates: [],
      contextFiles: [],
      appendSystemPrompt: [],
    };

    constructor(options: LoaderOptions = {}) {
      this.options = options;
    }

    async reload(): Promise<void> {
      const { options } = this;
      const { cwd = home.cwd, agentDir = home.agentDir, extensionFactories = [], settingsManager } = options;
      const { skillsOverride = same, promptsOverride = same, agentsFilesOverride = same } = options;
      const { extensionsOverride = same, systemPromptOverride = same, appendSystemPromptOverride = same } = options;
      const { resources } = await loadWorkspace(resolve(cwd), agentDir, {
        approve: approvalOf(home, cwd, settingsManager),
        settings: settingsManager?.overrides,
        resources: {
          offline: home.options.resources?.offline,
          ...options,
          extensions: options.additionalExtensionPaths,
          skills: options.additionalSkillPaths,
          promptTemplates: options.additionalPromptTemplatePaths,
        },
      });
      this.#resources = {
        skills: skillsOverride({ skills: resources.skills, diagnostics: [] }).skills,
        templates: promptsOverride({ prompts: resources.templates, diagnostics: [] }).prompts,
        contextFiles: agentsFilesOverride({ agentsFiles: resources.contextFiles }).agentsFiles,
        systemPrompt: systemPromptOverride(resources.systemPrompt),
        appendSystemPrompt: appendSystemPromptOverride(resources.appendSystemPrompt),
      };
      const inline = extensionFactories.map((given, at) => {
        const { name = at + 1, factory } = typeof given === "function" ? { name: undefined, factory: given } : given;
        return inlineSource(String(name), factory);
      });
      const loaded = await load({ cwd, agentDir, options: { flags: home.options.flags } }, [
        ...resources.extensionPaths,
        ...inline,
      ]);
      const runtime = {};
      const builtins = resources.builtins.filter((name) => !options.disabledBuiltinExtensions?.includes(name));
      waiting.set(runtime, { loaded, builtins });
      const base = { extensions: loaded.extensions.map(viewOf), errors: loaded.errors, runtime };
      this.#extensions = { ...extensionsOverride(base), runtime };
    }

    getExtensions(): ExtensionsResult {
      return this.#extensions;
    }

    getSkills(): Fields & { skills: Resources["skills"] } {
      return { skills: this.#resources.skills, diagnostics: [] };
    }

    getPrompts(): Fields & { prompts: Resources["templates"] } {
      return { prompts: this.#resources.templates, diagnostics: [] };
    }

    getThemes(): Fields {
      return { themes: [], diagnostics: [] };
    }

    getAgentsFiles(): { agentsFiles: ContextFile[] } {
      return { agentsFiles: this.#resources.contextFiles };
    }

    getSystemPrompt(): string | undefined {
      return this.#resources.systemPrompt;
    }

    getAppendSystemPrompt(): string[] {
      return this.#resources.appendSystemPrompt;
    }
  };
}

export function inlineSource(name: string, factory: Factory): Source {
  return { path: `<inline:${name}>`, source: "inline", scope: "temporary", origin: "top-level", factory };
}

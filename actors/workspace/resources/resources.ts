import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf, UserError } from "../../../events/common/errors.ts";
import { isOffline } from "../../../events/common/network.ts";
import { statOf } from "../../../tools/files/local.ts";
import { absolutePath, realPath } from "../../../tools/files/paths.ts";
import { type ContextFile, loadContextFiles } from "./context-files.ts";
import {
  type Configuration,
  distinct,
  layersOf,
  locateAt,
  locateConfigured,
  locateExtension,
  type Search,
} from "./locate.ts";
import { readMarkdown } from "./markdown-file.ts";
import { BUILTIN_PREFIX } from "./selection.ts";
import { shippedExtension } from "./shipped.ts";
import { readSkill, type Skill } from "./skills.ts";
import { type Located, RESOURCE_KINDS, type ResourceKind, type SourceInfo, type Warn } from "./source-info.ts";
import { type PromptTemplate, readTemplate } from "./templates.ts";

export type { ContextFile, Skill };

/** Paths start from the working directory. What they name loads even when the `no…` option of its kind is set. */
export interface ResourceOptions {
  extensions?: readonly string[];
  skills?: readonly string[];
  promptTemplates?: readonly string[];
  themes?: readonly string[];
  noExtensions?: boolean;
  noSkills?: boolean;
  noPromptTemplates?: boolean;
  noThemes?: boolean;
  noContextFiles?: boolean;
  /** Text, or the path of a file. */
  systemPrompt?: string;
  /** Each is text, or the path of a file. */
  appendSystemPrompt?: readonly string[];
  /** Packages that are missing are not fetched. */
  offline?: boolean;
}

/** Each list is in order of precedence. */
export interface Resources {
  contextFiles: ContextFile[];
  /** Whether a rule keeps the model from reading a file. Missing where there is no such rule. */
  isDenied?(path: string): boolean;
  /** Replaces the usual opening of the prompt. */
  systemPrompt?: string;
  appendSystemPrompt: string[];
  skills: Skill[];
  templates: PromptTemplate[];
  extensionPaths: SourceInfo[];
  themePaths: SourceInfo[];
  /** Which of `mcp`, `codemode` and `tool-search` are on. */
  builtins: string[];
  warnings: string[];
  /** Why a template or skill did not load, by the command that it would have been. */
  brokenCommands?: ReadonlyMap<string, string>;
}

/** Paths that an extension found. */
export interface DiscoveredPaths {
  skillPaths?: readonly string[];
  promptPaths?: readonly string[];
  themePaths?: readonly string[];
}

async function deniedPathsOf({ settings, cwd }: Configuration): Promise<Resources["isDenied"]> {
  const layers = [settings.user, settings.project, settings.current];
  const deny = layers.flatMap((layer) => layer?.permissions?.deny ?? []).filter((rule) => /^\s*read\(/i.test(rule));
  if (deny.length === 0) return undefined;
  const book = new (await import("../../../tools/permissions/rule-book.ts")).RuleBook([{ deny }], cwd, "read");
  return (path) => book.rule({ kind: "read", text: path, paths: [path], reach: "looks" }).verdict === "deny";
}

export async function loadResources(request: Configuration & { options?: ResourceOptions }): Promise<Resources> {
  const { cwd, agentDir, trusted, options = {} } = request;
  const warnings: string[] = [];
  const warn: Warn = (message) => void warnings.push(message);
  const offline = options.offline ?? isOffline(process.env);
  const search: Search = { ...request, offline, warn };
  const isOff = {
    extensions: options.noExtensions,
    skills: options.noSkills,
    prompts: options.noPromptTemplates,
    themes: options.noThemes,
  };
  const found = [
    ...(await locateNamed(options, search)),
    ...(await locateConfigured(
      search,
      RESOURCE_KINDS.filter((kind) => !isOff[kind]),
    )),
  ];
  const saved = (name: string): string[] => {
    const path = layersOf(request)
      .map(({ dir }) => join(dir, name))
      .find((file) => existsSync(file));
    return path ? [readMarkdown(path).trim()] : [];
  };
  const given = (value: string): string => {
    const path = absolutePath(cwd, value);
    return statOf(path)?.isFile() ? readMarkdown(path).trim() : value;
  };
  const systemPrompt = options.systemPrompt ? given(options.systemPrompt) : saved("SYSTEM.md")[0];
  const isDenied = await deniedPathsOf(request);
  const base: Resources = {
    contextFiles: options.noContextFiles ? [] : loadContextFiles(agentDir, { cwd, trusted, isDenied, warn }),
    isDenied,
    ...(systemPrompt && { systemPrompt }),
    appendSystemPrompt: options.appendSystemPrompt?.length
      ? options.appendSystemPrompt.map(given)
      : saved("APPEND_SYSTEM.md"),
    skills: [],
    templates: [],
    extensionPaths: [],
    themePaths: [],
    builtins: [],
    warnings,
  };
  return including(base, found);
}

/** A copy of `resources` that also has what is at these paths. `source` names who found them. */
export async function addResources(
  resources: Resources,
  paths: DiscoveredPaths,
  { cwd, source }: { cwd: string; source: string },
): Promise<Resources> {
  const warnings = [...resources.warnings];
  const warn: Warn = (message) => void warnings.push(message);
  const found: Located[][] = [];
  for (const [kind, path] of pathsByKind(cwd, paths)) {
    if (!existsSync(path)) warn(`${path}, from ${source}, does not exist`);
    found.push(await locateAt(kind, path, source, warn));
  }
  return including({ ...resources, warnings }, found.flat());
}

function pathsByKind(cwd: string, paths: DiscoveredPaths): [ResourceKind, string][] {
  const of = (kind: ResourceKind, list: readonly string[] = []): [ResourceKind, string][] =>
    list.map((path) => [kind, absolutePath(cwd, path)]);
  return [...of("skills", paths.skillPaths), ...of("prompts", paths.promptPaths), ...of("themes", paths.themePaths)];
}

async function locateNamed(options: ResourceOptions, search: Search): Promise<Located[]> {
  const { extensions = [], skills, promptTemplates, themes } = options;
  const found: Located[][] = [];
  for (const name of extensions) found.push(await locateExtension(name, search));
  for (const [kind, path] of pathsByKind(search.cwd, {
    skillPaths: skills,
    promptPaths: promptTemplates,
    themePaths: themes,
  })) {
    if (!existsSync(path)) throw new UserError(`${path}, named as a source of ${kind}, does not exist.`);
    found.push(await locateAt(kind, path, "local", search.warn));
  }
  return found.flat();
}

/** An optional extension that is turned on is its shipped file, as with `-e`. */
function asShippedFile(located: Located): Located {
  const { source, path } = located.sourceInfo;
  const sourceInfo = located.enabled && source === "builtin" && shippedExtension(path.slice(BUILTIN_PREFIX.length));
  return sourceInfo ? { ...located, sourceInfo } : located;
}

async function including(resources: Resources, found: readonly Located[]): Promise<Resources> {
  const warnings = new Set(resources.warnings);
  const warn: Warn = (message) => void warnings.add(message);
  const brokenCommands = new Map(resources.brokenCommands);
  const skip = (command: string, error: unknown): undefined => {
    brokenCommands.set(command, messageOf(error));
    warn(`${messageOf(error)}. It was skipped.`);
  };
  const skillAt = (source: SourceInfo): Promise<Skill | undefined> =>
    readSkill(source, warn).catch((error) => skip(`skill:${basename(dirname(source.path))}`, error));
  const templateAt = (source: SourceInfo): Promise<PromptTemplate | undefined> =>
    readTemplate(source).catch((error) => skip(basename(source.path, ".md"), error));
  const enabled = distinct(found.map(asShippedFile)).filter((each) => each.enabled);
  const of = (kind: ResourceKind): SourceInfo[] =>
    enabled.filter((each) => each.kind === kind).map((each) => each.sourceInfo);
  const builtins = of("extensions").filter(({ source }) => source === "builtin");
  return {
    ...resources,
    skills: await readNamed(resources.skills, of("skills"), skillAt, warn),
    templates: await readNamed(resources.templates, of("prompts"), templateAt, warn),
    extensionPaths: [...resources.extensionPaths, ...of("extensions").filter((info) => !builtins.includes(info))],
    themePaths: [...resources.themePaths, ...of("themes")],
    builtins: [...resources.builtins, ...builtins.map(({ path }) => path.slice(BUILTIN_PREFIX.length))],
    warnings: [...warnings],
    brokenCommands,
  };
}

/** Adds to `loaded` each file that can be read and whose name is still free. */
async function readNamed<Item extends { name: string; filePath: string }>(
  loaded: readonly Item[],
  sources: readonly SourceInfo[],
  read: (source: SourceInfo) => Promise<Item | undefined>,
  warn: Warn,
): Promise<Item[]> {
  const byName = new Map(loaded.map((item) => [item.name, item]));
  for (const source of sources) {
    const item = await read(source);
    if (!item) continue;
    const first = byName.get(item.name);
    if (!first) byName.set(item.name, item);
    else if (realPath(first.filePath) !== realPath(item.filePath))
      warn(`${item.filePath} was skipped: ${first.filePath} is also named "${item.name}"`);
  }
  return [...byName.values()];
}

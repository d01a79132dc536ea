import { UsageError } from "../../../events/common/errors.ts";
import { matchesWildcards } from "../../../tools/permissions/wildcards.ts";

/** What the command line, or the SDK's caller, asked for. */
export interface ToolChoice {
  /** Names and patterns, or else only `+name` and `-name`. */
  tools?: readonly string[];
  excludeTools?: readonly string[];
  noTools?: boolean;
  noBuiltinTools?: boolean;
}

export interface ToolSelection extends ToolChoice {
  /** Every tool that exists now. */
  known: readonly string[];
  /** The built-in tools that are on unless something says otherwise. */
  defaults: readonly string[];
  /** Tools from extensions and the SDK. They stay on whatever `defaultTools` lists. */
  added?: readonly string[];
  /** The `defaultTools` setting. */
  settings?: readonly string[];
  /** Whether an extension may yet register a tool, so that an unknown name is no mistake. */
  moreMayCome?: boolean;
}

/** Names that exist only on some systems, or once a server has connected. */
const ARRIVES_LATER = /^(mcp__.*|powershell|tool_search|(list|read)_mcp_resource.*)$/;

const isModifier = (entry: string): boolean => entry.startsWith("+") || entry.startsWith("-");
const onlyModifies = (list: readonly string[]): boolean => list.length > 0 && list.every(isModifier);

function modified(names: readonly string[], entries: readonly string[]): string[] {
  const selected = new Set(names);
  for (const entry of entries) {
    if (entry.startsWith("+")) selected.add(entry.slice(1));
    if (entry.startsWith("-")) selected.delete(entry.slice(1));
  }
  return [...selected];
}

const plainEntries = (list: readonly string[]): string[] => list.filter((entry) => !isModifier(entry));

/** One `defaultTools` list that means `upper` applied on top of `lower`. */
export function mergeToolLists(lower: string[], upper: string[]): string[] {
  if (!onlyModifies(upper)) return upper;
  return lower.length > 0 ? [...lower, ...upper] : modified([], upper);
}

/** The names of the active tools, in a stable order. */
export function selectTools(selection: ToolSelection): string[] {
  const { known, defaults, added = [], settings, tools = [], excludeTools = [], noTools, noBuiltinTools } = selection;
  checkNames(selection);
  const expanded = (list: readonly string[]): string[] =>
    plainEntries(list).flatMap((entry) => known.filter((name) => matchesWildcards(entry, name)));
  const usual = (): string[] => {
    if (noTools) return [];
    if (noBuiltinTools) return [...added];
    const builtIn = !settings || onlyModifies(settings) ? defaults : expanded(settings);
    return modified([...builtIn, ...added], settings ?? []);
  };
  const base = selection.tools && !onlyModifies(tools) ? expanded(tools) : usual();
  return modified(base, tools).filter(
    (name) => known.includes(name) && !excludeTools.some((entry) => matchesWildcards(entry, name)),
  );
}

function checkNames({ known, tools = [], moreMayCome }: ToolSelection): void {
  if (tools.some(isModifier) && !onlyModifies(tools))
    throw new UsageError("--tools takes either plain names, or only +name and -name, but not both.");
  for (const entry of tools) {
    const name = isModifier(entry) ? entry.slice(1) : entry;
    if (name.includes("*")) {
      if (name !== entry)
        throw new UsageError(`--tools ${entry}: + and - take exact names. --exclude-tools takes patterns.`);
    } else if (!known.includes(name) && !moreMayCome && !ARRIVES_LATER.test(name))
      throw new UsageError(`--tools: there is no tool "${name}". The tools are ${known.join(", ")}.`);
  }
}

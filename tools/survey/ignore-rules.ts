import { readFileSync, statSync } from "node:fs";
import ignore from "ignore";

/** What tools fill and can fill again. It is left out even where no rule says so. */
export const TOOL_FOLDERS = ["node_modules", ".venv", "venv", "__pycache__", ".hg", ".svn", ".jj"];

/** The patterns of one file. They apply below `folder`, an absolute path that ends in a slash. */
interface Level {
  folder: string;
  text: string;
  /** Compiled when first needed. */
  patterns?: { test(path: string): { ignored: boolean; unignored: boolean } };
}

/** The ignore files that apply in a folder, the nearest first. */
export type Rules = readonly Level[];

export function withRulesOf(file: string, folder: string, outer: Rules): Rules {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return outer;
    return [{ folder, text: readFileSync(file, "utf8") }, ...outer];
  } catch {
    // Git too goes on without a file that it cannot read.
    return outer;
  }
}

export const areSameRules = (a: Rules, b: Rules): boolean =>
  a.length === b.length && a.every(({ folder, text }, at) => folder === b[at]?.folder && text === b[at].text);

/** Undefined if no pattern matches. A folder's path ends in a slash. */
function verdictOf(rules: Rules, path: string): boolean | undefined {
  for (const level of rules) {
    level.patterns ??= ignore({ ignorecase: false, allowRelativePaths: true }).add(level.text);
    const { ignored, unignored } = level.patterns.test(path.slice(level.folder.length));
    if (ignored || unignored) return ignored;
  }
  return undefined;
}

export const ignoresFile = (rules: Rules, path: string): boolean => verdictOf(rules, path) ?? false;

export const ignoresFolder = (rules: Rules, parent: string, name: string): boolean =>
  verdictOf(rules, `${parent}${name}/`) ?? TOOL_FOLDERS.includes(name);

/** The rules that a folder inherits. One that a nearer file overrules would go on ignoring all that is in it. */
export function inherited(rules: Rules, folder: string): Rules {
  return verdictOf(rules, folder) === false ? rules.filter((level) => !verdictOf([level], folder)) : rules;
}

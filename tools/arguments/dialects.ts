// Models carry the parameters of other agents' tools over to ours. Those with one clear meaning are honoured.
import { isRecord } from "../../events/common/json.ts";
import { parseLenientJson } from "../../events/common/json-limits.ts";
import { asContent } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import { quote } from "../bash/quote.ts";
import type { Tool } from "../tool.ts";

type Arguments = Record<string, unknown>;

interface Dialect {
  /** For each parameter, its other names. Case, `_` and `-` never matter. */
  names: Record<string, string[]>;
  convert?(args: Arguments): Arguments;
  /** An unknown parameter may have been meant to hold the call back, as `dry_run` or `append`, so it does not run. */
  isWary?: boolean;
}

const FILE = ["filePath", "file", "filename", "absolutePath", "targetFile", "notebookPath"];
const FOLDER = ["directory", "dir", "dirPath", "folder", "targetDirectory"];
const LIMIT = ["headLimit", "maxResults"];
const EDIT = { oldText: ["oldString", "oldStr"], newText: ["newString", "newStr"], replaceAll: [] };
/** These say something to a person, and ask nothing of the tool. */
const REMARK = /^(description|explanation|justification|reason|why|comment|instruction|summary|title)$/;

const plainName = (name: string): string => name.replace(/[_-]/g, "").toLowerCase();
const isTrue = (value: unknown): boolean => value === true || value === "true";

function renamed(raw: Arguments, names: Dialect["names"]): Arguments {
  const args = { ...raw };
  for (const [given, value] of Object.entries(raw)) {
    const isMeant = (other: string): boolean => plainName(other) === plainName(given);
    const name = Object.keys(names).find((one) => isMeant(one) || names[one]?.some(isMeant));
    if (!name || name === given || (value !== null && (args[name] ?? value) !== value)) continue;
    if (value !== null) args[name] = value;
    delete args[given];
  }
  return args;
}

function readArguments({ endLine, viewRange, ...args }: Arguments): Arguments {
  const [first = 1, last] = Array.isArray(viewRange) ? viewRange : [args.offset ?? undefined, endLine];
  if (Array.isArray(viewRange)) args.offset = first;
  else if (viewRange) args.viewRange = viewRange;
  if (!last || Number(last) === -1) return args;
  if (!(Number(last) >= Number(first))) throw new Error(`the last line, ${last}, does not follow the first, ${first}`);
  return { ...args, limit: Math.min(Number(args.limit ?? Infinity), Number(last) - (Number(first) || 1) + 1) };
}

function bashArguments({ timeoutMs, cwd, ...args }: Arguments): Arguments {
  if (cwd && typeof cwd !== "string") throw new Error("cwd must be a path");
  if (Array.isArray(args.command) && args.command.length > 1) {
    const words = args.command.map(String);
    const isScript = words.length === 3 && /(^|\/)(ba)?sh$/.test(words[0] ?? "") && /^-l?c$/.test(words[1] ?? "");
    args.command = isScript ? words[2] : words.map(quote).join(" ");
  } else if (Array.isArray(args.command)) args.command = args.command[0];
  return { ...args, ...(cwd ? { cwd } : {}), ...(timeoutMs ? { timeout: Number(timeoutMs) / 1000 } : {}) };
}

/** Also takes one replacement that was given beside `path` into the list. */
function editArguments({ oldText, newText, replaceAll, ...args }: Arguments): Arguments {
  let listed = args.edits ?? [];
  try {
    if (typeof listed === "string") listed = parseLenientJson(listed);
  } catch {
    return args;
  }
  const edits = [listed, oldText || newText ? { oldText, newText } : []].flat().map((one) => {
    if (!isRecord(one)) return one;
    const { replaceAll: all = replaceAll, ...edit } = renamed(one, EDIT);
    return isTrue(all) ? { ...edit, replaceAll: true } : edit;
  });
  return edits.length > 0 ? { ...args, edits } : args;
}

const DIALECTS: Record<string, Dialect> = {
  read: {
    names: {
      path: FILE,
      offset: ["startLine", "lineStart", "fromLine"],
      limit: ["maxLines", "numLines"],
      endLine: ["lineEnd", "toLine"],
      viewRange: [],
    },
    convert: readArguments,
  },
  bash: {
    names: {
      command: ["cmd"],
      cwd: ["workdir", "workingDirectory", "workingDir", ...FOLDER],
      background: ["runInBackground", "isBackground"],
      timeout: ["timeoutSeconds"],
      timeoutMs: [],
      terminal: ["tty"],
    },
    convert: bashArguments,
    isWary: true,
  },
  edit: { names: { path: FILE, ...EDIT }, convert: editArguments },
  write: { names: { path: FILE, content: ["contents", "fileText", "text"] }, isWary: true },
  apply_patch: { names: { input: ["patch", "patchText"] }, isWary: true },
  grep: {
    names: {
      pattern: ["query", "regex"],
      path: [...FILE, ...FOLDER],
      glob: ["include", "includePattern", "filePattern"],
      ignoreCase: ["-i", "caseInsensitive"],
      literal: ["fixedStrings"],
      context: ["-C", "contextLines"],
      limit: LIMIT,
    },
  },
  find: { names: { pattern: ["glob", "globPattern"], path: FOLDER, limit: LIMIT } },
  ls: { names: { path: FOLDER, limit: LIMIT } },
};

/** The fields that neither the schema nor the dialect knows, and that ask for something. */
function unknownIn(args: Arguments, known: string[]): string[] {
  const own = Object.keys(args).filter(
    (name) => !known.includes(name) && !REMARK.test(name) && (args[name] ?? false) !== false,
  );
  const edits = known.includes("edits") && Array.isArray(args.edits) ? args.edits.filter(isRecord) : [];
  return [...new Set([...own, ...edits.flatMap((edit) => unknownIn(edit, Object.keys(EDIT)))])];
}

/**
 * A built-in tool that takes other agents' names, and names the parameters that it cannot use. One that `mayBeWrapped`
 * refuses none, since an extension may have added them.
 */
export function withDialects(tool: Tool, { mayBeWrapped }: { mayBeWrapped?: boolean } = {}): Tool {
  const { names, convert, isWary } = DIALECTS[tool.name] ?? { names: {} };
  const declared = Object.keys(tool.parameters.properties);
  const known = tool.name === "bash" ? [...declared, "cwd"] : declared;
  const spellings = { ...Object.fromEntries(declared.map((name) => [name, []])), ...names };
  const remarkOn = (unknown: string[]): string =>
    `${tool.name} has no parameter ${unknown.join(" or ")}. It takes ${declared.join(", ")}.`;
  return {
    ...tool,
    prepareArguments(raw: Arguments): Arguments {
      const named = Object.keys(raw).every((name) => declared.includes(name)) ? raw : renamed(raw, spellings);
      const args = convert?.(named) ?? named;
      const unknown = isWary && !mayBeWrapped ? unknownIn(args, known) : [];
      if (unknown.length > 0) throw new Error(`${remarkOn(unknown)} Nothing was done.`);
      return args;
    },
    async execute(args: Arguments, context): Promise<ToolResult> {
      const unknown = unknownIn(args, known);
      const result = await tool.execute(args, context);
      if (unknown.length === 0) return result;
      return { ...result, content: [...result.content, ...asContent(`[Ignored: ${remarkOn(unknown)}]`)] };
    },
  };
}

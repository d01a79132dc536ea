import type { CustomMessage, Message, ToolCall } from "../../../events/messages.ts";
import { statOf } from "../../../tools/files/local.ts";
import { absolutePath, ancestorsOf, isInside, realPath } from "../../../tools/files/paths.ts";
import { type ContextFile, contextPathIn, type LinkGuard, readContextFiles } from "./context-files.ts";
import { instructionBlocks } from "./system-prompt.ts";

type Touch = Pick<ToolCall, "name" | "arguments">;

export interface NestedContextSource extends LinkGuard {
  cwd: string;
  /** The files that are in the system prompt. */
  contextFiles: readonly ContextFile[];
}

const NESTED_CONTEXT = "folder-instructions";

/** How much of a command is searched for paths. Past this it is a script or a here-document. */
const MAX_COMMAND_CHARS = 2000;

/** What a dependency tells its own contributors is no instruction for this project. */
const FOREIGN = /[\\/](node_modules|site-packages|\.git)([\\/]|$)/;

/**
 * The instructions of the subfolders that the latest turn touched, unless the model has them already.
 * The context is the only memory of that, so it is right after a resume, a compaction or a move in the tree.
 */
export function nestedContextMessage(
  source: NestedContextSource,
  context: readonly Message[],
): CustomMessage | undefined {
  const paths = nestedContextPaths(source.cwd, latestCalls(context));
  if (paths.length === 0) return undefined;
  const had = [...source.contextFiles.map(({ path }) => path), ...context.flatMap(deliveredBy)];
  const files = readContextFiles(paths, { ...source, seen: new Set(had.map(realPath)) });
  if (files.length === 0) return undefined;
  return {
    role: "custom",
    customType: NESTED_CONTEXT,
    content: `These standing instructions hold for the files in their own folders and below.\n\n${instructionBlocks(files)}`,
    display: false,
    details: { paths: files.map(({ path }) => path) },
    timestamp: Date.now(),
  };
}

/** The instruction files of the folders between `cwd` and what these calls touch, outermost first. */
export function nestedContextPaths(cwd: string, calls: readonly Touch[]): string[] {
  const folders = calls
    .flatMap(pathsIn)
    .map((path) => absolutePath(cwd, path))
    .filter((path) => isInside(cwd, path) && statOf(path))
    .flatMap((path) => ancestorsOf(path).slice(0, -ancestorsOf(cwd).length).reverse())
    .filter((folder) => !FOREIGN.test(folder.slice(cwd.length)));
  return [...new Set(folders)].flatMap((folder) => contextPathIn(folder) ?? []);
}

/** Calls that failed are left out: one that a rule refused must not bring in a file from that folder. */
function latestCalls(context: readonly Message[]): ToolCall[] {
  const turn = context.slice(context.findLastIndex(({ role }) => role === "assistant"));
  const succeeded = new Set(
    turn.flatMap((each) => (each.role === "toolResult" && !each.isError ? each.toolCallId : [])),
  );
  const blocks = turn[0]?.role === "assistant" ? turn[0].content : [];
  return blocks.flatMap((block) => (block.type === "toolCall" && succeeded.has(block.id) ? block : []));
}

function deliveredBy(message: Message): string[] {
  const isOurs = message.role === "custom" && message.customType === NESTED_CONTEXT;
  return (isOurs && (message.details as { paths?: string[] } | undefined)?.paths) || [];
}

function pathsIn({ name, arguments: { path, command } }: Touch): string[] {
  // A file at the root is in no subfolder, and most calls name one.
  if (["read", "edit", "write"].includes(name) && !/[\\/]/.test(String(path))) return [];
  if (name !== "bash") return typeof path === "string" ? [path] : [];
  if (typeof command !== "string") return [];
  const words = command
    .slice(0, MAX_COMMAND_CHARS)
    .matchAll(/"([^"]+)"|'([^']+)'|(?<=\bcd\s+)[^\s;&|<>()"']+|[^\s;&|<>()"'=]*\/[^\s;&|<>()"']*/g);
  return Array.from(words, ([word, double, single]) => double ?? single ?? word);
}

import { dirname } from "node:path";
import type { CustomMessage, Message } from "../../../events/messages.ts";
import type { Branch } from "../../../projections/branch.ts";
import { messagesOf } from "../../../projections/conversation.ts";
import { statOf } from "../../../tools/files/local.ts";
import { absolutePath, ancestorsOf, isInside, realPath } from "../../../tools/files/paths.ts";
import { type ContextFile, contextPathIn, type LinkGuard, readContextFiles } from "./context-files.ts";
import { instructionBlocks } from "./system-prompt.ts";

export interface NestedContextSource extends LinkGuard {
  /** The files that are in the system prompt. */
  contextFiles: readonly ContextFile[];
}

const NESTED_CONTEXT = "folder-instructions";

/** How much of a command is searched for paths. Past this it is a script or a here-document. */
const MAX_COMMAND_CHARS = 2000;

/** A command that changes more files than this is a generator or a checkout, and works in none of their folders. */
const MAX_CHANGES = 50;

/** What a dependency tells its own contributors is no instruction for this project. */
const FOREIGN = /[\\/](node_modules|site-packages|\.git)([\\/]|$)/;

/**
 * The instructions of the subfolders that the latest turn touched, unless the model has them already.
 * The context is the only memory of that, so it is right after a resume, a compaction or a move in the tree.
 */
export function nestedContextMessage(source: NestedContextSource, branch: Branch): CustomMessage | undefined {
  const paths = nestedContextPaths(source.cwd, touchedPaths(branch));
  if (paths.length === 0) return undefined;
  const had = [...source.contextFiles.map(({ path }) => path), ...messagesOf(branch).flatMap(deliveredBy)];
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

/** The instruction files of the folders between `cwd` and these paths, outermost first. */
function nestedContextPaths(cwd: string, touched: string[]): string[] {
  const folders = new Set(touched.flatMap((path) => foldersDownTo(absolutePath(cwd, path), cwd)));
  return [...folders].flatMap((folder) => (!FOREIGN.test(folder.slice(cwd.length)) && contextPathIn(folder)) || []);
}

function foldersDownTo(path: string, cwd: string): string[] {
  const stats = statOf(path);
  const folder = stats?.isFile() ? dirname(path) : path;
  if (!stats || folder === cwd || !isInside(cwd, folder)) return [];
  return ancestorsOf(folder).slice(0, -ancestorsOf(cwd).length).reverse();
}

/** By what the latest calls really did: one that a rule refused must not bring in a file from that folder. */
function touchedPaths(branch: Branch): string[] {
  const paths: string[] = [];
  for (let link = branch.last; link; link = link.previous) {
    if (link.entry.type !== "message") continue;
    const { message, did: { reads = [], commands = [] } = {}, changes = [] } = link.entry;
    if (message.role === "assistant") break;
    const changed = changes.map(({ path }) => path);
    paths.unshift(...reads, ...(changed.length > MAX_CHANGES ? [] : changed), ...commands.flatMap(pathsIn));
  }
  return paths;
}

function deliveredBy(message: Message): string[] {
  const isOurs = message.role === "custom" && message.customType === NESTED_CONTEXT;
  return (isOurs && (message.details as { paths?: string[] } | undefined)?.paths) || [];
}

function pathsIn(command: string): string[] {
  const words = command
    .slice(0, MAX_COMMAND_CHARS)
    .matchAll(/"([^"]+)"|'([^']+)'|(?<=\bcd\s+)[^\s;&|<>()"']+|[^\s;&|<>()"'=]*\/[^\s;&|<>()"']*/g);
  return Array.from(words, ([word, double, single]) => double ?? single ?? word);
}

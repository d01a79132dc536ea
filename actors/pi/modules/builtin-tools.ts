import { errorResult, textOf } from "../../../events/content.ts";
import type { ToolResult } from "../../../events/messages.ts";
import { withDialects } from "../../../tools/arguments/dialects.ts";
import { createLocalBashOperations } from "../../../tools/bash/local.ts";
import { type BashOperations, type BashToolOptions, createBashTool as bashTool } from "../../../tools/bash/tool.ts";
import { createEditTool as editTool } from "../../../tools/edit/tool.ts";
import { createFindTool as findTool } from "../../../tools/find/tool.ts";
import { createGrepTool as grepTool } from "../../../tools/grep/tool.ts";
import { createLsTool as lsTool } from "../../../tools/ls/tool.ts";
import { createReadTool as readTool } from "../../../tools/read/tool.ts";
import type { Tool, ToolContext } from "../../../tools/tool.ts";
import { createWriteTool as writeTool } from "../../../tools/write/tool.ts";
import type { ToolDefinition } from "../extensions/extension.ts";
import { runningCalls } from "../extensions/tools.ts";

interface Spawn {
  command: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

type Maker = (cwd: string, options?: { operations?: unknown }) => ToolDefinition;

/** A built-in tool in the form of Pi's, where a failure is thrown. */
function asPiTool(create: (cwd: string, options: never) => Tool): Maker {
  return (cwd, options = {}): ToolDefinition => {
    const tool = withDialects(create(cwd, options as never), { mayBeWrapped: true });
    return {
      ...tool,
      label: tool.name,
      async execute(toolCallId, args, signal = new AbortController().signal, onUpdate): Promise<ToolResult> {
        const call = runningCalls.get(signal);
        const context: ToolContext = {
          ...{ toolCallId, cwd, signal, model: call?.model, seenVersion: call?.seenVersion, secrets: call?.secrets },
          progress: (partial) => onUpdate?.(partial),
          history: () => call?.history() ?? [],
          // Undo puts files back on this machine, and other operations may have written elsewhere.
          beforeChange: async (change) => (options.operations ? undefined : call?.beforeChange(change)),
          callTool: async (name) => errorResult(`${tool.name} cannot call ${name}.`),
        };
        const result = await tool.execute(tool.prepareArguments?.(args as never) ?? args, context);
        if (result.isError) throw new Error(textOf(result.content));
        return result;
      },
    };
  };
}

function hookedBash(
  cwd: string,
  { spawnHook, ...options }: BashToolOptions & { spawnHook?(spawn: Spawn): Spawn },
): Tool {
  if (!spawnHook) return bashTool(cwd, options);
  const inner = options.operations ?? createLocalBashOperations(options);
  const exec: BashOperations["exec"] = (command, folder, given) => {
    const spawn = spawnHook({ command, cwd: folder, env: { ...process.env, ...given.env } });
    return inner.exec(spawn.command, spawn.cwd, { ...given, env: spawn.env });
  };
  return bashTool(cwd, { ...options, operations: { exec } });
}

export const createBashTool: Maker = asPiTool(hookedBash);
export const createEditTool: Maker = asPiTool(editTool);
export const createFindTool: Maker = asPiTool(findTool);
export const createGrepTool: Maker = asPiTool(grepTool);
export const createLsTool: Maker = asPiTool(lsTool);
export const createReadTool: Maker = asPiTool(readTool);
export const createWriteTool: Maker = asPiTool(writeTool);

export function createCodingTools(cwd: string): ToolDefinition[] {
  return [createReadTool, createBashTool, createEditTool, createWriteTool].map((create) => create(cwd));
}

export function createReadOnlyTools(cwd: string): ToolDefinition[] {
  return [createReadTool, createGrepTool, createFindTool, createLsTool].map((create) => create(cwd));
}

export {
  createBashTool as createBashToolDefinition,
  createEditTool as createEditToolDefinition,
  createFindTool as createFindToolDefinition,
  createGrepTool as createGrepToolDefinition,
  createLocalBashOperations,
  createLsTool as createLsToolDefinition,
  createReadTool as createReadToolDefinition,
  createWriteTool as createWriteToolDefinition,
};

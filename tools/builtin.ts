import type { Jobs } from "./bash/jobs.ts";
import { type BashOperations, type BashToolOptions, createBashTool } from "./bash/tool.ts";
import { createEditTool, type EditOperations } from "./edit/tool.ts";
import type { PathFilter } from "./files/paths.ts";
import type { SeenFiles } from "./files/seen.ts";
import { createFindTool, type FindOperations } from "./find/tool.ts";
import { createGrepTool, type GrepOperations } from "./grep/tool.ts";
import { createLsTool, type LsOperations } from "./ls/tool.ts";
import { createReadTool, type ReadOperations } from "./read/tool.ts";
import type { Tool } from "./tool.ts";
import { createWriteTool, type WriteOperations } from "./write/tool.ts";

export interface BuiltinOperations {
  read?: ReadOperations;
  bash?: BashOperations;
  edit?: EditOperations;
  write?: WriteOperations;
  grep?: GrepOperations;
  find?: FindOperations;
  ls?: LsOperations;
}

export interface BuiltinToolOptions {
  cwd: string;
  /** Laid over the process's environment for each command. A function is asked anew each time. */
  env?: BashToolOptions["env"];
  shellPath?: string;
  shellCommandPrefix?: string;
  bashTimeoutSeconds?: number;
  autoResizeImages?: boolean;
  operations?: BuiltinOperations;
  /** Lets `bash` start background jobs. */
  jobs?: Jobs;
  /** Asked at the start of each `grep` and `find` for the files to leave out. */
  hiddenPaths?: PathFilter;
}

export function createBuiltinTools(options: BuiltinToolOptions): Tool[] {
  const { cwd, env, shellPath, autoResizeImages, jobs, hiddenPaths, operations = {} } = options;
  const seen: SeenFiles = new Map();
  return [
    createReadTool(cwd, { operations: operations.read, autoResizeImages, seen }),
    createBashTool(cwd, {
      operations: operations.bash,
      commandPrefix: options.shellCommandPrefix,
      timeoutSeconds: options.bashTimeoutSeconds,
      env,
      shellPath,
      jobs,
    }),
    createEditTool(cwd, { operations: operations.edit, seen }),
    createWriteTool(cwd, { operations: operations.write, seen }),
    createGrepTool(cwd, { operations: operations.grep, hiddenPaths }),
    createFindTool(cwd, { operations: operations.find, hiddenPaths }),
    createLsTool(cwd, { operations: operations.ls }),
  ];
}

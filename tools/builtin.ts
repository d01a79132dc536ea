import { withDialects } from "./arguments/dialects.ts";
import type { Jobs } from "./bash/jobs.ts";
import { type BashOperations, type BashToolOptions, createBashTool } from "./bash/tool.ts";
import { createEditTool, type EditOperations } from "./edit/tool.ts";
import type { Feedback } from "./feedback/feedback.ts";
import type { PathFilter } from "./files/paths.ts";
import type { SeenFiles } from "./files/seen.ts";
import { createFindTool, type FindOperations } from "./find/tool.ts";
import { createGrepTool, type GrepOperations } from "./grep/tool.ts";
import { createLsTool, type LsOperations } from "./ls/tool.ts";
import type { Caps } from "./output/caps.ts";
import { createPatchTool } from "./patch/tool.ts";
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
  /** Lets the tools that change files report the errors that they introduce. */
  feedback?: Feedback;
  caps?: Partial<Caps>;
  /** Asked for the files that a search leaves out, and that are never suggested. */
  hiddenPaths?: PathFilter;
}

export function createBuiltinTools(options: BuiltinToolOptions): Tool[] {
  const { cwd, env, shellPath, autoResizeImages, jobs, hiddenPaths, caps, operations = {} } = options;
  const seen: SeenFiles = new Map();
  return [
    createReadTool(cwd, { operations: operations.read, autoResizeImages, seen, hiddenPaths, caps }),
    createBashTool(cwd, {
      operations: operations.bash,
      commandPrefix: options.shellCommandPrefix,
      timeoutSeconds: options.bashTimeoutSeconds,
      env,
      shellPath,
      jobs,
      caps,
    }),
    createEditTool(cwd, { operations: operations.edit, seen, hiddenPaths }),
    createWriteTool(cwd, { operations: operations.write, seen }),
    createGrepTool(cwd, { operations: operations.grep, hiddenPaths, caps }),
    createFindTool(cwd, { operations: operations.find, hiddenPaths, caps }),
    createLsTool(cwd, { operations: operations.ls, hiddenPaths, caps }),
    // It works on this machine's files only.
    ...(operations.edit || operations.write ? [] : [createPatchTool(cwd, { seen })]),
  ].map((tool) => withDialects(options.feedback?.wrap(tool) ?? tool));
}

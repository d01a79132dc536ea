import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import type { PathFilter } from "../files/paths.ts";
import type { Caps } from "../output/caps.ts";
import { readsPath } from "../path-subjects.ts";
import type { Tool } from "../tool.ts";

export interface FindOperations {
  exists(absolutePath: string): Promise<boolean> | boolean;
  /** The paths that match, absolute or relative to `directory`. */
  glob(pattern: string, directory: string, options: GlobOptions): Promise<string[]> | string[];
}

export interface GlobOptions {
  ignore: string[];
  limit: number;
  signal?: AbortSignal;
  /** Tells which absolute paths will be left out, so that they need not count towards the limit. */
  isHidden?(path: string): boolean;
}

export interface FindToolOptions {
  operations?: FindOperations;
  hiddenPaths?: PathFilter;
  caps?: Partial<Caps>;
}

const parameters = Type.Object({
  pattern: Type.String({ minLength: 1, description: "A glob, such as *.ts or src/**/*.test.ts" }),
  path: Type.Optional(Type.String({ description: "The directory to search (default: the working directory)" })),
  limit: Type.Optional(Type.Integer({ minimum: 1, description: "The most paths to return (default: 1000)" })),
});
export type FindInput = Static<typeof parameters>;

export function createFindTool(cwd: string, options: FindToolOptions = {}): Tool<typeof parameters> {
  return {
    name: "find",
    description: "Find files and directories by a glob, at any depth. Skips what .gitignore names.",
    parameters,
    access: "read",
    subjects: readsPath,
    promptSnippet: "Find files by name",
    execute: async (args, context) => (await import("./find.ts")).find(cwd, args, context, options),
  };
}

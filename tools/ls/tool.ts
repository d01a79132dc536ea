import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import type { PathFilter } from "../files/paths.ts";
import type { Caps } from "../output/caps.ts";
import { readsPath } from "../path-subjects.ts";
import type { Tool } from "../tool.ts";

export interface LsOperations {
  /** Throws `ENOENT` if nothing is there. */
  stat(absolutePath: string): Promise<{ isDirectory(): boolean }> | { isDirectory(): boolean };
  readdir(absolutePath: string): Promise<string[]> | string[];
}

export interface LsToolOptions {
  operations?: LsOperations;
  hiddenPaths?: PathFilter;
  caps?: Partial<Caps>;
}

const parameters = Type.Object({
  path: Type.Optional(Type.String({ description: "The directory (default: the working directory)" })),
  limit: Type.Optional(Type.Integer({ minimum: 1, description: "The most entries to return (default: 500)" })),
});
export type LsInput = Static<typeof parameters>;

export function createLsTool(cwd: string, options: LsToolOptions = {}): Tool<typeof parameters> {
  return {
    name: "ls",
    description: "List a directory in alphabetical order, dotfiles included. The names of directories end in a slash.",
    parameters,
    access: "read",
    subjects: readsPath,
    promptSnippet: "List a directory",
    execute: async (args, context) => (await import("./ls.ts")).ls(cwd, args, context, options),
  };
}

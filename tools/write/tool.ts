import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import type { SeenFiles } from "../files/seen.ts";
import { writesPath } from "../path-subjects.ts";
import type { Tool } from "../tool.ts";

export interface WriteOperations {
  writeFile(absolutePath: string, content: Buffer): Promise<void>;
  /** Makes the parents too. */
  mkdir(directory: string): Promise<void>;
  /** Throws `ENOENT` for a new file. Without it there is no undo, and no guard against overwriting a change. */
  readFile?(absolutePath: string): Promise<Buffer>;
}

export interface WriteToolOptions {
  operations?: WriteOperations;
  seen?: SeenFiles;
}

const parameters = Type.Object({
  path: Type.String({ minLength: 1, description: "The file, absolute or relative to the working directory" }),
  content: Type.String({ description: "The file's whole text" }),
});
export type WriteInput = Static<typeof parameters>;

export function createWriteTool(cwd: string, options: WriteToolOptions = {}): Tool<typeof parameters> {
  return {
    name: "write",
    description: "Create a file, with any missing directories, or replace all of one that you have read.",
    parameters,
    access: "write",
    subjects: writesPath,
    promptSnippet: "Create a file or replace it whole",
    promptGuidelines: ["Keep write for new files and full rewrites; change part of a file with edit."],
    execute: async (args, context) => (await import("./write.ts")).write(cwd, args, context, options),
  };
}

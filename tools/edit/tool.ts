import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import type { PathFilter } from "../files/paths.ts";
import type { SeenFile, SeenFiles } from "../files/seen.ts";
import { writesPath } from "../path-subjects.ts";
import type { Tool } from "../tool.ts";

export interface EditOperations {
  readFile(absolutePath: string): Promise<Buffer>;
  writeFile(absolutePath: string, content: Buffer): Promise<void>;
  /** Throws if the file cannot be changed, with the code `ENOENT` if it does not exist. */
  access(absolutePath: string): Promise<void>;
}

export interface EditToolOptions {
  operations?: EditOperations;
  seen?: SeenFiles;
  hiddenPaths?: PathFilter;
}

export interface EditToolDetails {
  /** For screens: each line is `+`, `-` or a space, then its number and its text. A line of `...` marks a gap. */
  diff: string;
  /** A unified diff. */
  patch: string;
  firstChangedLine?: number;
  seen?: SeenFile;
}

const parameters = Type.Object({
  path: Type.String({ minLength: 1, description: "The file, absolute or relative to the working directory" }),
  edits: Type.Array(
    Type.Object({
      oldText: Type.String({ minLength: 1, description: "Text that occurs exactly once in the file" }),
      newText: Type.String({ description: "What to put in its place" }),
    }),
    { minItems: 1 },
  ),
});
export type EditInput = Static<typeof parameters>;

export function createEditTool(cwd: string, options: EditToolOptions = {}): Tool<typeof parameters> {
  return {
    name: "edit",
    description:
      "Replace pieces of text in one file. Every oldText is looked up in the file as it was before the call, " +
      "must occur there once, and must not overlap another. Either all the edits are made, or none.",
    parameters,
    access: "write",
    subjects: writesPath,
    resolvesMask: true,
    promptSnippet: "Replace exact pieces of text in a file",
    promptGuidelines: [
      "Put all changes to one file in one edit call, each oldText copied exactly and just long enough to be unique.",
    ],
    execute: async (args, context) => (await import("./edit.ts")).edit(cwd, args, context, options),
  };
}

import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import type { PathFilter } from "../files/paths.ts";
import type { Caps } from "../output/caps.ts";
import { readsPath } from "../path-subjects.ts";
import type { Tool } from "../tool.ts";

export interface GrepOperations {
  /** Throws `ENOENT` if nothing is there. */
  isDirectory(absolutePath: string): Promise<boolean> | boolean;
  /** Hands over each line found, file by file, until `onLine` returns false. It resolves to notes for the model. */
  search?(query: GrepQuery, onLine: (line: GrepLine) => boolean): Promise<string[]>;
}

/** `target` is `.`, or the name of one file in `directory`. */
export type GrepQuery = Omit<GrepInput, "path"> & { directory: string; target: string; signal: AbortSignal };

export interface GrepLine {
  /** Relative to the query's directory. */
  file: string;
  number: number;
  text: string;
  /** False for a line of context. */
  isMatch: boolean;
}

export interface GrepToolOptions {
  operations?: GrepOperations;
  hiddenPaths?: PathFilter;
  caps?: Partial<Caps>;
}

const parameters = Type.Object({
  pattern: Type.String({ description: "A regular expression, in ripgrep's syntax" }),
  path: Type.Optional(Type.String({ description: "The directory or file (default: the working directory)" })),
  glob: Type.Optional(Type.String({ description: "Search only files that match, such as *.ts or src/**/*.css" })),
  ignoreCase: Type.Optional(Type.Boolean()),
  literal: Type.Optional(Type.Boolean({ description: "Take the pattern as plain text" })),
  context: Type.Optional(Type.Integer({ minimum: 0, description: "Lines to show on each side of a match" })),
  limit: Type.Optional(Type.Integer({ minimum: 1, description: "The most matches to return (default: 100)" })),
});
export type GrepInput = Static<typeof parameters>;

export function createGrepTool(cwd: string, options: GrepToolOptions = {}): Tool<typeof parameters> {
  return {
    name: "grep",
    description:
      "Search the text of files, and get each matching line as path:number: text. " +
      "Skips binaries and what .gitignore names. Long lines are cut at 500 characters.",
    parameters,
    access: "read",
    subjects: readsPath,
    promptSnippet: "Search the text of files",
    execute: async (args, context) => (await import("./grep.ts")).grep(cwd, args, context, options),
  };
}

import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { isLogAddress } from "../../events/log-address.ts";
import type { PathFilter } from "../files/paths.ts";
import type { SeenFile, SeenFiles } from "../files/seen.ts";
import type { Caps } from "../output/caps.ts";
import { readsPath } from "../path-subjects.ts";
import type { Tool } from "../tool.ts";
import type { Truncation } from "../truncate.ts";

export interface ReadOperations {
  readFile(absolutePath: string): Promise<Buffer>;
  /** Throws if the file cannot be read, with the code `ENOENT` if it does not exist. It may give the file's `Stats`. */
  access(absolutePath: string): Promise<unknown>;
  /** Used in place of `readFile`, so that a large file is never held whole. */
  createReadStream?(absolutePath: string, options: { signal?: AbortSignal }): AsyncIterable<Uint8Array>;
}

export interface ReadToolOptions {
  operations?: ReadOperations;
  autoResizeImages?: boolean;
  seen?: SeenFiles;
  hiddenPaths?: PathFilter;
  caps?: Partial<Caps>;
}

export interface ReadToolDetails {
  seen: SeenFile;
  truncation?: Truncation;
}

const parameters = Type.Object({
  path: Type.String({ minLength: 1, description: "The file, absolute or relative to the working directory" }),
  offset: Type.Optional(Type.Integer({ minimum: 0, description: "The first line to return, counting from 1" })),
  limit: Type.Optional(Type.Integer({ minimum: 1, description: "The most lines to return" })),
});
export type ReadInput = Static<typeof parameters>;

export function createReadTool(cwd: string, options: ReadToolOptions = {}): Tool<typeof parameters> {
  return {
    name: "read",
    description:
      "Read a text file, a notebook as its cells, or an image (PNG, JPEG, GIF, WebP, BMP). " +
      "Long text stops early, and the result then gives the offset to go on from.",
    parameters,
    access: "read",
    recalls: true,
    subjects: (args) => (isLogAddress(args.path) ? { effect: "looks" } : readsPath(args)),
    promptSnippet: "Read a text file or an image",
    promptGuidelines: ["Look at files with read rather than cat, head or sed."],
    execute: async (args, context) =>
      isLogAddress(args.path)
        ? (await import("./recalled.ts")).readRecalled(args, context, options)
        : (await import("./read.ts")).read(cwd, args, context, options),
  };
}

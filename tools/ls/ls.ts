import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { ToolResult } from "../../events/messages.ts";
import { alphabetically, listing } from "../files/listing.ts";
import { attempt } from "../files/paths.ts";
import { locateOrSuggest } from "../files/suggest.ts";
import { capsFor } from "../output/caps.ts";
import type { ToolContext } from "../tool.ts";
import type { LsInput, LsOperations, LsToolOptions } from "./tool.ts";

const localLs: LsOperations = { stat: (path) => statSync(path), readdir: (path) => readdir(path) };

export function ls(
  cwd: string,
  { path = ".", limit = 500 }: LsInput,
  { model }: ToolContext,
  options: LsToolOptions,
): Promise<ToolResult> {
  const { operations = localLs } = options;
  const caps = capsFor(model, options.caps);
  return attempt("list", path, async () => {
    const directory = await locateOrSuggest(cwd, path, (spelling) => operations.stat(spelling), options);
    const names = (await operations.readdir(directory)).toSorted(alphabetically);
    const label = async (name: string): Promise<string> =>
      (await operations.stat(join(directory, name))).isDirectory() ? `${name}/` : name;
    // A broken link is still an entry.
    const lines = await Promise.all(names.slice(0, limit).map((name) => label(name).catch(() => name)));
    if (names.length <= limit) return listing(lines, "(empty directory)", [], {}, caps);
    const note = `The first ${limit} of ${names.length} entries. Raise limit for more.`;
    return listing(lines, "", [note], { entryLimitReached: limit }, caps);
  });
}

import { existsSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import picomatch from "picomatch";
import { plural } from "../../events/common/wording.ts";
import type { ToolResult } from "../../events/messages.ts";
import { alphabetically, listing } from "../files/listing.ts";
import { attempt, displayPath } from "../files/paths.ts";
import { globTest, listFiles } from "../files/ripgrep.ts";
import { locateOrSuggest } from "../files/suggest.ts";
import { capsFor } from "../output/caps.ts";
import type { ToolContext } from "../tool.ts";
import type { FindInput, FindOperations, FindToolOptions, GlobOptions } from "./tool.ts";

async function glob(pattern: string, directory: string, { limit, signal, isHidden }: GlobOptions): Promise<string[]> {
  if (!statSync(directory).isDirectory()) throw new Error("it is not a directory");
  const wantsFiles = !pattern.endsWith("/");
  const matches = globTest(pattern.replace(/\/$/, ""));
  const directories = new Set<string>();
  const found: string[] = [];
  const consider = (path: string, suffix: string): void => {
    if (matches(path) && !isHidden?.(join(directory, path))) found.push(path + suffix);
  };
  const onRecord = (file: string): boolean => {
    if (wantsFiles) consider(file, "");
    // ripgrep lists only files, so directories are known by what is in them.
    for (let end = file.lastIndexOf("/"); end > 0; end = file.lastIndexOf("/", end - 1)) {
      const parent = file.slice(0, end);
      if (directories.has(parent)) break;
      directories.add(parent);
      consider(parent, "/");
    }
    return found.length < limit;
  };
  await listFiles({ directory, signal, onRecord });
  return found;
}

const localFind: FindOperations = { exists: existsSync, glob };

/** An absolute glob carries its own directory. */
function splitAbsolute({ pattern, path = "." }: FindInput): { pattern: string; path: string } {
  if (!isAbsolute(pattern)) return { pattern, path };
  const { base, glob: rest } = picomatch.scan(pattern);
  const slash = base.lastIndexOf("/");
  return rest
    ? { pattern: `./${rest}`, path: base }
    : { pattern: `.${base.slice(slash)}`, path: base.slice(0, slash + 1) };
}

export function find(
  cwd: string,
  args: FindInput,
  { signal, model }: ToolContext,
  options: FindToolOptions,
): Promise<ToolResult> {
  const { operations = localFind, hiddenPaths } = options;
  const caps = capsFor(model, options.caps);
  const { pattern, path } = splitAbsolute(args);
  const { limit = 1000 } = args;
  return attempt("search", path, async () => {
    const directory = await locateOrSuggest(
      cwd,
      path,
      async (spelling) => {
        if (!(await operations.exists(spelling))) throw Object.assign(new Error(spelling), { code: "ENOENT" });
      },
      options,
    );
    const isHidden = (await hiddenPaths?.())?.(directory);
    const query = { ignore: ["**/.git/**"], limit: limit + 1, signal, isHidden };
    const paths = (await operations.glob(pattern, directory, query))
      .filter((found) => !isHidden?.(resolve(directory, found)))
      .map((found) => displayPath(cwd, resolve(directory, found)) + (found.endsWith("/") ? "/" : ""))
      .sort(alphabetically);
    if (paths.length <= limit) return listing(paths, "No files match.", [], {}, caps);
    const note = `Stopped after ${plural(limit, "path")}. Narrow the search or raise limit.`;
    return listing(paths.slice(0, limit), "", [note], { resultLimitReached: limit }, caps);
  });
}

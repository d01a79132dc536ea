import { codeOf } from "../../events/common/errors.ts";
import { absolutePath, locate, type PathFilter } from "./paths.ts";

/** As `locate`, but a miss names the paths that are near it, unless `operations` keep the files somewhere else. */
export async function locateOrSuggest(
  cwd: string,
  path: string,
  probe: (absolute: string) => unknown,
  { operations, hiddenPaths }: { operations?: object; hiddenPaths?: PathFilter },
): Promise<string> {
  try {
    return await locate(cwd, path, probe);
  } catch (error) {
    if (operations || codeOf(error) !== "ENOENT") throw error;
    const { nearPaths } = await import("./near-paths.ts");
    const near = await nearPaths(cwd, absolutePath(cwd, path), hiddenPaths).catch(() => []);
    throw near.length > 0 ? new Error(`it does not exist. These do: ${near.join(", ")}`) : error;
  }
}

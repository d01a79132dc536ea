import { existsSync } from "node:fs";
import { join } from "node:path";
import { ancestorsOf } from "./paths.ts";

/** Set by a git hook that runs reprise, these would turn every git command on the hook's repository. */
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)$/;

/** The top of the git checkout that a folder lies in. */
export function checkoutAround(folder: string): string | undefined {
  return ancestorsOf(folder).find((above) => existsSync(join(above, ".git")));
}

/** The process's environment, for a git command that must go by its folder. */
export function envForGit(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));
}

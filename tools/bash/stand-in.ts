import { basename, delimiter, dirname } from "node:path";

/** In the agent directory. Each folder in it holds a `pi` that starts reprise, for extensions. */
export const STAND_IN_FOLDER = "pi-for-extensions";

const PRELOAD = new RegExp(String.raw` ?--require "(\\.|[^"\\])*${STAND_IN_FOLDER}[^"]*"`, "g");

/** An environment in which Pi is the user's own again. */
export function withoutStandIn(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (![env.PATH, env.NODE_OPTIONS].some((value) => value?.includes(STAND_IN_FOLDER))) return env;
  const folders = env.PATH?.split(delimiter).filter((folder) => basename(dirname(folder)) !== STAND_IN_FOLDER);
  return { ...env, PATH: folders?.join(delimiter), NODE_OPTIONS: env.NODE_OPTIONS?.replace(PRELOAD, "") || undefined };
}

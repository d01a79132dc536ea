import type { Branch } from "./branch.ts";
import { liveContext } from "./live-context.ts";

/** The size of the next request: what the provider last counted, and an estimate of what has come since. */
export function contextTokens(branch: Branch): { tokens: number; counted: number } {
  const { estimated, counted, sinceCount } = liveContext(branch);
  return { tokens: counted ? Math.ceil(counted + sinceCount) : estimated, counted };
}

import type { Branch } from "./branch.ts";
import { type LiveContext, liveContext } from "./live-context.ts";

export function contextTokens(branch: Branch): LiveContext["size"] {
  return liveContext(branch).size;
}

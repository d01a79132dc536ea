import { claudeVersion } from "../anthropic/thinking.ts";
import type { KnownModel } from "./model.ts";

const CLAUDE = { short: 300, long: 3600 };
const GPT = { short: 1800, long: 1800 };

/** Only a cache whose writes are priced has a lifetime that its vendor promises. */
function lifetimesOf({ id, api, cost, compat }: KnownModel): KnownModel["promptCache"] {
  if (cost.cacheWrite <= 0) return undefined;
  if (compat?.supportsExplicitPromptCacheMode) return GPT;
  // On Bedrock, a model that thinks to a budget could be kept warm only by having it think.
  const oldest = api === "anthropic-messages" ? 3 : api === "bedrock-converse-stream" ? 4.6 : Infinity;
  if (claudeVersion(id) < oldest) return undefined;
  return compat?.supportsLongCacheRetention === false ? { short: CLAUDE.short } : CLAUDE;
}

export function withCacheLifetimes(model: KnownModel): KnownModel {
  const promptCache = lifetimesOf(model);
  return promptCache ? { ...model, promptCache } : model;
}

// What the provider's prompt cache holds of a conversation, and what that is worth.
import type { ModelSpec } from "../events/model.ts";
import type { Policy } from "../events/policy.ts";
import type { Branch } from "./branch.ts";
import { liveContext } from "./live-context.ts";

/** A provider that promises no lifetime has dropped a prompt by then. */
const UNKNOWN_LIFETIME_MS = 3_600_000;
/** An hour's lifetime costs this many times the price of input. */
const HOUR_WRITE_FACTOR = 2;
/** How often warming reads a token in its life, by a model of real sessions. Above this price an hour is the cheaper. */
const WARMINGS_PER_TOKEN = 6;

/** For one token. */
export interface Prices {
  read: number;
  write: number;
  output: number;
}

/** A local model has no price, and its time is spent in about these proportions. */
const NOMINAL_PRICES: Prices = { read: 0.1, write: 1, output: 5 };

export function pricesOf({ cost, promptCache }: ModelSpec, { cacheRetention }: Policy): Prices {
  if (!cost.input) return NOMINAL_PRICES;
  const isCached = cacheRetention !== "none" && cost.cacheRead > 0;
  const isForAnHour = cacheRetention === "long" && promptCache?.long && cost.cacheWrite;
  const write = isForAnHour ? HOUR_WRITE_FACTOR * cost.input : (isCached && cost.cacheWrite) || cost.input;
  return { read: (isCached ? cost.cacheRead : cost.input) / 1e6, write: write / 1e6, output: cost.output / 1e6 };
}

export function cheaperRetention({ cost, promptCache }: ModelSpec): "short" | "long" {
  const premium = HOUR_WRITE_FACTOR * cost.input - cost.cacheWrite;
  return promptCache?.long && cost.cacheWrite && premium < WARMINGS_PER_TOKEN * cost.cacheRead ? "long" : "short";
}

function lifetimeMsOf({ promptCache }: ModelSpec, { cacheRetention }: Policy): number | undefined {
  const seconds = cacheRetention === "none" ? undefined : promptCache?.[cacheRetention];
  return seconds && Math.round(seconds * 1000);
}

/** Only a cache with a known lifetime and a price is kept warm. */
export function warmableMsOf(model: ModelSpec, policy: Policy): number | undefined {
  return policy.warming && model.cost.cacheRead > 0 && model.cost.input > 0 ? lifetimeMsOf(model, policy) : undefined;
}

/** Until when the cache holds the conversation, or 0. */
export function cachedUntil(branch: Branch, model: ModelSpec, policy: Policy): number {
  const { lastReply, usedAt } = liveContext(branch);
  const isOwn = lastReply?.model === model.id && lastReply.provider === model.provider;
  return isOwn ? usedAt + (lifetimeMsOf(model, policy) ?? UNKNOWN_LIFETIME_MS) : 0;
}

import type { Policy } from "./policy.ts";

export const DEFAULT_POLICY: Policy = {
  retry: {
    enabled: true,
    maxRetries: 8,
    quickRetries: 3,
    baseDelayMs: 2000,
    maxDelayMs: 60_000,
    maxRetryAfterMs: 60_000,
  },
  compaction: { enabled: true, reserveTokens: 16_384, keepRecentTokens: 20_000 },
  steeringMode: "one-at-a-time",
  followUpMode: "one-at-a-time",
  toolExecution: "parallel",
  maxParallelCalls: 16,
  deadlines: { modelIdleMs: 300_000, hookMs: 60_000, toolMs: 1_800_000, graceMs: 2000 },
  limits: { maxTurns: 0, maxCost: 0, maxTimeMs: 0 },
  loopGuard: { nudgeAfter: 5, stopAfter: 20, remembered: 8 },
  mostWakes: 20,
  outputMargin: 0.15,
  fallbackModels: [],
  hooks: [],
  judgesCalls: false,
  canAsk: false,
  shelving: { keepTurns: 10, leastTokens: 120, leastBatch: 2000, mostTokens: 600_000 },
  warming: { chanceInRun: 0.5, chanceWhenIdle: 0.25 },
  cacheRetention: "short",
  blockImages: false,
};

/** The compaction settings for one window. A small window scales them down, or it would compact at every turn. */
export function compactionBudget(
  { reserveTokens, keepRecentTokens }: Policy["compaction"],
  contextWindow: number,
): { thresholdTokens: number; keepTokens: number } {
  const thresholdTokens = contextWindow - Math.min(reserveTokens, Math.floor(contextWindow * 0.3));
  return { thresholdTokens, keepTokens: Math.min(keepRecentTokens, Math.floor(thresholdTokens * 0.4)) };
}

/** Whether a live context has put so much on the shelf that it is due for a compaction, however small its request. */
export function shelfIsFull({ shelving }: Policy, shelvedTokens: number, contextWindow: number): boolean {
  return shelving !== undefined && shelvedTokens > Math.max(shelving.mostTokens, 2 * contextWindow);
}

import { compactionBudget, shelfIsFull } from "../events/default-policy.ts";
import type { Failure } from "../events/messages.ts";
import type { Policy } from "../events/policy.ts";
import { type ChartEvent, expect, type World } from "./kit.ts";
import { type Repetition, trackRepetition } from "./loop-guard.ts";
import { delayBefore, mayRetry } from "./retry.ts";
import type { Spent, TurnReport } from "./signals.ts";

/** What has been tried against failures since the last good turn. */
export interface Tried {
  retries: number;
  remedies: number;
  compaction: boolean;
  droppingReasoning: boolean;
  /** Shelving or shortening has made the request smaller since the provider refused its size. */
  relief: boolean;
}

// With twenty fields or more, V8 takes fifty times as long to copy it.
export interface TraceContext {
  /** The conversation ends in something that the model has not answered. */
  owesReply: boolean;
  /** What earlier runs for the same prompt have used. `startedAt`, `turns` and `cost` include it. */
  earlier: Spent;
  startedAt: number;
  turns: number;
  cost: number;
  lastReply: TurnReport["reply"];
  repetition: Repetition;
  /** Some turn has made calls. */
  hasWorked: boolean;
  /** The model was nudged to go on, and has made no call since. */
  wasNudged: boolean;
  warnedOfJobs: boolean;
  /** How many answers did not fit the schema, and whether the last reply did. */
  wrongAnswers: number;
  answerFits: boolean;
  /** The failure of the last turn. */
  failure?: Failure;
  tried: Tried;
  /** The request that is being prepared has had its shelving. */
  hasShelved: boolean;
  /** Where the list of fallback models goes on. */
  nextFallback: number;
  /** A summary failed, so no other is tried until the provider itself refuses the size. */
  compactionFailed: boolean;
  /** Set once the trace has decided not to complete. */
  ending?: { outcome: "aborted" | "failed" | "stopped"; reason?: string };
}

export const NOTHING_TRIED: Pick<TraceContext, "failure" | "tried"> = {
  failure: undefined,
  tried: { retries: 0, remedies: 0, compaction: false, droppingReasoning: false, relief: false },
};

export function afterTurn(context: TraceContext, report: TurnReport, { policy }: World): Partial<TraceContext> {
  const { failure, calls, reply } = report;
  const spent = { hasShelved: false, turns: context.turns + 1, cost: context.cost + report.cost };
  if (failure) return { ...spent, failure, owesReply: true };
  const stopReason = calls.find((call) => call.stopReason !== undefined)?.stopReason;
  return {
    ...spent,
    ...NOTHING_TRIED,
    lastReply: calls.length ? "whole" : reply,
    owesReply: calls.some((call) => !call.terminate),
    repetition: trackRepetition(context.repetition, calls, policy),
    hasWorked: context.hasWorked || calls.length > 0,
    wasNudged: context.wasNudged && !calls.length,
    answerFits: false,
    ending: stopReason === undefined ? undefined : { outcome: "stopped", reason: stopReason },
  };
}

export function timeLimitReason({ limits }: Policy): string {
  return `Stopped at the time limit of ${limits.maxTimeMs / 1000} s (--max-time).`;
}

export function isOverBudget(cost: number, { limits }: Policy): boolean {
  return limits.maxCost > 0 && cost >= limits.maxCost;
}

export function spentBy({ earlier, turns, cost, startedAt }: TraceContext, { at }: World): Spent {
  return { runs: earlier.runs + 1, turns, cost, timeMs: at - startedAt };
}

/** Says which limit the trace has reached, if any. */
export function limitReached(context: TraceContext, { policy, at }: World): string | undefined {
  const { earlier, turns, cost, startedAt } = context;
  const { maxTurns, maxCost, maxTimeMs } = policy.limits;
  if (policy.mostWakes && earlier.runs > policy.mostWakes)
    return `Stopped: background jobs have woken the agent ${policy.mostWakes} times in a row.`;
  if (maxTurns && turns >= maxTurns) return `Stopped at the limit of ${maxTurns} turns (--max-turns).`;
  if (isOverBudget(cost, policy))
    return `Stopped at the cost limit of $${maxCost} (--max-cost), with $${cost.toFixed(4)} spent.`;
  if (maxTimeMs && at - startedAt >= maxTimeMs) return timeLimitReason(policy);
  return undefined;
}

/** The limit that would be reached by the time of the next retry, which is then not worth waiting for. */
export function limitBeforeRetry(context: TraceContext, world: World): string | undefined {
  const { failure } = context;
  const { retries } = context.tried;
  if (!mayRetry(failure, retries, world)) return undefined;
  const limit = limitReached(context, { ...world, at: world.at + delayBefore(failure, retries + 1, world) });
  return limit && `${limit} The last turn failed: ${failure?.message}`;
}

type Args = { context: TraceContext; event: ChartEvent };

/** Shelving alone must free this share of the threshold, or it would be due again within a few turns. */
const ROOM_SHARE = 0.2;

function thresholdAt({ contextWindow, world }: ChartEvent & { type: "context.measured" }): number {
  return compactionBudget(world.policy.compaction, contextWindow).thresholdTokens;
}

export function shelvingMakesRoom({ event }: Args): boolean {
  const measured = expect(event, "context.measured");
  const { tokens, bulk } = measured;
  return (
    bulk !== undefined &&
    tokens > thresholdAt(measured) &&
    tokens - bulk.tokens < thresholdAt(measured) * (1 - ROOM_SHARE)
  );
}

/** Shelving breaks the cache, so it waits until that is cold anyway, or the bulk has cost what writing anew will. */
export function shelvingPays({ event }: Args): boolean {
  const { bulk, world } = expect(event, "context.measured");
  if (!bulk || bulk.tokens < (world.policy.shelving?.leastBatch ?? Infinity)) return false;
  return world.at > bulk.cachedUntil || bulk.carriedCost >= bulk.rewriteCost;
}

export function nearsWindow({ context, event }: Args): boolean {
  const measured = expect(event, "context.measured");
  if (!event.world.policy.compaction.enabled || !measured.compactable || context.compactionFailed) return false;
  return (
    measured.tokens > thresholdAt(measured) ||
    shelfIsFull(event.world.policy, measured.shelvedTokens ?? 0, measured.contextWindow)
  );
}

export function mayFallBack({ failure, nextFallback }: TraceContext, { policy }: World): boolean {
  const isWorthIt = failure?.kind === "retry" || failure?.kind === "quota" || failure?.kind === "refusal";
  return isWorthIt && nextFallback < policy.fallbackModels.length;
}

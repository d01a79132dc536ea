import { type AnyStateMachine, assign, setup } from "xstate";
import type { EventOf } from "../events/events.ts";
import {
  announce,
  askHook,
  type ChartEvent,
  expect,
  isHooked,
  onTrouble,
  perform,
  tellParent,
  type WaitTag,
} from "./kit.ts";

export interface CacheInput {
  /** When the request began, from which the provider counts. */
  usedAt: number;
  lifetimeMs: number;
}

/** What Pi's `cache_warming_decision` is told. */
export interface WarmingDecision {
  warmCost: number;
  missCost: number;
  continuationProbability: number;
  action: "warm" | "stop";
}

export interface CacheContext extends CacheInput {
  warmings: number;
  decision?: WarmingDecision;
  isSuperseded: boolean;
}

/** A warming starts when this share of the lifetime is over, which leaves it time to arrive. */
const DUE_SHARE = 0.9;

/** Long waits have a heavy tail: the chance that one ends within the next stretch falls with the stretches so far. */
function decide({ context, event }: { context: CacheContext; event: ChartEvent }): WarmingDecision {
  const { warmCost, missCost, isIdle } = expect(event, "cache.weighed").stakes as NonNullable<
    EventOf<"cache.weighed">["stakes"]
  >;
  const { chanceInRun = 0, chanceWhenIdle = 0 } = event.world.policy.warming ?? {};
  const continuationProbability = (isIdle ? chanceWhenIdle : chanceInRun) / (context.warmings + 1);
  return {
    warmCost,
    missCost,
    continuationProbability,
    action: continuationProbability * missCost > warmCost ? "warm" : "stop",
  };
}

/** Keeps one request in the provider's cache, until the next one, or until that is no longer expected to pay. */
export const cacheChart = (): AnyStateMachine =>
  setup({
    types: { context: {} as CacheContext, input: {} as CacheInput, events: {} as ChartEvent, tags: {} as WaitTag },
    guards: {
      // As after the machine has slept.
      hasExpired: ({ context, event }) => event.world.at >= context.usedAt + context.lifetimeMs,
      isOfNoUse: ({ event }) => expect(event, "cache.weighed").stakes === undefined,
      warmingIsHooked: isHooked("beforeWarming"),
      isExpectedToPay: ({ context }) => context.decision?.action === "warm",
      hookWarms: ({ context, event }) =>
        expect(event, "hook.answered").verdict.warm ?? context.decision?.action === "warm",
      // One that found nothing cached has paid for a whole write, and the next might too.
      mayGoOn: ({ context, event }) => {
        const { usage, failure } = expect(event, "cache.warmed");
        return !failure && !context.isSuperseded && usage.cacheRead > usage.cacheWrite + usage.input;
      },
    },
    actions: {
      waitUntilDue: ({ context: { usedAt, lifetimeMs }, event }) =>
        perform(
          {
            type: "wait",
            delayMs: Math.max(0, Math.round(usedAt + lifetimeMs * DUE_SHARE - event.world.at)),
            unref: true,
          },
          0,
        ),
      weigh: () => perform({ type: "weighCache" }),
      decide: assign({ decision: decide }),
      askBeforeWarming: askHook("beforeWarming"),
      warm: () => perform({ type: "warmCache" }),
      noteWarming: assign(({ context, event }) => ({ usedAt: event.world.at, warmings: context.warmings + 1 })),
      noteSuperseded: assign({ isSuperseded: true }),
      countCost: ({ event }) => {
        const { provider, model, usage } = expect(event, "cache.warmed");
        if (!usage.totalTokens) return [];
        return [
          announce({ type: "entry.added", entry: { type: "usage", kind: "cache_warm", provider, model, usage } }),
          tellParent({ type: "cache.spent", cost: usage.cost.total }),
        ];
      },
    },
  }).createMachine({
    id: "cache",
    context: ({ input }) => ({ ...input, warmings: 0, isSuperseded: false }),
    initial: "starting",
    // A user who aborts a run is likely to go on soon.
    on: { "cache.superseded": ".ended", "abort.requested": {}, ...onTrouble(".ended") },
    states: {
      starting: { on: { begin: "waiting" } },
      waiting: {
        tags: "effect",
        entry: "waitUntilDue",
        on: { "timer.elapsed": [{ guard: "hasExpired", target: "ended" }, { target: "weighing" }] },
      },
      weighing: {
        tags: "effect",
        entry: "weigh",
        on: {
          "cache.weighed": [
            { guard: "isOfNoUse", target: "ended" },
            { target: "deciding", actions: "decide" },
          ],
        },
      },
      deciding: {
        always: [
          { guard: "warmingIsHooked", target: "consulting" },
          { guard: "isExpectedToPay", target: "warming" },
          { target: "ended" },
        ],
      },
      consulting: {
        tags: "effect",
        entry: "askBeforeWarming",
        on: { "hook.answered": [{ guard: "hookWarms", target: "warming" }, { target: "ended" }] },
      },
      warming: {
        tags: "effect",
        entry: ["warm", "noteWarming"],
        on: {
          "cache.warmed": [
            { guard: "mayGoOn", target: "waiting", actions: "countCost" },
            { target: "ended", actions: "countCost" },
          ],
          // It is paid for by now, so it is counted. Nothing waits for it.
          "cache.superseded": { actions: "noteSuperseded" },
        },
      },
      ended: { type: "final" },
    },
  });

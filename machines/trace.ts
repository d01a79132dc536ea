import { assign, setup } from "xstate";
import type { Verdict } from "../events/events.ts";
import {
  announce,
  askHook,
  type ChartEvent,
  expect,
  isHooked,
  onTrouble,
  perform,
  release,
  spawn,
  tellParent,
  troubleOf,
  type WaitTag,
} from "./kit.ts";
import { NO_REPETITION, NUDGE, NUDGE_AFTER_TURNS, STOP_AFTER_TURNS } from "./loop-guard.ts";
import { deliverLeftovers, dueMessages, hasRequestsIn, inLanes } from "./queue.ts";
import { backOff, explain, mayRetry } from "./retry.ts";
import type { SummaryInput } from "./summary.ts";
import {
  afterTurn,
  limitBeforeRetry,
  limitReached,
  NOTHING_TRIED,
  nearsWindow,
  type TraceContext,
} from "./trace-rules.ts";
import type { TurnInput } from "./turn.ts";

export interface TraceInput {
  owesReply: boolean;
  /** The prompt was aborted while it waited for its trace. */
  aborted: boolean;
}

type Args = { context: TraceContext; event: ChartEvent };

function verdictOf(event: ChartEvent): Verdict {
  return expect(event, "hook.answered").verdict;
}

function wantsTurn({ context, event }: Args): boolean {
  return !context.ending && (context.owesReply || hasRequestsIn(event.world.queue));
}

function stopping(reason: string | undefined): Partial<TraceContext> {
  return { ending: { outcome: "stopped", reason } };
}

/** One run of the agent: from a prompt, through as many turns as it takes, until it has settled. */
export const traceChart = setup({
  types: { context: {} as TraceContext, input: {} as TraceInput, events: {} as ChartEvent, tags: {} as WaitTag },
  guards: {
    wasAborted: ({ context }) => context.ending?.outcome === "aborted",
    hasFailed: ({ context }) => context.ending?.outcome === "failed",
    wasStopped: ({ context }) => context.ending?.outcome === "stopped",
    promptIsHooked: ({ event }) =>
      isHooked("beforeTrace")({ event }) && inLanes(event.world.queue, "prompt").length > 0,
    nextTurnIsHooked: ({ context, event }) => context.turns > 0 && isHooked("prepareNextTurn")({ event }),
    turnEndIsHooked: isHooked("shouldStopAfterTurn"),
    settlingIsHooked: isHooked("beforeSettle"),
    wantsTurn,
    needsNoTurn: (args) => !wantsTurn(args),
    reachedLimit: ({ context, event }) => limitReached(context, event.world) !== undefined,
    // While a turn is prepared, the message that called for it may be taken back, or a summary may use up a limit.
    mayTurn: (args) => wantsTurn(args) && limitReached(args.context, args.event.world) === undefined,
    beginsToRepeat: ({ context }) => context.owesReply && context.repetition.turns === NUDGE_AFTER_TURNS,
    repeatsForever: ({ context }) => context.repetition.turns >= STOP_AFTER_TURNS,
    nearsWindow,
    // A trace that failed or met a limit spends nothing more.
    endedByItself: ({ context }) => !context.ending,
    turnFailed: ({ context }) => context.failure !== undefined,
    mayRetry: ({ context, event }) => mayRetry(context.failure, context.retries, event.world),
    retryWouldPassLimit: ({ context, event }) => limitBeforeRetry(context, event.world) !== undefined,
    mayCompactAndRetry: ({ context, event }) =>
      context.failure?.kind === "overflow" && !context.compactedForOverflow && event.world.policy.compaction.enabled,
    mayDropReasoning: ({ context }) => context.failure?.kind === "signature" && !context.droppedReasoning,
    mayFallBack: ({ context: { failure, nextFallback }, event }) =>
      (failure?.kind === "retry" || failure?.kind === "quota") &&
      nextFallback < event.world.policy.fallbackModels.length,
    foundFallback: ({ event }) => expect(event, "fallback.chosen").model !== undefined,
    overflowRemains: ({ context, event }) =>
      context.failure?.kind === "overflow" && expect(event, "summary.done").report.outcome !== "written",
    hookStops: ({ event }) => verdictOf(event).stop === true,
    hookContinues: ({ context, event }) => verdictOf(event).continue === true && context.ending?.outcome !== "stopped",
    replyWasCut: ({ context }) => context.lastReply === "cut",
    replyWasEmpty: ({ context }) => context.lastReply === "empty",
  },
  actions: {
    release,
    announceStart: () => announce({ type: "trace.started" }),
    startClock: assign({ startedAt: ({ event }) => event.world.at }),
    askBeforeTrace: askHook("beforeTrace"),
    askPrepareNextTurn: askHook("prepareNextTurn"),
    askShouldStop: askHook("shouldStopAfterTurn"),
    askBeforeSettle: askHook("beforeSettle"),
    measureNextRequest: ({ context, event }) =>
      perform({ type: "measureContext", incoming: dueMessages(event.world, context.owesReply) }),
    measureContext: () => perform({ type: "measureContext", incoming: [] }),
    startCompaction: ({ context }) =>
      spawn("summary", {
        cause: context.failure?.kind === "overflow" ? "overflow" : "threshold",
      } satisfies SummaryInput),
    noteCompaction: assign(({ context, event }) => {
      const { outcome, cost } = expect(event, "summary.done").report;
      return { compactionFailed: outcome !== "written", cost: context.cost + cost };
    }),
    startTurn: ({ context, event }) =>
      spawn("turn", { incoming: dueMessages(event.world, context.owesReply) } satisfies TurnInput),
    noteTurn: assign(({ context, event }) => afterTurn(context, expect(event, "turn.done").report)),
    nudge: ({ event }) =>
      announce({
        type: "entry.added",
        entry: {
          type: "message",
          message: {
            role: "custom",
            customType: "loop-guard",
            content: NUDGE,
            display: true,
            timestamp: event.world.at,
          },
        },
      }),
    countRetry: assign({ retries: ({ context }) => context.retries + 1 }),
    backOff: ({ context, event }) => backOff(context.failure, context.retries, event.world),
    noteOverflow: assign({ compactedForOverflow: true }),
    dropReasoning: () => announce({ type: "entry.added", entry: { type: "reasoningDrop" } }),
    noteReasoningDrop: assign({ droppedReasoning: true }),
    chooseFallback: ({ context }) => perform({ type: "chooseFallback", from: context.nextFallback }),
    announceFallback: ({ context, event }) => {
      const { model } = expect(event, "fallback.chosen");
      const message = `${model?.provider}/${model?.id} takes over. ${context.failure?.message}`;
      return announce({ type: "notice.raised", level: "warning", message });
    },
    startAfresh: assign(({ event }) => ({
      ...NOTHING_TRIED,
      nextFallback: expect(event, "fallback.chosen").position + 1,
    })),
    oweReply: assign({ ...NOTHING_TRIED, owesReply: true, ending: undefined }),
    fail: assign({
      ending: ({ context: { failure }, event }) => ({
        outcome: "failed",
        reason: failure && explain(failure, event.world),
      }),
    }),
    failOnTrouble: assign({
      ending: ({ event }) => ({ outcome: "failed", reason: troubleOf(event, "Measuring the context") }),
    }),
    stopAtLimit: assign(({ context, event }) => stopping(limitReached(context, event.world))),
    stopBeforeRetry: assign(({ context, event }) => stopping(limitBeforeRetry(context, event.world))),
    stopRepeating: assign(
      stopping(`Stopped: the model repeated itself for ${STOP_AFTER_TURNS} turns, with the same results.`),
    ),
    stopForHook: assign(({ event }) => stopping(verdictOf(event).reason ?? "A hook ended the run.")),
    stopAtCut: assign(stopping("The reply was cut off at the model's output limit.")),
    noteAbort: assign({
      ending: ({ event }) => {
        const { failure } = expect(event, "abort.requested");
        return { outcome: failure === undefined ? "aborted" : "failed", reason: failure };
      },
    }),
    reportEmptyReply: () =>
      announce({ type: "notice.raised", level: "warning", message: "The model's reply was empty." }),
    announceSettling: () => announce({ type: "trace.settling" }),
    settle: ({ context: { ending }, event }) => [
      ...deliverLeftovers(event.world),
      announce({ type: "trace.settled", outcome: ending?.outcome ?? "completed", reason: ending?.reason }),
      tellParent({ type: "trace.done" }),
    ],
  },
}).createMachine({
  id: "trace",
  context: ({ input }) => ({
    ...NOTHING_TRIED,
    owesReply: input.owesReply,
    ending: input.aborted ? { outcome: "aborted" } : undefined,
    startedAt: 0,
    turns: 0,
    cost: 0,
    lastReply: "whole",
    repetition: NO_REPETITION,
    nextFallback: 0,
    compactionFailed: false,
  }),
  initial: "starting",
  on: { "abort.requested": { target: ".closing", actions: ["noteAbort", "release"] } },
  states: {
    starting: {
      exit: ["announceStart", "startClock"],
      on: {
        begin: [
          { guard: "wasAborted", target: "closing" },
          { guard: "promptIsHooked", target: "briefing" },
          { target: "deciding" },
        ],
      },
    },
    briefing: {
      tags: "effect",
      entry: "askBeforeTrace",
      on: { "hook.answered": "deciding", ...onTrouble("deciding") },
    },
    deciding: {
      always: [
        { guard: "needsNoTurn", target: "settling" },
        { guard: "reachedLimit", target: "settling", actions: "stopAtLimit" },
        { guard: "nextTurnIsHooked", target: "preparing.consulting" },
        { target: "preparing.measuring" },
      ],
    },
    preparing: {
      initial: "measuring",
      states: {
        consulting: {
          tags: "effect",
          entry: "askPrepareNextTurn",
          on: { "hook.answered": "measuring", ...onTrouble("measuring") },
        },
        measuring: {
          tags: "effect",
          entry: "measureNextRequest",
          on: {
            "context.measured": [
              { guard: "nearsWindow", target: "#trace.compacting" },
              { guard: "mayTurn", target: "#trace.turning" },
              { target: "#trace.deciding" },
            ],
            ...onTrouble({ target: "#trace.settling", actions: "failOnTrouble" }),
          },
        },
      },
    },
    compacting: {
      tags: "child",
      entry: "startCompaction",
      on: {
        "summary.done": [
          { guard: "overflowRemains", target: "settling", actions: ["noteCompaction", "fail"] },
          { target: "compacted", actions: "noteCompaction" },
        ],
        "abort.requested": { target: "aborting", actions: "noteAbort" },
      },
    },
    compacted: { always: [{ guard: "mayTurn", target: "turning" }, { target: "deciding" }] },
    turning: {
      tags: "child",
      entry: "startTurn",
      on: {
        "turn.done": { target: "weighing", actions: "noteTurn" },
        "abort.requested": { target: "aborting", actions: "noteAbort" },
      },
    },
    weighing: {
      always: [
        { guard: "retryWouldPassLimit", target: "settling", actions: "stopBeforeRetry" },
        { guard: "mayRetry", target: "backingOff", actions: "countRetry" },
        { guard: "mayCompactAndRetry", target: "compacting", actions: "noteOverflow" },
        { guard: "mayDropReasoning", target: "deciding", actions: ["dropReasoning", "noteReasoningDrop"] },
        { guard: "mayFallBack", target: "fallingBack" },
        { guard: "turnFailed", target: "settling", actions: "fail" },
        { guard: "repeatsForever", target: "settling", actions: "stopRepeating" },
        { guard: "beginsToRepeat", target: "nudging" },
        { guard: "turnEndIsHooked", target: "reviewing" },
        { target: "deciding" },
      ],
    },
    nudging: { entry: "nudge", always: [{ guard: "turnEndIsHooked", target: "reviewing" }, { target: "deciding" }] },
    reviewing: {
      tags: "effect",
      entry: "askShouldStop",
      on: {
        "hook.answered": [
          { guard: "hookStops", target: "settling", actions: "stopForHook" },
          { guard: "hookContinues", target: "deciding", actions: "oweReply" },
          { target: "deciding" },
        ],
        ...onTrouble("deciding"),
      },
    },
    backingOff: {
      tags: "effect",
      entry: "backOff",
      on: {
        "timer.elapsed": "deciding",
        "deadline.passed": "deciding",
        "retry.abandoned": { target: "settling", actions: ["release", "fail"] },
      },
    },
    fallingBack: {
      tags: "effect",
      entry: "chooseFallback",
      on: {
        "fallback.chosen": [
          { guard: "foundFallback", target: "deciding", actions: ["announceFallback", "startAfresh"] },
          { target: "settling", actions: "fail" },
        ],
        ...onTrouble({ target: "settling", actions: "fail" }),
      },
    },
    settling: {
      entry: "announceSettling",
      initial: "checking",
      states: {
        checking: { always: [{ guard: "endedByItself", target: "measuring" }, { target: "checked" }] },
        measuring: {
          tags: "effect",
          entry: "measureContext",
          on: {
            "context.measured": [{ guard: "nearsWindow", target: "compacting" }, { target: "checked" }],
            ...onTrouble("checked"),
          },
        },
        compacting: {
          tags: "child",
          entry: "startCompaction",
          on: {
            "summary.done": { target: "checked", actions: "noteCompaction" },
            "abort.requested": { target: "#trace.aborting", actions: "noteAbort" },
          },
        },
        checked: { always: [{ guard: "settlingIsHooked", target: "consulting" }, { target: "#trace.closing" }] },
        consulting: {
          tags: "effect",
          entry: "askBeforeSettle",
          on: {
            "hook.answered": [
              { guard: "hookContinues", target: "#trace.deciding", actions: "oweReply" },
              { target: "#trace.closing" },
            ],
            ...onTrouble("#trace.closing"),
          },
        },
      },
    },
    aborting: { tags: "child", on: { "turn.done": "closing", "summary.done": "closing", "abort.requested": {} } },
    closing: {
      always: [
        { guard: "wantsTurn", target: "deciding" },
        { guard: "wasAborted", target: "aborted" },
        { guard: "hasFailed", target: "failed" },
        { guard: "wasStopped", target: "stopped" },
        { guard: "replyWasCut", target: "stopped", actions: "stopAtCut" },
        { guard: "replyWasEmpty", target: "completed", actions: "reportEmptyReply" },
        { target: "completed" },
      ],
    },
    completed: { type: "final", entry: "settle" },
    aborted: { type: "final", entry: "settle" },
    failed: { type: "final", entry: "settle" },
    stopped: { type: "final", entry: "settle" },
  },
});

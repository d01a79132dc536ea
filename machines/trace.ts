import { type AnyStateMachine, assign, setup } from "xstate";
import type { Verdict } from "../events/events.ts";
import { referenceOf } from "../events/model.ts";
import { dueMessages, hasPromptIn, hasRequestsIn, leftovers } from "../events/queue.ts";
import {
  announce,
  askHook,
  type ChartEvent,
  deliver,
  expect,
  isHooked,
  onTrouble,
  perform,
  release,
  spawn,
  stopWarming,
  tellParent,
  troubleOf,
  type WaitTag,
  wait,
} from "./kit.ts";
import { NO_REPETITION } from "./loop-guard.ts";
import { askForAnswerAgain, DECLINED_RESULT, nudgeOutOfLoop, nudgeToGoOn, warnOfJobs } from "./nudges.ts";
import { applyRemedy, backOff, explain, MOST_REMEDIES, mayRetry } from "./retry.ts";
import type { Spent } from "./signals.ts";
import type { SummaryInput } from "./summary.ts";
import {
  afterTurn,
  isOverBudget,
  limitBeforeRetry,
  limitReached,
  mayFallBack,
  NOTHING_TRIED,
  nearsWindow,
  shelvingMakesRoom,
  shelvingPays,
  spentBy,
  type TraceContext,
  type Tried,
} from "./trace-rules.ts";
import type { TurnInput } from "./turn.ts";

export interface TraceInput {
  owesReply: boolean;
  /** The prompt was aborted while it waited for its trace. */
  aborted: boolean;
  earlier: Spent;
}

type Args = { context: TraceContext; event: ChartEvent };

function verdictOf(event: ChartEvent): Verdict {
  return expect(event, "hook.answered").verdict;
}

function wantsTurn({ context, event }: Args): boolean {
  return !context.ending && (context.owesReply || hasRequestsIn(event.world.queue));
}

function trying({ context }: Args, more: Partial<Tried>): Partial<TraceContext> {
  return { tried: { ...context.tried, ...more } };
}

function stopping(reason: string | undefined): Partial<TraceContext> {
  return { ending: { outcome: "stopped", reason } };
}

function failing(reason: string | undefined): Partial<TraceContext> {
  return { ending: { outcome: "failed", reason } };
}

/** One run of the agent: from a prompt, through as many turns as it takes, until it has settled. */
export const traceChart = (): AnyStateMachine =>
  setup({
    types: { context: {} as TraceContext, input: {} as TraceInput, events: {} as ChartEvent, tags: {} as WaitTag },
    guards: {
      wasAborted: ({ context }) => context.ending?.outcome === "aborted",
      hasFailed: ({ context }) => context.ending?.outcome === "failed",
      wasStopped: ({ context }) => context.ending?.outcome === "stopped",
      promptIsHooked: ({ event }) => isHooked("beforeTrace")({ event }) && hasPromptIn(event.world.queue),
      nextTurnIsHooked: ({ context, event }) =>
        context.turns > context.earlier.turns && isHooked("prepareNextTurn")({ event }),
      turnEndIsHooked: isHooked("shouldStopAfterTurn"),
      settlingIsHooked: isHooked("beforeSettle"),
      wantsTurn,
      needsNoTurn: (args) => !wantsTurn(args),
      costCannotBeKept: ({ event }) =>
        event.world.policy.limits.maxCost > 0 && expect(event, "context.measured").unpriced !== undefined,
      reachedLimit: ({ context, event }) => limitReached(context, event.world) !== undefined,
      // While a turn is prepared, the message that called for it may be taken back, or a summary may use up a limit.
      mayTurn: (args) => wantsTurn(args) && limitReached(args.context, args.event.world) === undefined,
      beginsToRepeat: ({ context, event }) =>
        context.owesReply && context.repetition.turns === event.world.policy.loopGuard?.nudgeAfter,
      repeatsForever: ({ context, event }) =>
        context.repetition.turns >= (event.world.policy.loopGuard?.stopAfter ?? Infinity),
      nearsWindow,
      shelvingMakesRoom,
      shouldShelve: (args) => {
        const { isFlooded, isStranded } = expect(args.event, "context.measured");
        return !args.context.hasShelved && (isFlooded || isStranded || shelvingMakesRoom(args) || shelvingPays(args));
      },
      shelvingEndedOverflow: ({ event }) => {
        const { tokens, tokensBefore } = expect(event, "context.shelved");
        return tokens > tokensBefore / 3;
      },
      // A trace that failed or met a limit spends nothing more.
      endedByItself: ({ context }) => !context.ending,
      turnFailed: ({ context }) => context.failure !== undefined,
      mayRetry: ({ context, event }) => mayRetry(context.failure, context.tried.retries, event.world),
      retryWouldPassLimit: ({ context, event }) => limitBeforeRetry(context, event.world) !== undefined,
      mayCompactAndRetry: ({ context, event }) =>
        context.failure?.kind === "overflow" && !context.tried.compaction && event.world.policy.compaction.enabled,
      mayDropReasoning: ({ context }) => context.failure?.kind === "signature" && !context.tried.droppingReasoning,
      mayFallBack: ({ context, event }) => mayFallBack(context, event.world),
      retriesDragOn: ({ context, event: { world } }) =>
        mayFallBack(context, world) && context.tried.retries >= (world.policy.retry.quickRetries ?? Infinity),
      hasRemedy: ({ context }) => context.failure?.remedy !== undefined && context.tried.remedies < MOST_REMEDIES,
      wasDeclined: ({ context }) => context.failure?.kind === "refusal",
      stalled: ({ context: { ending, lastReply, hasWorked, wasNudged }, event }) =>
        !ending &&
        !wasNudged &&
        (lastReply === "empty" ? hasWorked : lastReply === "textCall" && !event.world.policy.answer),
      leavesJobsRunning: ({ context, event: { world } }) =>
        !context.ending && !context.warnedOfJobs && Boolean(world.policy.jobWaitMs) && world.jobs.length > 0,
      answerIsUnchecked: ({ context, event }) =>
        !context.ending &&
        context.lastReply !== "cut" &&
        !context.answerFits &&
        event.world.policy.answer !== undefined,
      answerFits: ({ event }) => expect(event, "answer.checked").problem === undefined,
      mayAnswerAgain: ({ context, event }) => context.wrongAnswers + 1 < (event.world.policy.answer?.maxTries ?? 0),
      foundFallback: ({ event }) => expect(event, "fallback.chosen").model !== undefined,
      overflowRemains: ({ context, event }) =>
        context.failure?.kind === "overflow" &&
        !context.tried.relief &&
        expect(event, "summary.done").report.outcome !== "written",
      hookStops: ({ event }) => verdictOf(event).stop === true,
      hookContinues: ({ context, event }) =>
        verdictOf(event).continue === true && context.ending?.outcome !== "stopped",
      replyWasCut: ({ context }) => context.lastReply === "cut",
      replyWasEmpty: ({ context }) => context.lastReply === "empty",
    },
    actions: {
      release,
      announceStart: () => announce({ type: "trace.started" }),
      startClock: assign({ startedAt: ({ context, event }) => event.world.at - context.earlier.timeMs }),
      askBeforeTrace: askHook("beforeTrace"),
      askPrepareNextTurn: askHook("prepareNextTurn"),
      askShouldStop: askHook("shouldStopAfterTurn"),
      askBeforeSettle: askHook("beforeSettle"),
      measureNextRequest: ({ context, event }) =>
        perform({ type: "measureContext", incoming: dueMessages(event.world, context.owesReply) }),
      measureContext: () => perform({ type: "measureContext" }),
      planShelf: ({ context }) => perform({ type: "planShelf", overflowed: context.failure?.kind === "overflow" }),
      noteShelving: assign({ hasShelved: true }),
      noteRelief: assign((args) => trying(args, { relief: expect(args.event, "context.shelved").tokens > 0 })),
      countWarming: assign({ cost: ({ context, event }) => context.cost + expect(event, "cache.spent").cost }),
      stopWarmingAtLimit: ({ context, event }) => (isOverBudget(context.cost, event.world.policy) ? stopWarming() : []),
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
      noteTurn: assign(({ context, event }) => afterTurn(context, expect(event, "turn.done").report, event.world)),
      nudgeOutOfLoop: ({ context, event }) => nudgeOutOfLoop(context.repetition.turns, event.world),
      nudgeToGoOn: ({ context, event }) => nudgeToGoOn(context.lastReply === "textCall", event.world),
      noteNudge: assign({ wasNudged: true, owesReply: true }),
      waitForJobs: ({ event }) => wait(event.world.policy.jobWaitMs ?? 0),
      warnOfJobs: ({ event }) => (event.world.jobs.length ? warnOfJobs(event.world) : []),
      noteJobWarning: assign({ warnedOfJobs: true, owesReply: ({ event }) => event.world.jobs.length > 0 }),
      checkAnswer: () => perform({ type: "checkAnswer" }),
      noteAnswerFits: assign({ answerFits: true }),
      askForAnswerAgain: ({ event }) => askForAnswerAgain(expect(event, "answer.checked").problem ?? "", event.world),
      countWrongAnswer: assign({ wrongAnswers: ({ context }) => context.wrongAnswers + 1, owesReply: true }),
      failAnswer: assign(({ event }) =>
        failing(`No answer fitted the schema. ${expect(event, "answer.checked").problem}`),
      ),
      applyRemedy: ({ context }) => applyRemedy(context.failure),
      countRemedy: assign((args) => trying(args, { remedies: args.context.tried.remedies + 1 })),
      dropDeclined: () => announce({ type: "request.declined", note: DECLINED_RESULT }),
      giveUpFallbacks: assign({ nextFallback: Number.MAX_SAFE_INTEGER }),
      countRetry: assign((args) => trying(args, { retries: args.context.tried.retries + 1 })),
      backOff: ({ context, event }) => backOff(context.failure, context.tried.retries, event.world),
      noteOverflow: assign((args) => trying(args, { compaction: true })),
      dropReasoning: () => announce({ type: "entry.added", entry: { type: "reasoningDrop", signatures: true } }),
      noteReasoningDrop: assign((args) => trying(args, { droppingReasoning: true })),
      chooseFallback: ({ context }) => perform({ type: "chooseFallback", from: context.nextFallback }),
      announceFallback: ({ context, event }) => {
        const { model } = expect(event, "fallback.chosen");
        const message = `${model && referenceOf(model)} takes over. ${context.failure?.message}`;
        return announce({ type: "notice.raised", level: "warning", message });
      },
      startAfresh: assign(({ event }) => ({
        ...NOTHING_TRIED,
        nextFallback: expect(event, "fallback.chosen").position + 1,
      })),
      oweReply: assign({ ...NOTHING_TRIED, owesReply: true, ending: undefined }),
      fail: assign(({ context: { failure }, event }) => failing(failure && explain(failure, event.world))),
      failOnTrouble: assign(({ event }) => failing(troubleOf(event, "Checking the conversation"))),
      failAsUnpriced: assign(({ event }) =>
        failing(
          `${expect(event, "context.measured").unpriced} has no known price, so --max-cost cannot be kept. ` +
            "Give it a cost in models.json (zeros if it is free), or use --max-turns.",
        ),
      ),
      stopAtLimit: assign(({ context, event }) => stopping(limitReached(context, event.world))),
      stopBeforeRetry: assign(({ context, event }) => stopping(limitBeforeRetry(context, event.world))),
      stopRepeating: assign(({ context }) =>
        stopping(`Stopped: the model repeated itself for ${context.repetition.turns} turns, with the same results.`),
      ),
      stopForHook: assign(({ event }) => stopping(verdictOf(event).reason ?? "A hook ended the run.")),
      stopAtCut: assign(stopping("The reply was cut off at the model's output limit.")),
      noteAbort: assign(({ event }) => {
        const { failure, limit } = expect(event, "abort.requested");
        if (failure !== undefined) return failing(failure);
        return limit === undefined ? { ending: { outcome: "aborted" } } : stopping(limit);
      }),
      reportEmptyReply: () =>
        announce({ type: "notice.raised", level: "warning", message: "The model's reply was empty." }),
      announceSettling: () => announce({ type: "trace.settling" }),
      settle: ({ context, context: { ending }, event }) => [
        ...deliver(leftovers(event.world.queue)),
        announce({ type: "trace.settled", outcome: ending?.outcome ?? "completed", reason: ending?.reason }),
        tellParent({ type: "trace.done", isCompleted: !ending, spent: spentBy(context, event.world) }),
      ],
    },
  }).createMachine({
    id: "trace",
    context: ({ input }) => ({
      ...NOTHING_TRIED,
      owesReply: input.owesReply,
      ending: input.aborted ? { outcome: "aborted" } : undefined,
      startedAt: 0,
      earlier: input.earlier,
      turns: input.earlier.turns,
      cost: input.earlier.cost,
      lastReply: "whole",
      repetition: NO_REPETITION,
      hasShelved: false,
      hasWorked: false,
      wasNudged: false,
      warnedOfJobs: false,
      wrongAnswers: 0,
      answerFits: false,
      nextFallback: 0,
      compactionFailed: false,
    }),
    initial: "starting",
    on: {
      "abort.requested": { target: ".closing", actions: ["noteAbort", "release"] },
      "cache.spent": { actions: ["countWarming", "stopWarmingAtLimit"] },
    },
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
          { guard: "needsNoTurn", target: "finishing" },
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
          shelving: {
            tags: "effect",
            entry: ["planShelf", "noteShelving"],
            on: { "context.shelved": "measuring", ...onTrouble("measuring") },
          },
          measuring: {
            tags: "effect",
            entry: "measureNextRequest",
            on: {
              "context.measured": [
                { guard: "costCannotBeKept", target: "#trace.settling", actions: "failAsUnpriced" },
                { guard: "shouldShelve", target: "shelving" },
                { guard: "nearsWindow", target: "#trace.compacting" },
                { guard: "mayTurn", target: "#trace.turning" },
                { target: "#trace.deciding" },
              ],
              ...onTrouble({ target: "#trace.settling", actions: "failOnTrouble" }),
            },
          },
        },
      },
      // The provider has refused the size. What can be had back goes first, and a summary follows if that is not enough.
      relieving: {
        tags: "effect",
        entry: "planShelf",
        on: {
          "context.shelved": [
            { guard: "shelvingEndedOverflow", target: "deciding" },
            { target: "compacting", actions: ["noteOverflow", "noteRelief"] },
          ],
          ...onTrouble({ target: "compacting", actions: "noteOverflow" }),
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
          { guard: "hasRemedy", target: "deciding", actions: ["applyRemedy", "countRemedy"] },
          { guard: "retriesDragOn", target: "fallingBack" },
          { guard: "retryWouldPassLimit", target: "settling", actions: "stopBeforeRetry" },
          { guard: "mayRetry", target: "backingOff", actions: "countRetry" },
          { guard: "mayCompactAndRetry", target: "relieving" },
          { guard: "mayDropReasoning", target: "deciding", actions: ["dropReasoning", "noteReasoningDrop"] },
          { guard: "mayFallBack", target: "fallingBack" },
          { guard: "wasDeclined", target: "settling", actions: ["dropDeclined", "fail"] },
          { guard: "turnFailed", target: "settling", actions: "fail" },
          { guard: "repeatsForever", target: "settling", actions: "stopRepeating" },
          { guard: "beginsToRepeat", target: "nudging" },
          { guard: "turnEndIsHooked", target: "reviewing" },
          { target: "deciding" },
        ],
      },
      nudging: {
        entry: "nudgeOutOfLoop",
        always: [{ guard: "turnEndIsHooked", target: "reviewing" }, { target: "deciding" }],
      },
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
            { target: "weighing", actions: "giveUpFallbacks" },
          ],
          ...onTrouble({ target: "weighing", actions: "giveUpFallbacks" }),
        },
      },
      // The model has stopped. Each of these may ask it for more, a bounded number of times.
      finishing: {
        always: [
          { guard: "stalled", target: "deciding", actions: ["nudgeToGoOn", "noteNudge"] },
          { guard: "leavesJobsRunning", target: "awaitingJobs" },
          { guard: "answerIsUnchecked", target: "checkingAnswer" },
          { target: "settling" },
        ],
      },
      awaitingJobs: {
        tags: "effect",
        entry: "waitForJobs",
        on: {
          "queue.grew": { guard: "wantsTurn", target: "deciding", actions: "release" },
          "timer.elapsed": { target: "deciding", actions: ["warnOfJobs", "noteJobWarning"] },
          "deadline.passed": { target: "deciding", actions: ["warnOfJobs", "noteJobWarning"] },
        },
      },
      checkingAnswer: {
        tags: "effect",
        entry: "checkAnswer",
        on: {
          "answer.checked": [
            { guard: "answerFits", target: "settling", actions: "noteAnswerFits" },
            { guard: "mayAnswerAgain", target: "deciding", actions: ["askForAnswerAgain", "countWrongAnswer"] },
            { target: "settling", actions: "failAnswer" },
          ],
          ...onTrouble({ target: "settling", actions: "failOnTrouble" }),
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
              "context.measured": [
                { guard: "shelvingMakesRoom", target: "checked" },
                { guard: "nearsWindow", target: "compacting" },
                { target: "checked" },
              ],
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

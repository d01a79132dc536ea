import { type AnyStateMachine, and, assign, not, or, setup, stateIn } from "xstate";
import { DEFAULT_POLICY } from "../events/default-policy.ts";
import type { EntryDraft, Restoring } from "../events/entries.ts";
import type { Breakpoints, Lane, Queued } from "../events/events.ts";
import { type Guards, NO_GUARDS } from "../events/guards.ts";
import type { Policy } from "../events/policy.ts";
import { hasPromptIn, inLanes, leftovers, retractable, without } from "../events/queue.ts";
import type { CacheInput } from "./cache.ts";
import type { InputInput } from "./input.ts";
import {
  abortAll,
  announce,
  type ChartEvent,
  expect,
  onTrouble,
  perform,
  release,
  spawn,
  stopWarming,
  tell,
  tellAll,
  troubleOf,
  type WaitTag,
  wait,
} from "./kit.ts";
import { afterRestoring } from "./nudges.ts";
import { NOTHING_SPENT, type Spent } from "./signals.ts";
import type { SummaryInput } from "./summary.ts";
import type { TraceInput } from "./trace.ts";
import { isOverBudget, timeLimitReason } from "./trace-rules.ts";
import type { TurnInput } from "./turn.ts";

export interface SessionContext {
  policy: Policy;
  guards: Guards;
  queue: Queued[];
  breakpoints?: Breakpoints;
  jobs: string[];
  /** The inputs under review or waiting for it, oldest first. */
  inputs: string[];
  /** A compaction that waits for the run that it has aborted. */
  compaction?: Pick<SummaryInput, "instructions" | "aborted">;
  /** `entries` are added once it has arrived: a summary, and what the model should know of the files. */
  move?: Restoring & { withFiles: boolean; entries: EntryDraft[] };
  /** An abort came while a prompt waited for a summary, a move or a recovery to end. */
  promptIsAborted: boolean;
  /** The last run ended by itself. One that was aborted, failed or met a limit is not woken by a report. */
  mayWake: boolean;
  spent: Spent;
}

type Args = { context: SessionContext; event: ChartEvent };

const HALF_RESTORED = "reprise stopped while it was restoring files, and finishes that now.";
const INTERRUPTED = "reprise stopped before this run had ended.";

function hasPrompt({ context }: Args): boolean {
  return hasPromptIn(context.queue);
}

function queuing(laneOf: (event: ChartEvent) => Lane): (args: Args) => Partial<SessionContext> {
  return ({ context, event }) => ({ queue: [...context.queue, { id: event.world.seq, lane: laneOf(event) }] });
}

function adding(entriesOf: (args: Args) => EntryDraft[]): (args: Args) => Partial<SessionContext> {
  return (args) => {
    const { move } = args.context;
    return { move: move && { ...move, entries: [...move.entries, ...entriesOf(args)] } };
  };
}

function busyLane(event: ChartEvent): "steer" | "followUp" {
  return expect(event, "message.queued").whileBusy ?? "followUp";
}

/** Owns the policy and the queue, and lets one thing at a time change the conversation. */
export const sessionChart = (): AnyStateMachine =>
  setup({
    types: { context: {} as SessionContext, events: {} as ChartEvent, tags: {} as WaitTag },
    guards: {
      leftFilesHalfRestored: ({ event }) => expect(event, "session.opened").unfinished?.restoring !== undefined,
      leftTurnOpen: ({ event }) => expect(event, "session.opened").unfinished?.turn !== undefined,
      leftTraceOpen: ({ event }) => expect(event, "session.opened").unfinished !== undefined,
      hasPrompt,
      hasLeftovers: ({ context }) => leftovers(context.queue).length > 0,
      reportWakes: ({ context }) => context.mayWake && inLanes(context.queue, "report").length > 0,
      compactionWaits: ({ context }) => context.compaction !== undefined,
      isNoPrompt: ({ event }) => expect(event, "message.queued").lane !== "prompt",
      // One prompt may wait for a summary, a move or a recovery, and then counts as a run. None may wait for a run.
      isBusy: or([stateIn("#session.open.running"), "hasPrompt"]),
      promptMayWait: not("isBusy"),
      promptTakesOtherLane: and(["isBusy", ({ event }) => expect(event, "message.queued").whileBusy !== undefined]),
      hasReport: ({ event }) => expect(event, "job.ended").report !== undefined,
      wantsSummary: ({ event }) => expect(event, "move.requested").summarize,
      summaryWasWritten: ({ event }) => expect(event, "summary.done").report.outcome === "written",
      bringsFiles: ({ context }) => context.move?.withFiles === true,
    },
    actions: {
      reset: assign(({ event }) => {
        const { policy, guards = NO_GUARDS, breakpoints, queue } = expect(event, "session.opened");
        return { policy, guards, breakpoints, queue };
      }),
      setPolicy: assign({ policy: ({ event }) => expect(event, "policy.changed").policy }),
      setGuards: assign({ guards: ({ event }) => expect(event, "guards.changed").guards }),
      enqueue: assign(queuing((event) => expect(event, "message.queued").lane)),
      enqueueInOtherLane: assign(queuing(busyLane)),
      announceOtherLane: ({ event }) => announce({ type: "message.diverted", lane: busyLane(event) }),
      enqueueAside: assign(queuing(() => "aside")),
      enqueueReport: assign(queuing(() => "report")),
      tellOfGrowth: () => tellAll("trace", { type: "queue.grew" }),
      dequeue: assign({ queue: ({ context, event }) => without(context.queue, expect(event, "queue.taken").ids) }),
      takeBack: assign({ queue: ({ context: { queue } }) => without(queue, retractable(queue)) }),
      deliverLeftovers: ({ context: { queue } }) =>
        leftovers(queue).length ? announce({ type: "messages.delivered", ids: leftovers(queue) }) : [],
      dropLeftovers: assign({ queue: ({ context: { queue } }) => without(queue, leftovers(queue)) }),
      abortHeldPrompt: assign({ promptIsAborted: hasPrompt }),
      addJob: assign({ jobs: ({ context, event }) => [...context.jobs, expect(event, "job.started").job] }),
      removeJob: assign({
        jobs: ({ context, event }) => context.jobs.filter((job) => job !== expect(event, "job.ended").job),
      }),
      keepRequest: ({ event }) => {
        const input: CacheInput = { usedAt: event.world.at, lifetimeMs: expect(event, "request.sent").cacheMs };
        return spawn("cache", input, `cache:${event.world.seq}`);
      },
      passOnCost: ({ event }) => tellAll("trace", { type: "cache.spent", cost: expect(event, "cache.spent").cost }),
      setBreakpoints: assign({ breakpoints: ({ event }) => expect(event, "breakpoints.changed").breakpoints }),
      startShell: ({ event }) => spawn("shell", undefined, `shell:${event.world.seq}`),
      startInput: ({ context, event }) => {
        const isBehind = context.inputs.length > 0 && !expect(event, "input.submitted").skipsLine;
        return spawn("input", { isBehind } satisfies InputInput, `input:${event.world.seq}`);
      },
      addInput: assign({ inputs: ({ context, event }) => [...context.inputs, `input:${event.world.seq}`] }),
      removeInput: assign({
        inputs: ({ context, event }) => context.inputs.filter((input) => input !== expect(event, "input.done").input),
      }),
      reviewNextInput: ({ context: { inputs } }) => (inputs[0] ? tell(inputs[0], { type: "input.review" }) : []),
      noteRunStart: assign({ promptIsAborted: false }),
      noteRunEnd: assign(({ event }) => {
        const { isCompleted, spent } = expect(event, "trace.done");
        return { mayWake: isCompleted, spent };
      }),
      forgoWaking: assign({ mayWake: false }),
      renewLimits: assign({ spent: NOTHING_SPENT }),
      countWarming: assign({
        spent: ({ context: { spent }, event }) => ({ ...spent, cost: spent.cost + expect(event, "cache.spent").cost }),
      }),
      stopWarmingAtLimit: ({ context: { spent, policy } }) => (isOverBudget(spent.cost, policy) ? stopWarming() : []),
      watchTime: ({ context: { policy, spent } }) =>
        policy.limits.maxTimeMs ? wait(Math.max(0, policy.limits.maxTimeMs - spent.timeMs)) : [],
      stopAtTimeLimit: ({ context }) => abortAll(timeLimitReason(context.policy)),
      abortRun: () => abortAll(),
      release,
      recoverTurn: ({ event }) => {
        const crashed = expect(event, "session.opened").unfinished?.turn;
        return spawn("turn", { crashed } satisfies TurnInput, crashed?.actor);
      },
      settleInterrupted: () => announce({ type: "trace.settled", outcome: "interrupted", reason: INTERRUPTED }),
      startTrace: ({ context, event }) => {
        const owesReply = event.type === "trace.resumed" && event.owesReply;
        return spawn("trace", {
          owesReply,
          aborted: context.promptIsAborted,
          earlier: context.spent,
        } satisfies TraceInput);
      },
      rememberCompaction: assign({
        compaction: ({ event }) => ({ instructions: expect(event, "compaction.requested").instructions }),
      }),
      startCompaction: ({ context }) =>
        spawn("summary", { cause: "manual", ...context.compaction } satisfies SummaryInput),
      abortCompaction: assign({ compaction: ({ context }) => context.compaction && { aborted: true } }),
      forgetCompaction: assign({ compaction: undefined }),
      rememberMove: assign({
        move: ({ event }) => {
          const { toId, withFiles, cause } = expect(event, "move.requested");
          return { toId, withFiles, cause, entries: [] };
        },
      }),
      rememberChanges: assign({
        move: ({ event }) => ({
          toId: null,
          changes: expect(event, "restore.requested").changes,
          withFiles: true,
          entries: [],
        }),
      }),
      recallMove: assign({
        move: ({ event }) => ({
          toId: null,
          ...expect(event, "session.opened").unfinished?.restoring,
          withFiles: true,
          entries: [],
        }),
      }),
      reportRecall: () => announce({ type: "notice.raised", level: "warning", message: HALF_RESTORED }),
      startBranchSummary: ({ event }) => {
        const { instructions, toId } = expect(event, "move.requested");
        return spawn("summary", { cause: "branch", instructions, toId } satisfies SummaryInput);
      },
      keepSummary: assign(adding(({ event }) => [expect(event, "summary.done").report.entry ?? []].flat())),
      restoreFiles: ({ context: { move } }) => [
        announce({ type: "restore.started", toId: move?.toId ?? null, cause: move?.cause, changes: move?.changes }),
        perform({ type: "restoreFiles" }),
      ],
      endRestoring: () => announce({ type: "restore.ended" }),
      noteRestored: assign(
        adding(({ context, event }) =>
          afterRestoring(expect(event, "files.restored"), context.move?.changes !== undefined, event.world),
        ),
      ),
      reportTrouble: ({ event }) =>
        announce({ type: "notice.raised", level: "error", message: troubleOf(event, "Restoring files") }),
      arrive: ({ context: { move } }) => [
        ...(move?.changes ? [] : [announce({ type: "tree.moved", toId: move?.toId ?? null, cause: move?.cause })]),
        ...(move?.entries ?? []).map((entry) => announce({ type: "entry.added", entry })),
      ],
      // A job that ends after an undo belongs to the prompt that was undone.
      leaveJobsBehind: assign({ mayWake: ({ context }) => context.mayWake && context.move?.changes !== undefined }),
      forgetMove: assign({ move: undefined }),
    },
  }).createMachine({
    id: "session",
    context: {
      policy: DEFAULT_POLICY,
      guards: NO_GUARDS,
      queue: [],
      jobs: [],
      inputs: [],
      promptIsAborted: false,
      mayWake: false,
      spent: NOTHING_SPENT,
    },
    initial: "closed",
    states: {
      closed: {
        on: {
          "session.opened": [
            {
              guard: "leftFilesHalfRestored",
              target: "open.moving.restoring",
              actions: ["reset", "recallMove", "reportRecall"],
            },
            { guard: "leftTurnOpen", target: "open.recovering", actions: ["reset", "recoverTurn"] },
            {
              guard: "leftTraceOpen",
              target: "open.idle",
              actions: ["reset", "deliverLeftovers", "dropLeftovers", "settleInterrupted"],
            },
            { target: "open.idle", actions: "reset" },
          ],
        },
      },
      open: {
        initial: "idle",
        on: {
          "policy.changed": { actions: "setPolicy" },
          "guards.changed": { actions: "setGuards" },
          "input.submitted": { actions: ["startInput", "addInput"] },
          "input.done": { actions: ["removeInput", "reviewNextInput"] },
          "message.queued": [
            { guard: "isNoPrompt", actions: ["enqueue", "tellOfGrowth"] },
            { guard: "promptTakesOtherLane", actions: ["enqueueInOtherLane", "announceOtherLane", "tellOfGrowth"] },
            { guard: "promptMayWait", actions: "enqueue" },
          ],
          "queue.taken": { actions: "dequeue" },
          "queue.cleared": { actions: "takeBack" },
          "job.ended": [
            { guard: "hasReport", actions: ["removeJob", "enqueueReport", "tellOfGrowth"] },
            { actions: "removeJob" },
          ],
          "job.started": { actions: "addJob" },
          "shell.started": { actions: "startShell" },
          "shell.done": { actions: "enqueueAside" },
          "request.sent": { actions: "keepRequest" },
          "cache.spent": { actions: ["passOnCost", "countWarming", "stopWarmingAtLimit"] },
          "breakpoints.changed": { actions: "setBreakpoints" },
          "project.seen": {},
          "files.changed": {},
          "entry.appended": {},
        },
        states: {
          idle: {
            always: [
              { guard: "compactionWaits", target: "compacting" },
              { guard: "hasPrompt", target: "running", actions: "renewLimits" },
              { guard: "reportWakes", target: "running" },
              { guard: "hasLeftovers", actions: ["deliverLeftovers", "dropLeftovers"] },
            ],
            on: {
              "trace.resumed": { target: "running", actions: "renewLimits" },
              "compaction.requested": { target: "compacting", actions: "rememberCompaction" },
              "move.requested": [
                { guard: "wantsSummary", target: "moving.summarizing", actions: "rememberMove" },
                { target: "moving.leaving", actions: "rememberMove" },
              ],
              "restore.requested": { target: "moving.restoring", actions: "rememberChanges" },
              "entry.imported": {},
              "abort.requested": { actions: "forgoWaking" },
            },
          },
          recovering: {
            tags: "child",
            on: {
              "turn.done": { target: "idle", actions: "settleInterrupted" },
              "abort.requested": { actions: "abortHeldPrompt" },
            },
          },
          running: {
            tags: "child",
            entry: ["startTrace", "noteRunStart", "watchTime"],
            exit: "release",
            on: {
              "trace.done": { target: "idle", actions: ["noteRunEnd", "stopWarmingAtLimit"] },
              "compaction.requested": { actions: ["rememberCompaction", "abortRun"] },
              "timer.elapsed": { actions: ["abortCompaction", "stopAtTimeLimit"] },
              "abort.requested": { actions: "abortCompaction" },
            },
          },
          compacting: {
            tags: "child",
            entry: ["startCompaction", "forgetCompaction"],
            on: { "summary.done": "idle", "abort.requested": { actions: "abortHeldPrompt" } },
          },
          moving: {
            initial: "leaving",
            exit: "forgetMove",
            states: {
              summarizing: {
                tags: "child",
                entry: "startBranchSummary",
                on: {
                  "summary.done": [
                    { guard: "summaryWasWritten", target: "leaving", actions: "keepSummary" },
                    { target: "#session.open.idle" },
                  ],
                  "abort.requested": { actions: "abortHeldPrompt" },
                },
              },
              leaving: { always: [{ guard: "bringsFiles", target: "restoring" }, { target: "arrived" }] },
              // Files and conversation move together, so an abort lets the files finish.
              restoring: {
                tags: "effect",
                entry: "restoreFiles",
                exit: "endRestoring",
                on: {
                  "files.restored": { target: "arrived", actions: "noteRestored" },
                  "abort.requested": { actions: "abortHeldPrompt" },
                  ...onTrouble({ target: "#session.open.idle", actions: "reportTrouble" }),
                },
              },
              arrived: { entry: ["arrive", "leaveJobsBehind"], always: "#session.open.idle" },
            },
          },
        },
      },
    },
  });

import { assign, setup } from "xstate";
import { DEFAULT_POLICY } from "../events/default-policy.ts";
import type { EntryDraft } from "../events/entries.ts";
import type { EventOf, Queued } from "../events/events.ts";
import type { Policy } from "../events/policy.ts";
import {
  announce,
  type ChartEvent,
  expect,
  hurry,
  type Order,
  onTrouble,
  perform,
  spawn,
  troubleOf,
  type WaitTag,
} from "./kit.ts";
import { inLanes } from "./queue.ts";
import type { SummaryInput } from "./summary.ts";
import type { TraceInput } from "./trace.ts";
import type { TurnInput } from "./turn.ts";

export interface SessionContext {
  policy: Policy;
  queue: Queued[];
  move?: Pick<EventOf<"move.requested">, "toId" | "withFiles" | "cause"> & { summary?: EntryDraft };
  /** An abort came while a prompt waited for a summary, a move or a recovery to end. */
  promptIsAborted: boolean;
  isTracing: boolean;
}

const INTERRUPTED = "reprise stopped before this run had ended.";

function hasPrompt({ context }: { context: SessionContext }): boolean {
  return inLanes(context.queue, "prompt").length > 0;
}

function delivered(ids: number[]): Order[] {
  return ids.length ? [announce({ type: "messages.delivered", ids })] : [];
}

/** Owns the policy and the queue, and lets one thing at a time change the conversation. */
export const sessionChart = setup({
  types: { context: {} as SessionContext, events: {} as ChartEvent, tags: {} as WaitTag },
  guards: {
    leftTurnOpen: ({ event }) => expect(event, "session.opened").unfinished?.turn !== undefined,
    leftTraceOpen: ({ event }) => expect(event, "session.opened").unfinished !== undefined,
    hasPrompt,
    hasAside: ({ context }) => inLanes(context.queue, "aside").length > 0,
    isNoPrompt: ({ event }) => expect(event, "message.queued").lane !== "prompt",
    // One prompt may wait for a summary, a move or a recovery. None may wait for a trace: that is a follow-up.
    promptMayWait: ({ context }) => !context.isTracing && !hasPrompt({ context }),
    hasReport: ({ event }) => expect(event, "job.ended").report !== undefined,
    wantsSummary: ({ event }) => expect(event, "move.requested").summarize,
    summaryWasWritten: ({ event }) => expect(event, "summary.done").report.outcome === "written",
    bringsFiles: ({ context }) => context.move?.withFiles === true,
  },
  actions: {
    reset: assign(({ event }) => {
      const { policy, queue } = expect(event, "session.opened");
      return { policy, queue };
    }),
    setPolicy: assign({ policy: ({ event }) => expect(event, "policy.changed").policy }),
    enqueue: assign({
      queue: ({ context, event }) => [
        ...context.queue,
        { id: event.world.seq, lane: event.type === "message.queued" ? event.lane : "aside" },
      ],
    }),
    dequeue: assign({
      queue: ({ context, event }) => context.queue.filter(({ id }) => !expect(event, "queue.taken").ids.includes(id)),
    }),
    takeBack: assign({
      queue: ({ context }) => context.queue.filter(({ lane }) => lane !== "steer" && lane !== "followUp"),
    }),
    deliverAsides: ({ context }) => delivered(inLanes(context.queue, "aside")),
    dropAsides: assign({ queue: ({ context }) => context.queue.filter(({ lane }) => lane !== "aside") }),
    deliverPrompts: ({ context }) => delivered(inLanes(context.queue, "prompt")),
    dropPrompts: assign({ queue: ({ context }) => context.queue.filter(({ lane }) => lane !== "prompt") }),
    abortHeldPrompt: assign({ promptIsAborted: hasPrompt }),
    noteTraceStart: assign({ promptIsAborted: false, isTracing: true }),
    noteTraceEnd: assign({ isTracing: false }),
    recoverTurn: ({ event }) => {
      const crashed = expect(event, "session.opened").unfinished?.turn;
      return spawn("turn", { crashed } satisfies TurnInput, crashed?.actor);
    },
    settleInterrupted: () => announce({ type: "trace.settled", outcome: "interrupted", reason: INTERRUPTED }),
    startTrace: ({ context, event }) => {
      const owesReply = event.type === "trace.resumed" && event.owesReply;
      return spawn("trace", { owesReply, aborted: context.promptIsAborted } satisfies TraceInput);
    },
    startCompaction: ({ event }) => {
      const { instructions } = expect(event, "compaction.requested");
      return spawn("summary", { cause: "manual", instructions } satisfies SummaryInput);
    },
    rememberMove: assign({
      move: ({ event }) => {
        const { toId, withFiles, cause } = expect(event, "move.requested");
        return { toId, withFiles, cause };
      },
    }),
    startBranchSummary: ({ event }) => {
      const { instructions, toId } = expect(event, "move.requested");
      return spawn("summary", { cause: "branch", instructions, toId } satisfies SummaryInput);
    },
    keepSummary: assign({
      move: ({ context, event }) =>
        context.move && { ...context.move, summary: expect(event, "summary.done").report.entry },
    }),
    restoreFiles: ({ context }) => perform({ type: "restoreFiles", toId: context.move?.toId ?? null }),
    hurry,
    reportTrouble: ({ event }) =>
      announce({ type: "notice.raised", level: "error", message: troubleOf(event, "Restoring files") }),
    arrive: ({ context: { move } }) => [
      announce({ type: "tree.moved", toId: move?.toId ?? null, cause: move?.cause }),
      ...(move?.summary ? [announce({ type: "entry.added", entry: move.summary })] : []),
    ],
    forgetMove: assign({ move: undefined }),
  },
}).createMachine({
  id: "session",
  context: { policy: DEFAULT_POLICY, queue: [], promptIsAborted: false, isTracing: false },
  initial: "closed",
  states: {
    closed: {
      on: {
        "session.opened": [
          { guard: "leftTurnOpen", target: "open.recovering", actions: ["reset", "recoverTurn"] },
          {
            guard: "leftTraceOpen",
            target: "open.idle",
            actions: ["reset", "deliverPrompts", "dropPrompts", "settleInterrupted"],
          },
          { target: "open.idle", actions: "reset" },
        ],
      },
    },
    open: {
      initial: "idle",
      on: {
        "policy.changed": { actions: "setPolicy" },
        "message.queued": [
          { guard: "isNoPrompt", actions: "enqueue" },
          { guard: "promptMayWait", actions: "enqueue" },
        ],
        "queue.taken": { actions: "dequeue" },
        "queue.cleared": { actions: "takeBack" },
        "job.ended": [{ guard: "hasReport", actions: "enqueue" }, {}],
        "job.started": {},
        "shell.started": {},
        "entry.appended": {},
      },
      states: {
        idle: {
          always: [
            { guard: "hasAside", actions: ["deliverAsides", "dropAsides"] },
            { guard: "hasPrompt", target: "running" },
          ],
          on: {
            "trace.resumed": "running",
            "compaction.requested": "compacting",
            "move.requested": [
              { guard: "wantsSummary", target: "moving.summarizing", actions: "rememberMove" },
              { target: "moving.leaving", actions: "rememberMove" },
            ],
            "entry.imported": {},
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
          entry: ["startTrace", "noteTraceStart"],
          exit: "noteTraceEnd",
          on: {
            "trace.done": "idle",
            "abort.requested": {},
          },
        },
        compacting: {
          tags: "child",
          entry: "startCompaction",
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
              on: {
                "files.restored": "arrived",
                "abort.requested": { actions: ["abortHeldPrompt", "hurry"] },
                ...onTrouble({ target: "#session.open.idle", actions: "reportTrouble" }),
              },
            },
            arrived: { entry: "arrive", always: "#session.open.idle" },
          },
        },
      },
    },
  },
});

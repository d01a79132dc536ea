import { type AnyStateMachine, assign, setup } from "xstate";
import { callActor } from "../events/actor-names.ts";
import { textOf, toolCallsOf } from "../events/content.ts";
import type { Unfinished } from "../events/events.ts";
import type { AssistantMessage, Failure, ToolCall } from "../events/messages.ts";
import { type BatchCall, PROPOSED, startable, updated } from "./batch.ts";
import {
  announce,
  askHook,
  type ChartEvent,
  deliver,
  expect,
  isHooked,
  type Order,
  onTrouble,
  pausesIn,
  perform,
  propose,
  release,
  stopWarming,
  tell,
  tellParent,
  troubleOf,
  type WaitTag,
} from "./kit.ts";
import { silence } from "./retry.ts";
import type { TurnReport } from "./signals.ts";
import { callFingerprint, type ToolInput } from "./tool.ts";

export interface TurnInput {
  /** The queued messages that enter before this turn's request. */
  incoming?: number[];
  /** The turn that a dead process left open. It makes no model call, and only sees its calls answered. */
  crashed?: Unfinished["turn"];
}

interface TurnContext extends TurnInput {
  failure?: Failure;
  reply: TurnReport["reply"];
  cost: number;
  proposed: Pick<ToolCall, "name" | "arguments">[];
  calls: BatchCall[];
}

type Args = { context: TurnContext; event: ChartEvent };

function kindOfReply({ stopReason, content }: AssistantMessage, endsInCall?: boolean): TurnReport["reply"] {
  if (stopReason === "length") return "cut";
  if (!textOf(content).trim()) return "empty";
  return endsInCall ? "textCall" : "whole";
}

function readReply(message: AssistantMessage, endsInCall?: boolean): Pick<TurnContext, "reply" | "proposed" | "calls"> {
  const proposed = toolCallsOf(message);
  return { reply: kindOfReply(message, endsInCall), proposed, calls: proposed.map(() => PROPOSED) };
}

function readyToStart({ context, event }: Args): number[] {
  return startable(context.calls, event.world.policy);
}

function proposals({ context: { calls, proposed, reply, crashed }, event }: Args, alone: boolean): Order[] {
  return calls.map((_, index) => {
    const call = proposed[index];
    const fingerprint = call ? callFingerprint(call) : 0;
    const replyWasCut = reply === "cut";
    const input: ToolInput = {
      index,
      name: call?.name,
      fingerprint,
      replyWasCut,
      crashed: crashed?.calls[index],
      alone,
    };
    return propose(input, callActor(event.world.self, index));
  });
}

function tellFirst(signal: "call.prepare" | "call.answer", isDue: (call: BatchCall) => boolean): (args: Args) => Order {
  return ({ context, event }) => tell(callActor(event.world.self, context.calls.findIndex(isDue)), { type: signal });
}

function abandon(stopReason: "error" | "aborted", errorMessage: string): Order[] {
  return [release(), announce({ type: "reply.abandoned", stopReason, errorMessage })];
}

const isUnprepared = (call: BatchCall): boolean => call.stage === "proposed";
const isUnanswered = (call: BatchCall): boolean => call.report === undefined;

/** Exactly one model call, and the tool calls of its reply. */
export const turnChart = (): AnyStateMachine =>
  setup({
    types: { context: {} as TurnContext, input: {} as TurnInput, events: {} as ChartEvent, tags: {} as WaitTag },
    guards: {
      crashedBeforeReply: ({ context }) => context.crashed?.replied === false,
      crashedAfterReply: ({ context }) => context.crashed?.replied === true,
      contextIsHooked: isHooked("transformContext"),
      replyIsHooked: isHooked("afterReply"),
      mayBeKeptCached: ({ event }) =>
        event.world.policy.warming !== undefined && Boolean(expect(event, "request.built").cacheMs),
      callFailed: ({ event }) => expect(event, "model.replied").failure !== undefined,
      replyWasRevised: ({ event }) => expect(event, "hook.answered").verdict.reply !== undefined,
      callsTools: ({ context }) => context.calls.length > 0,
      takesShortWay: ({ event }) =>
        toolCallsOf(expect(event, "model.replied").message).length === 1 &&
        !pausesIn(event, "turn.replied", "turn.runningTools"),
      isLastCall: ({ context, event }) => "index" in event && event.index === context.calls.length - 1,
      isLastToFinish: ({ context, event }) =>
        context.calls.every(
          ({ stage }, index) => stage === "finished" || index === expect(event, "call.finished").index,
        ),
    },
    actions: {
      open: ({ context }) => [announce({ type: "turn.started" }), ...deliver(context.incoming ?? [])],
      askTransformContext: askHook("transformContext"),
      askAfterReply: askHook("afterReply"),
      buildRequest: ({ event }) => perform({ type: "buildRequest" }, event.world.policy.deadlines.hookMs),
      callModel: ({ event }) => perform({ type: "callModel" }, event.world.policy.deadlines.modelIdleMs),
      stopWarming,
      keepCached: ({ event }) =>
        tell("session", { type: "request.sent", cacheMs: expect(event, "request.built").cacheMs ?? 0 }),
      noteReply: assign(({ event }) => {
        const { message, failure, endsInCall } = expect(event, "model.replied");
        return { failure, cost: message.usage.cost.total, ...(!failure && readReply(message, endsInCall)) };
      }),
      noteRevision: assign(({ event }) => readReply(expect(event, "hook.answered").verdict.reply as AssistantMessage)),
      keepReply: ({ context }) => (context.crashed ? [] : announce({ type: "reply.kept" })),
      noteSilence: assign({ failure: ({ event }) => silence(event.world) }),
      noteTrouble: assign({
        failure: ({ event }) => ({ kind: "fatal", message: troubleOf(event, "Building the request") }),
      }),
      abandonAsFailed: ({ context }) => abandon("error", context.failure?.message ?? ""),
      abandonAsAborted: () => abandon("aborted", "Aborted."),
      abandonAsInterrupted: () => abandon("aborted", "Interrupted: reprise stopped during this reply."),
      forgetCalls: assign({ calls: [] }),
      proposeCalls: (args) => proposals(args, false),
      proposeOnlyCall: (args) => proposals(args, true),
      prepareNext: tellFirst("call.prepare", isUnprepared),
      noteCleared: assign({
        calls: ({ context, event }) => {
          const { index, kind, sequential } = expect(event, "call.cleared");
          return updated(context.calls, index, { stage: "cleared", kind, sequential });
        },
      }),
      startCalls: (args) =>
        readyToStart(args).map((index) => tell(callActor(args.event.world.self, index), { type: "call.run" })),
      noteStarted: assign({
        calls: (args) => {
          const started = new Set(readyToStart(args));
          return args.context.calls.map((call, index) => (started.has(index) ? { ...call, stage: "running" } : call));
        },
      }),
      noteFinished: assign({
        calls: ({ context, event }) =>
          updated(context.calls, expect(event, "call.finished").index, { stage: "finished" }),
      }),
      answerNext: tellFirst("call.answer", isUnanswered),
      noteAnswered: assign({
        calls: ({ context, event }) => {
          const { index, report } = expect(event, "call.done");
          return updated(context.calls, index, { report });
        },
      }),
      report: ({ context: { failure, reply, cost, calls } }) => {
        const reports = calls.flatMap((call) => call.report ?? []);
        const total = reports.reduce((sum, report) => sum + report.cost, cost);
        return [
          announce({ type: "turn.ended" }),
          tellParent({ type: "turn.done", report: { failure, reply, cost: total, calls: reports } }),
        ];
      },
    },
  }).createMachine({
    id: "turn",
    context: ({ input }) => ({
      ...input,
      reply: "whole",
      cost: 0,
      proposed: [],
      calls: input.crashed?.calls.map(() => PROPOSED) ?? [],
    }),
    initial: "starting",
    on: { "abort.requested": { target: ".ended", actions: ["abandonAsAborted", "forgetCalls"] } },
    states: {
      starting: {
        on: {
          begin: [
            { guard: "crashedBeforeReply", target: "ended", actions: "abandonAsInterrupted" },
            { guard: "crashedAfterReply", target: "replied" },
            { guard: "contextIsHooked", target: "shaping", actions: "open" },
            { target: "building", actions: "open" },
          ],
        },
      },
      shaping: {
        tags: "effect",
        entry: "askTransformContext",
        on: { "hook.answered": "building", ...onTrouble("building") },
      },
      building: {
        tags: "effect",
        entry: "buildRequest",
        on: {
          "request.built": [
            { guard: "mayBeKeptCached", target: "calling", actions: ["stopWarming", "keepCached"] },
            { target: "calling", actions: "stopWarming" },
          ],
          ...onTrouble({ target: "ended", actions: ["noteTrouble", "abandonAsFailed"] }),
        },
      },
      calling: {
        tags: "effect",
        entry: "callModel",
        initial: "requesting",
        states: { requesting: { on: { "model.started": "streaming" } }, streaming: {} },
        on: {
          "model.replied": [
            { guard: "callFailed", target: "replied", actions: ["noteReply", "stopWarming"] },
            { guard: "replyIsHooked", target: "revising", actions: "noteReply" },
            { guard: "takesShortWay", target: "runningTool", actions: ["noteReply", "keepReply"] },
            { target: "replied", actions: "noteReply" },
          ],
          "deadline.passed": { target: "ended", actions: ["noteSilence", "abandonAsFailed"] },
          "effect.failed": { target: "ended", actions: ["noteTrouble", "abandonAsFailed"] },
        },
      },
      revising: {
        tags: "effect",
        entry: "askAfterReply",
        on: {
          "hook.answered": [
            { guard: "replyWasRevised", target: "replied", actions: "noteRevision" },
            { target: "replied" },
          ],
          ...onTrouble("replied"),
        },
      },
      replied: { entry: "keepReply", always: [{ guard: "callsTools", target: "runningTools" }, { target: "ended" }] },
      // One call needs no ordering. Like those of a batch, it hears an abort itself.
      runningTool: {
        tags: "child",
        entry: ["proposeOnlyCall", "prepareNext"],
        on: { "call.done": { target: "ended", actions: "noteAnswered" }, "abort.requested": {} },
      },
      runningTools: {
        tags: "child",
        entry: "proposeCalls",
        initial: "preparing",
        // The calls hear an abort themselves, and each still gets its answer.
        on: { "abort.requested": {} },
        states: {
          preparing: {
            entry: "prepareNext",
            on: {
              "call.cleared": [
                { guard: "isLastCall", target: "executing", actions: "noteCleared" },
                { actions: ["noteCleared", "prepareNext"] },
              ],
              "call.finished": [
                { guard: "isLastToFinish", target: "answering", actions: "noteFinished" },
                { guard: "isLastCall", target: "executing", actions: "noteFinished" },
                { actions: ["noteFinished", "prepareNext"] },
              ],
            },
          },
          executing: {
            entry: ["startCalls", "noteStarted"],
            on: {
              "call.finished": [
                { guard: "isLastToFinish", target: "answering", actions: "noteFinished" },
                { actions: ["noteFinished", "startCalls", "noteStarted"] },
              ],
            },
          },
          answering: {
            entry: "answerNext",
            on: {
              "call.done": [
                { guard: "isLastCall", target: "#turn.ended", actions: "noteAnswered" },
                { actions: ["noteAnswered", "answerNext"] },
              ],
            },
          },
        },
      },
      ended: { type: "final", entry: "report" },
    },
  });

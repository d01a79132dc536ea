import { type AnyStateMachine, and, assign, setup } from "xstate";
import { callActor } from "../events/actor-names.ts";
import { hash32 } from "../events/common/hash.ts";
import { errorResult } from "../events/content.ts";
import type { RefusalCause } from "../events/entries.ts";
import type { CrashedCall } from "../events/events.ts";
import type { PermissionMode } from "../events/guards.ts";
import type { ToolCall, ToolResult } from "../events/messages.ts";
import type { Traits } from "../events/subjects.ts";
import { kindOf } from "./batch.ts";
import {
  announce,
  askHook,
  type ChartEvent,
  expect,
  hurry,
  isHooked,
  onTrouble,
  pausesIn,
  perform,
  propose,
  release,
  tell,
  tellParent,
  troubleOf,
  type WaitTag,
} from "./kit.ts";
import { isStricter, type Judged, needsApproval, planForbids } from "./permission.ts";
import { declined, denial, hookFailure, nobodyToAsk, REFUSALS } from "./refusals.ts";
import type { CallReport } from "./signals.ts";

export interface ToolInput {
  index: number;
  name?: string;
  fingerprint: number;
  replyWasCut?: boolean;
  crashed?: CrashedCall;
  /** It is the only call of its reply, or another call made it. So it takes turns with nobody. */
  alone?: boolean;
}

interface ToolContext extends ToolInput, Traits {
  sequential: boolean;
  deadlineMs: number;
  argsWereChanged: boolean;
  aborted: boolean;
  /** Stands in for a result. */
  refusal?: { cause: RefusalCause; text: string };
  judged?: Judged;
  /** The mode in which the call was cleared to run. */
  clearedIn: PermissionMode;
  callsMade: number;
  callsOpen: number;
  report: CallReport;
}

export function callFingerprint({ name, arguments: args }: Pick<ToolCall, "name" | "arguments">): number {
  return hash32(name + JSON.stringify(args));
}

/** The same long output is saved under a new name each time, which makes no new result. */
function withResult(fingerprint: number, { content, details }: ToolResult): number {
  const savedAs = String((details as { fullOutputPath?: unknown } | null | undefined)?.fullOutputPath ?? "");
  return content.reduce(
    (hash, block) => hash32(block.type === "text" ? block.text.replace(savedAs, "") : block.data, hash),
    fingerprint,
  );
}

type Args = { context: ToolContext; event: ChartEvent };

function refusing(
  cause: RefusalCause,
  reason: string | ((args: Args) => string),
): (args: Args) => Partial<ToolContext> {
  return (args) => ({ refusal: { cause, text: typeof reason === "string" ? reason : reason(args) } });
}

/** Only the states after `judging` ask for it. */
function judgedOf({ judged }: ToolContext): Judged {
  return judged as Judged;
}

function blockage({ event }: Args): string {
  if (event.type === "deadline.passed")
    return hookFailure(event.waitingFor?.by ?? "a hook", "it did not answer in time.");
  if (event.type === "effect.failed") return hookFailure("a hook", event.message);
  const { errors, verdict } = expect(event, "hook.answered");
  return errors[0] ? hookFailure(errors[0].by, errors[0].message) : verdict.reason || REFUSALS.blocked;
}

/** The user's abort, and the end of the call that made this one, have the same effect. */
function onAbort<const Edge>(edge: Edge): { "abort.requested": Edge; "call.orphaned": Edge } {
  return { "abort.requested": edge, "call.orphaned": edge };
}

/** One tool call, from the model's proposal to its one answer. */
export const toolChart = (): AnyStateMachine =>
  setup({
    types: { context: {} as ToolContext, input: {} as ToolInput, events: {} as ChartEvent, tags: {} as WaitTag },
    guards: {
      isAlone: ({ context }) => context.alone === true,
      needsNoQueue: ({ context, event }) => context.alone === true && !pausesIn(event, "tool.queued"),
      wasAborted: ({ context }) => context.aborted,
      replyWasCut: ({ context }) => context.replyWasCut === true,
      endedBeforeCrash: ({ context: { crashed } }) => crashed?.stage === "ended" || crashed?.stage === "answered",
      finishedBeforeCrash: ({ context }) => context.crashed?.stage === "finished",
      mustNotRunAgain: ({ context: { crashed } }) => crashed?.readOnly === false,
      isNoLongerReadOnly: ({ context, event }) =>
        context.crashed !== undefined && expect(event, "tool.prepared").access !== "read",
      callIsHooked: isHooked("beforeToolCall"),
      hookBlocks: ({ event }) => {
        const { verdict, errors } = expect(event, "hook.answered");
        return verdict.block === true || errors.length > 0;
      },
      needsJudging: ({ context, event }) =>
        context.argsWereChanged || event.world.policy.judgesCalls || event.world.guards.mode !== "open",
      ruleDenies: ({ context }) => judgedOf(context).verdict === "deny",
      planForbids: ({ context, event }) => planForbids(judgedOf(context), event.world.guards.mode),
      needsNoApproval: ({ context, event }) => !needsApproval(judgedOf(context), event.world.guards.mode),
      mayAsk: ({ event }) => event.world.policy.canAsk,
      modeHasTightened: ({ context, event }) =>
        isStricter(event.world.guards.mode, context.clearedIn) &&
        context.access !== "read" &&
        context.subjects?.effect !== "looks",
      tightenedInPause: and([({ event }) => event.world.isHeld === true, "modeHasTightened"]),
      isApproved: ({ event }) => expect(event, "approval.decided").allow,
      hasOpenCalls: ({ context }) => context.callsOpen > 0,
      hasNoOpenCalls: ({ context }) => context.callsOpen === 0,
      needsOnlyAnswer: ({ context, event }) =>
        context.alone === true &&
        !isHooked("afterToolCall")({ event }) &&
        !pausesIn(event, "tool.finished", "tool.ended"),
      resultIsHooked: ({ context, event }) => context.refusal === undefined && isHooked("afterToolCall")({ event }),
    },
    actions: {
      release,
      hurry,
      admit: ({ context: { crashed } }) =>
        crashed?.stage === "ended" || crashed?.stage === "answered" ? [] : announce({ type: "tool.admitted" }),
      prepareCall: () => perform({ type: "prepareCall" }),
      noteTraits: assign(({ context, event }) => {
        const { name = context.name, access, subjects, sequential, deadlineMs } = expect(event, "tool.prepared");
        return { name, access, subjects, sequential, deadlineMs };
      }),
      noteJudgement: assign(({ context, event }) => {
        const { verdict, reason, reach, unapproved, subjects = context.subjects } = expect(event, "tool.judged");
        return { judged: { verdict, reason, reach, unapproved }, subjects };
      }),
      noteMode: assign({ clearedIn: ({ event }) => event.world.guards.mode }),
      waive: () => announce({ type: "tool.waived" }),
      askBeforeToolCall: askHook("beforeToolCall"),
      askAfterToolCall: ({ context, event }) => {
        const { hookMs, graceMs } = event.world.policy.deadlines;
        return perform({ type: "askHook", hook: "afterToolCall" }, context.aborted ? graceMs : hookMs);
      },
      noteVerdict: assign(({ context: { report }, event }) => {
        const { args, terminate = report.terminate, stop, reason } = expect(event, "hook.answered").verdict;
        const stopReason = stop ? (reason ?? "A hook ended the run.") : report.stopReason;
        return { argsWereChanged: args !== undefined, report: { ...report, terminate, stopReason } };
      }),
      judgeCall: () => perform({ type: "judgeCall" }),
      ask: () => announce({ type: "tool.asked" }),
      reportCleared: ({ context }) =>
        context.alone
          ? []
          : tellParent({
              type: "call.cleared",
              index: context.index,
              kind: kindOf(context),
              sequential: context.sequential,
            }),
      launch: ({ context }) => [
        announce({ type: "tool.launched" }),
        perform({ type: "runTool", changes: context.access !== "read" }, context.deadlineMs),
      ],
      makeCall: ({ context: { callsMade: index }, event }) => {
        const actor = callActor(event.world.self, index);
        return [
          propose(
            { index, name: expect(event, "tool.requested").call.name, fingerprint: 0, alone: true } satisfies ToolInput,
            actor,
          ),
          tell(actor, { type: "call.prepare" }),
        ];
      },
      countCall: assign(({ context }) => ({ callsMade: context.callsMade + 1, callsOpen: context.callsOpen + 1 })),
      noteCallDone: assign(({ context: { callsOpen, report }, event }) => {
        const { cost, stopReason = report.stopReason } = expect(event, "call.done").report;
        return { callsOpen: callsOpen - 1, report: { ...report, cost: report.cost + cost, stopReason } };
      }),
      orphanCalls: ({ context, event }) =>
        Array.from({ length: context.callsMade }, (_, index) =>
          tell(callActor(event.world.self, index), { type: "call.orphaned" }),
        ),
      noteResult: assign(({ context: { report }, event }) => {
        const { result } = expect(event, "tool.finished");
        const { usage, terminate = false, waits } = result;
        const cost = report.cost + (usage?.cost.total ?? 0);
        return {
          refusal: undefined,
          report: { ...report, fingerprint: withResult(report.fingerprint, result), cost, terminate, waits },
        };
      }),
      noteAbort: assign({ aborted: true }),
      refuseAsCut: assign(refusing("cut", REFUSALS.cut)),
      refuseAsAborted: assign(refusing("aborted", REFUSALS.aborted)),
      refuseAsInterrupted: assign(
        refusing("interrupted", ({ context }) =>
          context.crashed?.stage === "launched" ? REFUSALS.interrupted : REFUSALS.neverStarted,
        ),
      ),
      refuseAsInvalid: assign(refusing("invalid", ({ event }) => expect(event, "tool.rejected").error)),
      refuseAsBlocked: assign(refusing("blocked", blockage)),
      refuseOnTrouble: assign(refusing("trouble", ({ event }) => troubleOf(event, "Checking the call"))),
      refuseAsDenied: assign(refusing("denied", ({ context }) => denial(judgedOf(context).reason))),
      refuseAsUnasked: assign(refusing("denied", ({ context }) => nobodyToAsk(judgedOf(context).reason))),
      refuseAsDeclined: assign(refusing("denied", ({ event }) => declined(expect(event, "approval.decided").reason))),
      refuseForPlan: assign(refusing("denied", REFUSALS.planning)),
      refuseAsTightened: assign(refusing("denied", REFUSALS.tightened)),
      expectOverdue: assign(refusing("overdue", REFUSALS.overdue)),
      expectAborted: assign(refusing("aborted", REFUSALS.abortedWhileRunning)),
      end: ({ context: { refusal } }) =>
        announce({ type: "tool.ended", refusal: refusal && errorResult(refusal.text), cause: refusal?.cause }),
      reportFinished: ({ context: { index, alone } }) => (alone ? [] : tellParent({ type: "call.finished", index })),
      answer: ({ context: { index, report, crashed } }) => [
        ...(crashed?.stage === "answered" ? [] : [announce({ type: "tool.answered" })]),
        tellParent({ type: "call.done", index, report }),
      ],
    },
  }).createMachine({
    id: "tool",
    context: ({ input }) => ({
      ...input,
      access: "any",
      clearedIn: "open",
      sequential: false,
      deadlineMs: 0,
      argsWereChanged: false,
      aborted: false,
      callsMade: 0,
      callsOpen: 0,
      report: { fingerprint: input.fingerprint, cost: 0, terminate: false },
    }),
    initial: "proposed",
    states: {
      proposed: {
        tags: "parent",
        exit: "admit",
        on: {
          "call.prepare": [
            { guard: "endedBeforeCrash", target: "ended", actions: "reportFinished" },
            { guard: "finishedBeforeCrash", target: "finished" },
            { guard: "mustNotRunAgain", target: "interrupted" },
            { guard: "replyWasCut", target: "finished", actions: "refuseAsCut" },
            { guard: "wasAborted", target: "finished", actions: "refuseAsAborted" },
            { target: "checking" },
          ],
          "abort.requested": { actions: "noteAbort" },
        },
      },
      interrupted: { entry: "refuseAsInterrupted", always: "finished" },
      checking: {
        initial: "preparing",
        on: {
          ...onAbort({ target: "finished", actions: ["release", "refuseAsAborted"] }),
          ...onTrouble({ target: "finished", actions: "refuseOnTrouble" }),
          "tool.rejected": { target: "finished", actions: "refuseAsInvalid" },
        },
        states: {
          preparing: {
            tags: "effect",
            entry: "prepareCall",
            on: {
              "tool.prepared": [
                { guard: "isNoLongerReadOnly", target: "#tool.interrupted" },
                { guard: "callIsHooked", target: "gating", actions: "noteTraits" },
                { guard: "needsJudging", target: "judging", actions: "noteTraits" },
                { guard: "needsNoQueue", target: "#tool.running", actions: "noteTraits" },
                { target: "#tool.queued", actions: "noteTraits" },
              ],
            },
          },
          gating: {
            tags: "effect",
            entry: "askBeforeToolCall",
            on: {
              "hook.answered": [
                { guard: "hookBlocks", target: "#tool.finished", actions: ["noteVerdict", "refuseAsBlocked"] },
                { target: "gated", actions: "noteVerdict" },
              ],
              ...onTrouble({ target: "#tool.finished", actions: "refuseAsBlocked" }),
            },
          },
          gated: { always: [{ guard: "needsJudging", target: "judging" }, { target: "#tool.queued" }] },
          judging: {
            tags: "effect",
            entry: "judgeCall",
            on: {
              "tool.judged": { target: "judged", actions: "noteJudgement" },
            },
          },
          judged: {
            always: [
              { guard: "ruleDenies", target: "#tool.finished", actions: "refuseAsDenied" },
              { guard: "planForbids", target: "#tool.finished", actions: "refuseForPlan" },
              { guard: "needsNoApproval", target: "#tool.queued" },
              { guard: "mayAsk", target: "asking" },
              { target: "#tool.finished", actions: "refuseAsUnasked" },
            ],
          },
          asking: {
            tags: "person",
            entry: "ask",
            on: {
              "guards.changed": { target: "judging", actions: "waive" },
              "approval.decided": [
                { guard: "isApproved", target: "#tool.queued" },
                { target: "#tool.finished", actions: "refuseAsDeclined" },
              ],
            },
          },
        },
      },
      queued: {
        tags: "parent",
        entry: ["noteMode", "reportCleared"],
        always: { guard: "isAlone", target: "running" },
        on: {
          "call.run": [
            { guard: "wasAborted", target: "finished", actions: "refuseAsAborted" },
            { guard: "modeHasTightened", target: "finished", actions: "refuseAsTightened" },
            { target: "running" },
          ],
          "abort.requested": { actions: "noteAbort" },
        },
      },
      running: {
        tags: "effect",
        entry: "launch",
        initial: "working",
        on: {
          "tool.finished": [
            { guard: "hasOpenCalls", target: "draining", actions: "noteResult" },
            { guard: "needsOnlyAnswer", target: "answered", actions: ["noteResult", "end"] },
            { target: "finished", actions: "noteResult" },
          ],
          "effect.failed": { target: "draining", actions: "refuseOnTrouble" },
          "call.done": { actions: "noteCallDone" },
        },
        states: {
          working: {
            on: {
              "guards.changed": {
                guard: "tightenedInPause",
                target: "#tool.finished",
                actions: ["release", "refuseAsTightened"],
              },
              "tool.requested": { actions: ["makeCall", "countCall"] },
              "deadline.passed": { target: "stopping", actions: "expectOverdue" },
              ...onAbort({ target: "stopping", actions: ["noteAbort", "expectAborted"] }),
            },
          },
          // A tool that is told to stop may still return what it has. One that does not is left behind.
          stopping: {
            entry: "hurry",
            on: {
              "deadline.passed": { target: "#tool.draining", actions: "release" },
              ...onAbort({ actions: "noteAbort" }),
            },
          },
        },
      },
      // The calls that this one made end with it.
      draining: {
        tags: "child",
        entry: "orphanCalls",
        always: { guard: "hasNoOpenCalls", target: "finished" },
        on: { "call.done": { actions: "noteCallDone" }, "abort.requested": { actions: "noteAbort" } },
      },
      finished: {
        entry: "reportFinished",
        always: [
          { guard: "resultIsHooked", target: "unreviewed" },
          { target: "ended", actions: "end" },
        ],
      },
      // A hook may be there to take secrets out of results, so an abort shortens the review and does not skip it.
      unreviewed: {
        tags: "parent",
        always: { guard: "isAlone", target: "reviewing" },
        on: { "call.answer": "reviewing", "abort.requested": { actions: "noteAbort" } },
      },
      reviewing: {
        tags: "effect",
        entry: "askAfterToolCall",
        exit: "end",
        on: {
          "hook.answered": { target: "answered", actions: "noteVerdict" },
          ...onTrouble("answered"),
          ...onAbort({ actions: "hurry" }),
        },
      },
      ended: {
        tags: "parent",
        always: { guard: "isAlone", target: "answered" },
        on: { "call.answer": "answered", "abort.requested": {} },
      },
      answered: { type: "final", entry: "answer" },
    },
  });

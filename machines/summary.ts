import { type AnyStateMachine, assign, setup } from "xstate";
import { addUsage, NO_USAGE, textOf, toolCallsOf } from "../events/content.ts";
import type { EntryDraft } from "../events/entries.ts";
import type { SummaryPlan } from "../events/events.ts";
import type { SummaryCause } from "../events/facts.ts";
import type { AssistantMessage, Failure, Usage } from "../events/messages.ts";
import {
  announce,
  type ChartEvent,
  expect,
  isHooked,
  type Order,
  onTrouble,
  perform,
  release,
  tellParent,
  troubleOf,
  type WaitTag,
} from "./kit.ts";
import { applyRemedy, backOff, explain, MOST_REMEDIES, mayRetry, silence } from "./retry.ts";
import type { SummaryReport } from "./signals.ts";

export interface SummaryInput {
  cause: SummaryCause;
  instructions?: string;
  /** It was aborted while it waited for a run to end. */
  aborted?: boolean;
  /** For a branch, where the session is moving to. */
  toId?: string | null;
}

interface SummaryContext extends SummaryInput {
  plan: SummaryPlan;
  /** How much of the transcript `text` covers. */
  doneChars: number;
  text: string;
  details?: unknown;
  usage: Usage;
  model?: Pick<AssistantMessage, "provider" | "model">;
  failure?: Failure;
  retries: number;
}

export const NOTHING_TO_COMPACT = "There is nothing to compact yet.";

/** Below this, a provider that still refuses the size refuses something else. */
const SMALLEST_PIECE_CHARS = 4000;

const NO_PLAN: SummaryPlan = {
  chars: 0,
  pieceChars: 0,
  firstKeptEntryId: null,
  fromId: null,
  tokensBefore: 0,
  files: { readFiles: [], modifiedFiles: [] },
};

function pieceOf({ plan, doneChars }: SummaryContext): [number, number] {
  return [doneChars, Math.min(doneChars + plan.pieceChars, plan.chars)];
}

const SECTION = /^[#*_\s\d.]*(goal|constraints|progress|key decisions|next steps|critical context)\b/im;

/** A summary that was cut or is empty would lose history, so it counts as a failure. */
function faultOf(message: AssistantMessage, { instructions }: SummaryContext): Failure | undefined {
  if (message.stopReason === "length")
    return { kind: "fatal", message: "The summary was cut off at the output limit." };
  if (toolCallsOf(message).length)
    return { kind: "fatal", message: "The model went on with the work instead of writing a summary." };
  const text = textOf(message.content);
  if (!text.trim()) return { kind: "fatal", message: "The model wrote an empty summary." };
  // The user's own instructions may ask for another form, and models translate headings.
  return instructions || SECTION.test(text) || (text.match(/^#{1,3} \S/gm) ?? []).length > 1
    ? undefined
    : { kind: "fatal", message: "The model's reply has none of a summary's sections." };
}

function entryOf({ cause, plan, text, usage, details }: SummaryContext): EntryDraft {
  const { files, fromId, firstKeptEntryId, tokensBefore, verbatim } = plan;
  const written = { summary: text, files, usage, details };
  return cause === "branch"
    ? { type: "branchSummary", ...written, fromId }
    : { type: "compaction", ...written, firstKeptEntryId, tokensBefore, verbatim };
}

function conclude(context: SummaryContext, report: Omit<SummaryReport, "cost">): Order[] {
  const { outcome, errorMessage } = report;
  const { model, usage } = context;
  const wasted = outcome !== "written" && model && usage.totalTokens > 0;
  return [
    ...(wasted ? [announce({ type: "entry.added", entry: { type: "usage", kind: "summary", ...model, usage } })] : []),
    announce({ type: "summary.ended", outcome, errorMessage }),
    tellParent({ type: "summary.done", report: { ...report, cost: usage.cost.total } }),
  ];
}

/** Writes the summary for a compaction or for a branch that is left, in as many pieces as the window asks for. */
export const summaryChart = (): AnyStateMachine =>
  setup({
    types: { context: {} as SummaryContext, input: {} as SummaryInput, events: {} as ChartEvent, tags: {} as WaitTag },
    guards: {
      wasAborted: ({ context }) => context.aborted === true,
      branchIsEmpty: ({ context, event }) =>
        context.cause === "branch" && expect(event, "summary.planned").plan.chars === 0,
      nothingToCompact: ({ event }) => expect(event, "summary.planned").plan.chars === 0,
      compactionIsHooked: ({ context, event }) => context.cause !== "branch" && isHooked("beforeCompaction")({ event }),
      hookCancels: ({ event }) => expect(event, "hook.answered").verdict.cancel === true,
      hookWroteSummary: ({ event }) => Boolean(expect(event, "hook.answered").verdict.summary?.trim()),
      mayRetry: ({ context, event }) => mayRetry(context.failure, context.retries, event.world),
      // Where the request is too large, a smaller piece serves better than a shorter summary.
      hasRemedy: ({ context: { failure, retries } }) =>
        failure?.remedy !== undefined && failure.kind !== "overflow" && retries < MOST_REMEDIES,
      mayHalvePiece: ({ context }) => {
        const [from, to] = pieceOf(context);
        return context.failure?.kind === "overflow" && to - from >= 2 * SMALLEST_PIECE_CHARS;
      },
      callFailed: ({ context }) => context.failure !== undefined,
      hasMorePieces: ({ context }) => pieceOf(context)[1] < context.plan.chars,
    },
    actions: {
      release,
      announceStart: ({ context: { cause, instructions, toId } }) =>
        announce({ type: "summary.started", cause, instructions, toId }),
      plan: ({ context: { cause } }) => perform({ type: "planSummary", cause }),
      notePlan: assign({ plan: ({ event }) => expect(event, "summary.planned").plan }),
      noteNothingToCompact: assign({ failure: { kind: "fatal", message: NOTHING_TO_COMPACT } }),
      // This hook may write the summary with a model of its own, so it gets as long as a tool does.
      askBeforeCompaction: ({ event }) =>
        perform({ type: "askHook", hook: "beforeCompaction" }, event.world.policy.deadlines.toolMs),
      takeHookSummary: assign(({ context: { plan }, event }) => {
        const {
          summary,
          details,
          usage = NO_USAGE,
          firstKeptEntryId = plan.firstKeptEntryId,
        } = expect(event, "hook.answered").verdict;
        return { text: summary, details, usage, plan: { ...plan, firstKeptEntryId } };
      }),
      buildRequest: ({ context }) => perform({ type: "buildRequest", piece: pieceOf(context) }),
      callModel: ({ event }) => perform({ type: "callModel" }, event.world.policy.deadlines.modelIdleMs),
      noteReply: assign(({ context, event }) => {
        const { message, failure = faultOf(message, context) } = expect(event, "model.replied");
        const model = { provider: message.provider, model: message.model };
        return { failure, model, usage: addUsage(context.usage, message.usage), text: textOf(message.content).trim() };
      }),
      noteSilence: assign({ failure: ({ event }) => silence(event.world) }),
      noteTrouble: assign({
        failure: ({ event }) => ({ kind: "fatal", message: troubleOf(event, "Preparing the summary") }),
      }),
      applyRemedy: ({ context }) => applyRemedy(context.failure),
      countRetry: assign({ retries: ({ context }) => context.retries + 1 }),
      backOff: ({ context, event }) => backOff(context.failure, context.retries, event.world),
      halvePiece: assign({
        plan: ({ context }) => ({ ...context.plan, pieceChars: (pieceOf(context)[1] - context.doneChars) >> 1 }),
      }),
      announceAdvance: () => announce({ type: "summary.advanced" }),
      advance: assign(({ context }) => ({ doneChars: pieceOf(context)[1], retries: 0 })),
      reportWritten: ({ context }) => {
        const entry = context.text ? entryOf(context) : undefined;
        if (entry?.type !== "compaction") return conclude(context, { outcome: "written", entry });
        return [announce({ type: "entry.added", entry }), ...conclude(context, { outcome: "written" })];
      },
      reportAborted: ({ context }) => conclude(context, { outcome: "aborted" }),
      reportFailed: ({ context, event }) =>
        conclude(context, {
          outcome: "failed",
          errorMessage: context.failure && explain(context.failure, event.world),
        }),
    },
  }).createMachine({
    id: "summary",
    context: ({ input }) => ({ ...input, plan: NO_PLAN, doneChars: 0, text: "", usage: NO_USAGE, retries: 0 }),
    initial: "starting",
    on: {
      "abort.requested": { target: ".aborted", actions: "release" },
      ...onTrouble({ target: ".failed", actions: "noteTrouble" }),
    },
    states: {
      starting: {
        exit: "announceStart",
        on: { begin: [{ guard: "wasAborted", target: "aborted" }, { target: "planning" }] },
      },
      planning: {
        tags: "effect",
        entry: "plan",
        on: {
          "summary.planned": [
            { guard: "branchIsEmpty", target: "written" },
            { guard: "nothingToCompact", target: "failed", actions: "noteNothingToCompact" },
            { guard: "compactionIsHooked", target: "consulting", actions: "notePlan" },
            { target: "building", actions: "notePlan" },
          ],
        },
      },
      consulting: {
        tags: "effect",
        entry: "askBeforeCompaction",
        on: {
          "hook.answered": [
            { guard: "hookCancels", target: "aborted" },
            { guard: "hookWroteSummary", target: "written", actions: "takeHookSummary" },
            { target: "building" },
          ],
          "deadline.passed": "building",
        },
      },
      building: { tags: "effect", entry: "buildRequest", on: { "request.built": "calling" } },
      calling: {
        tags: "effect",
        entry: "callModel",
        on: {
          "model.replied": { target: "weighing", actions: "noteReply" },
          "deadline.passed": { target: "weighing", actions: "noteSilence" },
        },
      },
      weighing: {
        always: [
          { guard: "hasRemedy", target: "building", actions: ["applyRemedy", "countRetry"] },
          { guard: "mayRetry", target: "backingOff", actions: "countRetry" },
          { guard: "mayHalvePiece", target: "building", actions: "halvePiece" },
          { guard: "callFailed", target: "failed" },
          { guard: "hasMorePieces", target: "building", actions: ["announceAdvance", "advance"] },
          { target: "written" },
        ],
      },
      backingOff: {
        tags: "effect",
        entry: "backOff",
        on: { "timer.elapsed": "building", "retry.abandoned": { target: "failed", actions: "release" } },
      },
      written: { type: "final", entry: "reportWritten" },
      aborted: { type: "final", entry: "reportAborted" },
      failed: { type: "final", entry: "reportFailed" },
    },
  });

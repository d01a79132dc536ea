import { memo } from "../events/common/memo.ts";
import { asContent, textOf } from "../events/content.ts";
import type { ContextPieces, SummaryPlan } from "../events/events.ts";
import type { Message, ProviderMessage } from "../events/messages.ts";
import type { ModelRequest, ModelSpec } from "../events/model.ts";
import { clampThinking } from "../events/thinking.ts";
import { amended } from "./amendments.ts";
import { sourceOf } from "./compaction.ts";
import { toProviderMessages } from "./context.ts";
import { contextOf, providerMessagesOf } from "./live-context.ts";
import { cacheAnchorsOf } from "./shelving.ts";
import type { SessionState } from "./state.ts";
import { summaryPrompt, summaryRoom, transcriptOf } from "./summary-request.ts";
import { contextTokens } from "./tokens.ts";
import type { Tree } from "./tree.ts";

const LEAST_OUTPUT_TOKENS = 1024;
const ESTIMATE_MARGIN = 0.15;
const NO_TOOLS = [] as const;

const recordedText = memo((message: Message) => JSON.stringify(message));

/** A changed context in terms of the original, so that the log does not repeat the history at every turn. */
export function piecesOf(original: readonly Message[], changed: readonly Message[]): ContextPieces | undefined {
  let places: Map<string, number> | undefined;
  const pieces: ContextPieces = [];
  let expected = 0;
  for (const message of changed) {
    const next = original[expected];
    const text = JSON.stringify(message);
    const isNext = next !== undefined && recordedText(next) === text;
    if (!isNext) places ??= new Map(original.map((other, index) => [recordedText(other), index]));
    const index = isNext ? expected : places?.get(text);
    const last = pieces.at(-1);
    if (index === undefined) pieces.push(message);
    else if (Array.isArray(last) && last[1] === index) last[1]++;
    else pieces.push([index, index + 1]);
    if (index !== undefined) expected = index + 1;
  }
  const [only] = pieces;
  const isSame = pieces.length === 1 && Array.isArray(only) && only[0] === 0 && only[1] === original.length;
  return isSame ? undefined : pieces;
}

export function modelOf({ branch }: SessionState): ModelSpec {
  if (!branch.model) throw new Error("No model is selected.");
  return branch.model;
}

/** Some services count the output limit against the window, so it is lowered to the room that is left. */
function outputRoom({ branch, activity: { policy, trace } }: SessionState, model: ModelSpec): number {
  const { tokens, counted } = contextTokens(branch);
  const room = Math.floor(model.contextWindow - tokens - (tokens - counted) * ESTIMATE_MARGIN);
  // Near the end of the window, the margin must not take all the room.
  const margin = Math.min(Math.floor(tokens * (policy.outputMargin ?? 0)), room >> 1);
  return Math.min(model.maxTokens, trace?.maxTokens ?? Infinity, Math.max(room - margin, LEAST_OUTPUT_TOKENS));
}

export function systemPromptOf({ activity, branch }: SessionState): string {
  return activity.turn?.systemPrompt ?? activity.trace?.systemPrompt ?? branch.systemPrompt ?? "";
}

function turnMessages({ branch, activity: { turn, policy } }: SessionState, model: ModelSpec): ProviderMessage[] {
  if (!turn?.context) return providerMessagesOf(branch, model, policy.blockImages);
  const original = contextOf(branch);
  const shaped = turn.context.flatMap((piece) => (Array.isArray(piece) ? original.slice(...piece) : [piece]));
  return toProviderMessages(shaped, model, policy.blockImages);
}

/** The last messages before these. A message keeps its time on its way into a request. */
function cacheMarksIn(messages: readonly ProviderMessage[], anchors: readonly Message[]): number[] {
  const marks = anchors.map(({ timestamp }) => messages.findIndex((message) => message.timestamp === timestamp) - 1);
  return [...new Set(marks)].filter((index) => index >= 0);
}

function turnRequest(state: SessionState): ModelRequest {
  const { branch, activity } = state;
  const { cacheRetention, thinkingBudgets } = activity.policy;
  const model = modelOf(state);
  const messages = turnMessages(state, model);
  const cacheMarks = model.promptCache && !activity.turn?.context ? cacheMarksIn(messages, cacheAnchorsOf(state)) : [];
  return {
    model,
    ...(cacheMarks.length > 0 && { cacheMarks }),
    systemPrompt: systemPromptOf(state).toWellFormed(),
    tools: branch.tools ?? NO_TOOLS,
    messages,
    thinkingLevel: clampThinking(model, branch.thinkingLevel ?? "off"),
    thinkingBudgets,
    maxTokens: outputRoom(state, model),
    cacheRetention,
    sessionId: state.header.id,
  };
}

const transcripts = new WeakMap<SummaryPlan, { text: string; previous?: string }>();

function summaryRequest(state: SessionState, piece: [number, number], tree: () => Tree): ModelRequest {
  const { summary } = state.activity;
  if (!summary?.plan?.wording) throw new Error("The log does not hold the wording of this summary's request.");
  const { plan, soFar } = summary;
  const { wording } = summary.plan;
  let transcript = transcripts.get(plan);
  if (!transcript) {
    const { messages, previous } = sourceOf(state, plan, tree);
    transcript = { text: transcriptOf(messages), previous };
    transcripts.set(plan, transcript);
  }
  const previous = soFar ? textOf(soFar.content) : transcript.previous;
  const prompt = summaryPrompt(wording, transcript.text.slice(...piece), previous);
  const model = modelOf(state);
  return {
    model,
    systemPrompt: wording.system,
    tools: NO_TOOLS,
    messages: toProviderMessages([{ role: "user", content: asContent(prompt), timestamp: 0 }], model),
    thinkingLevel: clampThinking(model, "off"),
    maxTokens: Math.min(
      summaryRoom(model).outputTokens,
      summary.maxTokens ?? state.activity.trace?.maxTokens ?? Infinity,
    ),
    cacheRetention: "none",
    sessionId: state.header.id,
  };
}

/** The request that this state calls for: a turn's, or with `piece`, that of the summary under way. */
export function requestOf(state: SessionState, piece: [number, number] | undefined, tree: () => Tree): ModelRequest {
  return piece ? summaryRequest(state, piece, tree) : amended(turnRequest(state));
}

/** Whether the log holds all that this request needs. Format 1 did not record the wording of a summary's. */
export function canRebuild({ branch, activity }: SessionState, piece: [number, number] | undefined): boolean {
  return branch.model !== undefined && (!piece || activity.summary?.plan?.wording !== undefined);
}

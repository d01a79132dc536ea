import { klona } from "klona/json";
import { schemaFault } from "../../../events/common/config-text.ts";
import { messageOf } from "../../../events/common/errors.ts";
import type { Fields } from "../../../events/common/json.ts";
import type { EntryDraft } from "../../../events/entries.ts";
import { type EventOf, Verdict } from "../../../events/events.ts";
import type { Message } from "../../../events/messages.ts";
import type { HookName } from "../../../events/policy.ts";
import type { CacheContext } from "../../../machines/cache.ts";
import type { TraceContext } from "../../../machines/trace-rules.ts";
import { sourceOf } from "../../../projections/compaction.ts";
import { messagesOf } from "../../../projections/conversation.ts";
import { contextOf } from "../../../projections/live-context.ts";
import { callAt } from "../../../projections/open-calls.ts";
import { piecesOf, systemPromptOf } from "../../../projections/request.ts";
import type { Hooks } from "../hooks.ts";
import type { Report, Work } from "./effect.ts";
import { openCall } from "./tool-call.ts";

type Answered = Pick<EventOf<"hook.answered">, "by" | "errors">;

/**
 * Asks each party in turn. `take` gets each answer and may change `input` for the next party, or return false to ask
 * no further. A party that throws is noted and passed over.
 */
export async function askParties<Input extends Fields>(
  work: Work,
  hook: keyof Hooks,
  input: Input,
  take: (answer: Fields) => unknown,
): Promise<Answered> {
  const answered: Answered = { by: [], errors: [] };
  for (const party of work.host.hooks()) {
    const ask = party[hook] as ((input: unknown) => unknown) | undefined;
    if (!ask) continue;
    work.waitingFor = { by: party.name, hook };
    try {
      const given = await ask.call(party, { ...input, signal: work.signal() });
      const answer = Object.entries((given === true ? { stop: true } : given) || {}).filter(
        ([, value]) => value !== undefined,
      );
      if (!answer.length) continue;
      answered.by.push(party.name);
      if (take(Object.fromEntries(answer)) === false) break;
    } catch (error) {
      answered.errors.push({ by: party.name, message: messageOf(error) });
      if (hook === "beforeToolCall") break;
    }
  }
  return answered;
}

function draftsIn({ model, thinkingLevel, entries = [], messages = [] }: Fields): EntryDraft[] {
  return [
    ...(model ? [{ type: "model", model }] : []),
    ...(thinkingLevel ? [{ type: "thinking", level: thinkingLevel }] : []),
    ...(entries as EntryDraft[]),
    ...(messages as Message[]).map((message) => ({ type: "message", message })),
  ] as EntryDraft[];
}

function lastExchange(messages: Message[]): Fields {
  const at = messages.findLastIndex(({ role }) => role === "assistant");
  return { reply: messages[at], toolResults: messages.slice(at).filter(({ role }) => role === "toolResult") };
}

function inputOf(work: Work, hook: HookName): Fields {
  const { session, effect } = work;
  const { state } = session;
  const { queue, turn, summary, calls } = state.activity;
  switch (hook) {
    case "beforeTrace":
      return {
        prompt: queue.find(({ lane }) => lane === "prompt")?.messages ?? [],
        systemPrompt: systemPromptOf(state),
      };
    case "prepareNextTurn":
      return { context: messagesOf(state.branch) };
    case "transformContext":
      return { messages: contextOf(state.branch), systemPrompt: systemPromptOf(state) };
    case "afterReply":
      return { reply: turn?.reply };
    case "beforeToolCall":
    case "afterToolCall": {
      const { call: toolCall, args, result, parent } = openCall(work);
      return {
        toolCall,
        args: session.unmasked(args),
        result,
        parentToolCallId: callAt(calls, parent)?.call.id,
      };
    }
    case "shouldStopAfterTurn":
      return { ...lastExchange(messagesOf(state.branch)), entries: [] };
    case "beforeSettle": {
      const trace = session.charts.live.get(effect.actor)?.snapshot.context as TraceContext | undefined;
      return { outcome: trace?.ending?.outcome ?? "completed", entries: [] };
    }
    case "beforeWarming":
      return { ...(session.charts.live.get(effect.actor)?.snapshot.context as CacheContext | undefined)?.decision };
    case "beforeCompaction": {
      const { cause: reason, instructions, plan } = summary ?? {};
      return { reason, instructions, plan, source: plan && sourceOf(state, plan, () => session.tree()) };
    }
  }
}

/** The fields of a verdict that each hook may set. */
const SETS: Record<HookName, (keyof Verdict)[]> = {
  beforeTrace: ["systemPrompt"],
  prepareNextTurn: [],
  transformContext: ["systemPrompt"],
  afterReply: ["reply"],
  beforeToolCall: ["block", "reason", "args", "terminate", "stop"],
  afterToolCall: ["content", "details", "structuredContent", "isError", "usage", "terminate", "stop", "reason"],
  shouldStopAfterTurn: ["stop", "reason", "continue"],
  beforeSettle: ["continue"],
  beforeWarming: ["warm"],
  beforeCompaction: ["cancel", "summary", "firstKeptEntryId", "details", "usage"],
};

const ADD_ENTRIES: HookName[] = ["prepareNextTurn", "shouldStopAfterTurn", "beforeSettle"];

/** The verdict with one more party's answer in it. It throws if that answer could not be recorded. */
function withAnswer(verdict: Verdict, hook: HookName, answer: Fields): Verdict {
  const given: Verdict = Object.fromEntries(
    SETS[hook].flatMap((field) => (field in answer ? [[field, answer[field]]] : [])),
  );
  if (hook === "beforeTrace" || hook === "transformContext") given.messages = answer.messages as Message[] | undefined;
  if (ADD_ENTRIES.includes(hook)) given.entries = draftsIn(answer);
  const fault = schemaFault(Verdict, given);
  if (fault) throw new Error(`Its answer is malformed: ${fault.message}`);
  const joined = <Item>(earlier: Item[] = [], later: Item[] = []): Item[] | undefined =>
    earlier.length || later.length ? [...earlier, ...later] : undefined;
  const messages = hook === "beforeTrace" ? joined(verdict.messages, given.messages) : undefined;
  return {
    ...verdict,
    ...given,
    ...(verdict.stop && { stop: true }),
    messages,
    entries: joined(verdict.entries, given.entries),
  };
}

export async function askHook(work: Work, hook: HookName): Promise<Report> {
  // Hooks get copies, so that nothing changes in the session but through a recorded verdict.
  const input = klona(inputOf(work, hook));
  let verdict: Verdict = {};
  const answered = await askParties(work, hook, input, (answer) => {
    verdict = withAnswer(verdict, hook, answer);
    for (const field of SETS[hook])
      if (field in answer) ((hook === "afterToolCall" ? input.result : input) as Fields)[field] = answer[field];
    if (hook === "transformContext") input.messages = answer.messages ?? input.messages;
    if (verdict.entries) input.entries = verdict.entries;
    return !verdict.block && !verdict.cancel;
  });
  if (hook === "transformContext")
    verdict.context = piecesOf(contextOf(work.session.state.branch), input.messages as Message[]);
  return { type: "hook.answered", hook, verdict, ...answered };
}

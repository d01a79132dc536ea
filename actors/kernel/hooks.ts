import type { EntryDraft } from "../../events/entries.ts";
import type { SummaryPlan, Verdict } from "../../events/events.ts";
import type { CompactionReason, Outcome } from "../../events/facts.ts";
import type { AssistantMessage, Message, ToolCall, ToolResult, ToolResultMessage } from "../../events/messages.ts";
import type { ModelSpec, ThinkingLevel } from "../../events/model.ts";
import { HookName } from "../../events/policy.ts";
import type { WarmingDecision } from "../../machines/cache.ts";
import type { SummarySource } from "../../projections/compaction.ts";
import type { StreamOptions } from "../../providers/contract.ts";

// biome-ignore lint/suspicious/noConfusingVoidType: a hook with nothing to say has no return statement
type Answer<Value> = Value | undefined | void | Promise<Value | undefined | void>;

/** `signal` fires when the answer is no longer wanted. The input is a copy. */
type Hook<Input, Value> = (input: Input & { signal: AbortSignal }) => Answer<Value>;

interface AboutCall {
  toolCall: ToolCall;
  args: Record<string, unknown>;
  parentToolCallId?: string;
}

/** What a hook may add to the conversation between turns. `messages` come after `entries`. */
export interface Additions {
  entries?: EntryDraft[];
  messages?: Message[];
}

/** Each hook is an effect, and its answer is an event: a session replays without the code that answered. */
export interface Hooks {
  /** Before a prompt's trace. `messages` enter after the prompt, and `systemPrompt` holds for this trace. */
  beforeTrace: Hook<{ prompt: readonly Message[]; systemPrompt: string }, Pick<Verdict, "messages" | "systemPrompt">>;
  /** Before each turn but the first. */
  prepareNextTurn: Hook<
    { context: readonly Message[] },
    Additions & { model?: ModelSpec; thinkingLevel?: ThinkingLevel }
  >;
  /** Changes what one request holds, and leaves the session as it is. */
  transformContext: Hook<
    { messages: readonly Message[]; systemPrompt: string },
    Pick<Verdict, "messages" | "systemPrompt">
  >;
  /** Changes the body of one request, in its provider's form. */
  transformPayload: Hook<{ payload: Record<string, unknown> }, { payload: Record<string, unknown> }>;
  afterReply: Hook<{ reply: AssistantMessage }, Pick<Verdict, "reply">>;
  /** New `args` are validated again. A hook that throws or hangs blocks the call. */
  beforeToolCall: Hook<AboutCall, Pick<Verdict, "block" | "reason" | "args" | "terminate" | "stop">>;
  /** `stop` ends the trace after this batch. */
  afterToolCall: Hook<AboutCall & { result: ToolResult }, Partial<ToolResult> & Pick<Verdict, "stop" | "reason">>;
  /** After each turn that got a reply. `true` stops, and `continue` asks for another turn. */
  shouldStopAfterTurn: Hook<
    { reply: AssistantMessage; toolResults: ToolResultMessage[]; entries: readonly EntryDraft[] },
    boolean | (Additions & Pick<Verdict, "stop" | "reason" | "continue">)
  >;
  /** When the trace is about to settle, unless it was aborted. */
  beforeSettle: Hook<{ outcome: Outcome; entries: readonly EntryDraft[] }, Additions & Pick<Verdict, "continue">>;
  /** Before a request that keeps the cache warm. `warm` overrules `action`. */
  beforeWarming: Hook<WarmingDecision, Pick<Verdict, "warm">>;
  /** May cancel a compaction, or write its summary. */
  beforeCompaction: Hook<
    { reason: CompactionReason; instructions?: string; plan: SummaryPlan; source: SummarySource },
    Pick<Verdict, "cancel" | "summary" | "firstKeptEntryId" | "details" | "usage">
  >;
}

/** The hooks of one party. Parties are asked in order, and each sees the changes of those before it. */
export interface HookSet extends Partial<Hooks>, Pick<StreamOptions, "onHeaders" | "onResponse" | "onWireEvent"> {
  /** Recorded with each answer, and named when a hook fails. */
  name: string;
}

export const HOOK_NAMES: readonly HookName[] = HookName.anyOf.map((name) => name.const);
export const HOOK_SET_KEYS: readonly string[] = [
  "name",
  ...HOOK_NAMES,
  "transformPayload",
  "onHeaders",
  "onResponse",
  "onWireEvent",
];

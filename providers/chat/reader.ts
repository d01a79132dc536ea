import type { TextBlock, ThinkingBlock } from "../../events/messages.ts";
import type { ModelRequest } from "../../events/model.ts";
import type { Tokens } from "../cost.ts";
import type { Draft, Reply } from "../wire/reply.ts";
import type { Reader } from "../wire/translator.ts";
import { compatOf } from "./compat.ts";
import { REASONING_FIELDS } from "./messages.ts";
import { OPENING_TAG, tagSplitter } from "./think-tags.ts";
import { type CallDelta, callReader } from "./tool-calls.ts";

interface WireUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
  completion_tokens_details?: { reasoning_tokens?: number } | null;
  prompt_cache_hit_tokens?: number;
  cached_tokens?: number;
  cost?: unknown;
  is_byok?: boolean;
}

/** One of OpenRouter's records of reasoning, which go back as they came. */
interface Detail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
  signature?: string;
}

interface ContentPart {
  type?: string;
  text?: string;
  thinking?: string | ContentPart[];
  summary?: ContentPart[];
}

type Delta = Partial<Record<(typeof REASONING_FIELDS)[number], unknown>> & {
  content?: string | ContentPart[] | null;
  refusal?: string | null;
  reasoning_details?: Detail[] | null;
  tool_calls?: CallDelta[] | null;
};

interface Choice {
  delta?: Delta | null;
  /** In a reply that was not streamed. */
  message?: Delta | null;
  finish_reason?: string | null;
  native_finish_reason?: string | null;
  usage?: WireUsage;
  error?: unknown;
}

export interface ChatChunk {
  id?: string;
  model?: string;
  object?: string;
  service_tier?: string | null;
  choices?: Choice[] | null;
  usage?: WireUsage | null;
  x_groq?: { usage?: WireUsage };
  error?: unknown;
}

function tokensOf(usage: WireUsage): Tokens {
  const { prompt_tokens: prompt = 0, completion_tokens: completion = 0, prompt_tokens_details: details } = usage;
  const cacheRead = details?.cached_tokens || usage.prompt_cache_hit_tokens || usage.cached_tokens || 0;
  const cacheWrite = details?.cache_write_tokens ?? 0;
  const reasoning = usage.completion_tokens_details?.reasoning_tokens ?? 0;
  // xAI counts reasoning beside the completion, which only the total reveals.
  const output = usage.total_tokens === prompt + completion + reasoning ? completion + reasoning : completion;
  return { input: prompt - cacheRead - cacheWrite, output, cacheRead, cacheWrite, reasoning };
}

/** The pieces of one text or summary are joined. Encrypted records stay apart. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = piece.type === "reasoning.summary" ? "summary" : "text";
  const isProse = piece.type === "reasoning.text" || piece.type === "reasoning.summary";
  if (!last || !isProse || last.type !== piece.type || last.index !== piece.index || (last.signature && piece.text)) {
    details.push({ ...piece });
    return;
  }
  const joined = (last[field] ?? "") + (piece[field] ?? "");
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), { [field]: joined });
}

export function eventsOf(body: object): ChatChunk[] | undefined {
  const whole = body as ChatChunk;
  const choice = whole.choices?.[0];
  if (!choice?.message) return undefined;
  const tool_calls = choice.message.tool_calls?.map((call, index) => ({ ...call, index }));
  const delta = { ...choice.message, tool_calls };
  return [{ ...whole, choices: [{ ...choice, delta, finish_reason: choice.finish_reason || "stop" }] }];
}

/** Text and reasoning may alternate, so a reply has one block of each, open to its end. */
export function reader(reply: Reply, { model, cacheRetention }: ModelRequest): Reader<ChatChunk> {
  const compat = compatOf(model);
  const thinking: Draft<ThinkingBlock> = reply.thinking();
  const text: Draft<TextBlock> = reply.text();
  const calls = callReader(reply);
  const tags = tagSplitter(
    (piece) => {
      if (piece) thinking.block.thinkingSignature ??= OPENING_TAG;
      reply.append(thinking, piece);
    },
    (piece) => reply.append(text, piece),
  );
  const details: Detail[] = [];
  let hasUsage = false;

  function readReasoning(delta: Delta): void {
    const field = REASONING_FIELDS.find((name) => delta[name] && typeof delta[name] === "string");
    if (field) {
      thinking.block.thinkingSignature ??= field;
      reply.append(thinking, delta[field]);
    }
    for (const piece of delta.reasoning_details ?? []) {
      addDetail(details, piece);
      if (!field) reply.append(thinking, piece.text ?? piece.summary);
      // Encrypted reasoning has no text, yet its place is ahead of the calls that follow.
      thinking.block.thinkingSignature ??= "[]";
      reply.place(thinking);
    }
  }

  function readParts(parts: string | ContentPart[] | null | undefined, draft: Draft): void {
    if (!Array.isArray(parts)) reply.append(draft, parts);
    else
      for (const part of parts) {
        if (part.type === "thinking" || part.type === "reasoning") readParts(part.thinking ?? part.summary, thinking);
        else reply.append(draft, part.text);
      }
  }

  function readUsage(usage: WireUsage): void {
    hasUsage = true;
    reply.tokens = tokensOf(usage);
    if (cacheRetention === "long" && compat.cacheControlFormat && compat.supportsLongCacheRetention)
      reply.tokens.cacheWrite1h = reply.tokens.cacheWrite;
    reply.noteCharge(usage);
  }

  function readFinish(reason: string, native: Choice["native_finish_reason"]): void {
    if (native === "MALFORMED_RESPONSE") reply.stop(native);
    else reply.stop(reason, undefined, reason === "model_context_window_exceeded" ? "overflow" : undefined);
  }

  return {
    event(chunk, name): void {
      const choice = chunk.choices?.[0];
      const delta = choice?.delta;
      reply.identify(chunk.id, chunk.model);
      if (delta) {
        if (delta.reasoning_content || delta.reasoning || delta.reasoning_text || delta.reasoning_details)
          readReasoning(delta);
        if (typeof delta.content === "string") tags.push(delta.content);
        else readParts(delta.content, text);
        reply.append(text, delta.refusal);
        if (delta.tool_calls) for (const call of delta.tool_calls) calls.read(call);
      }
      const usage = chunk.usage ?? choice?.usage ?? chunk.x_groq?.usage;
      if (usage) readUsage(usage);
      if (chunk.service_tier) reply.serviceTier = chunk.service_tier;
      if (choice?.finish_reason) readFinish(choice.finish_reason, choice.native_finish_reason);
      if (chunk.error || choice?.error) reply.reject({ error: chunk.error || choice?.error });
      else if (name === "error" || chunk.object === "error") reply.reject(chunk);
    },
    end(isAnnounced): void {
      tags.end();
      calls.end();
      if (details.length > 0) thinking.block.thinkingSignature = JSON.stringify(details);
      // A gateway may send [DONE] after its upstream has died, so without a finish reason it takes usage too.
      reply.isWhole = reply.hasStopped || (isAnnounced && hasUsage) || !compat.supportsFinishReason;
    },
  };
}

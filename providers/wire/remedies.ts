import type { Failure, Remedy } from "../../events/messages.ts";
import type { ModelRequest } from "../../events/model.ts";

/** With less room than this for the reply, a shorter context serves better than a lower cap. */
const USEFUL_CAP = 4096;
const LEAST_CAP = 1024;
const MODEST_CAP = 16_384;
/** The next request is longer, and the balance lower. */
const MARGIN = 0.9;

const LIMIT = /(?:context (?:length|size|window)|limit|must be <=)\D{0,20}(\d{3,})(?!\d| \+)|> (\d{3,})/i;
const TOTAL = /(?:requested|come to|total of)\D{0,10}(\d{3,})/i;
const PROMPT = /(\d+) \+ \d+ >|(\d+) `?inputs?`? tokens/i;
const PROMPT_ALONE = /(prompt|input) (is )?too long|input token count|request_too_large|available context size/i;
const CAP_FIELD = /max(imum)?[_ ]?(new|completion|output)?[_ ]?tokens/i;
const HIGHEST_CAP = /(?:at most|limit of|less than or equal to|<=|\d >|\[1, ?)\s*`?(\d{3,})/i;
const MUST_THINK =
  /reasoning is mandatory|(thinking|reasoning).{0,40}cannot be (disabled|turned off)|(disabled|none)\W{1,4}is not supported|not support.{0,40}\b(disabled|none)\b/i;

function numberIn(text: string, pattern: RegExp): number {
  return Number(pattern.exec(text)?.slice(1).find(Boolean));
}

/** The cap at which prompt and output would have fitted the limit. Not a number, if the words do not tell. */
function roomIn(words: string, cap: number): number {
  const prompt = numberIn(words, PROMPT) || numberIn(words, TOTAL) - cap;
  return prompt > 0 ? numberIn(words, LIMIT) - prompt : Number.NaN;
}

function lowerCap({ kind, status }: Failure, words: string, cap: number): number {
  const atLeast = (least: number, tokens: number): number => (tokens >= least ? Math.floor(tokens) : cap);
  const room = roomIn(words, cap) * MARGIN;
  if (kind === "quota") return atLeast(LEAST_CAP, numberIn(words, /can only afford (\d+)/i) * MARGIN);
  if (kind === "overflow" && !Number.isNaN(room)) return atLeast(USEFUL_CAP, room);
  if (kind === "overflow") return status === 413 || PROMPT_ALONE.test(words) ? cap : MODEST_CAP;
  if (kind !== "fatal") return cap;
  // Groq counts the cap against its allowance for a minute.
  if (status === 413) return atLeast(LEAST_CAP, room);
  return CAP_FIELD.test(words) ? atLeast(LEAST_CAP, numberIn(words, HIGHEST_CAP)) : cap;
}

/** A change to the request with which the service would take it, if its refusal points to one. */
export function remedyFor(failure: Failure, { model, maxTokens, thinkingLevel }: ModelRequest): Remedy | undefined {
  const words = failure.message.replace(/(?<=\d),(?=\d{3})/g, "");
  const cap = lowerCap(failure, words, maxTokens);
  if (cap < maxTokens) return { maxTokens: cap };
  if (failure.kind !== "fatal" && failure.kind !== "auth") return undefined;
  const { supportsReasoningSummary, alwaysThinks } = model.compat ?? {};
  if (supportsReasoningSummary !== false && /verified.{0,40}reasoning summar|reasoning\.summary/i.test(words))
    return { compat: { supportsReasoningSummary: false } };
  if (!alwaysThinks && thinkingLevel === "off" && MUST_THINK.test(words)) return { compat: { alwaysThinks: true } };
  return undefined;
}

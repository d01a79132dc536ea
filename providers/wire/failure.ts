import { codeOf, messageOf, UserError } from "../../events/common/errors.ts";
import type { Failure } from "../../events/messages.ts";

type Kind = Failure["kind"];

/** What a service said when it turned a request down, in a response or in the middle of a stream. */
export interface Rejection {
  provider: string;
  status?: number;
  headers?: Record<string, string>;
  /** Text, or JSON that is already parsed. */
  body: unknown;
  /** The kind, if nothing in the rejection tells. */
  otherwise?: Kind;
}

const EXCERPT_LENGTH = 1000;

const anyOf = (...fragments: string[]): RegExp => new RegExp(fragments.join("|"), "i");

const QUOTA = anyOf(
  "insufficient[_ ](quota|balance|credits|funds)",
  "billing_error|usage_not_included|credit[_ ]balance|spend(ing)?[_ ]limit|usage_limit_(exceeded|reached)|UsageLimitError",
  "exceeded_current_quota|specified (workspace )?API usage limits",
  '"code":"?(1113|1304|1308|1309|1310)\\b',
  '"quotaId":"[^"]*PerDay|limit: 0\\b',
);
// Gemini's limits by the minute are worded like OpenAI's spent quota.
const QUOTA_IN_WORDS = /exceeded your current quota/i;
const RATE_LIMIT = anyOf(
  "rate[_ -]?limit|too many requests|throttl|slow_down|RESOURCE_EXHAUSTED",
  '"code":"?(1302|1303|1305|1312)\\b',
);
const OVERFLOW = anyOf(
  "(prompt|input) (is )?too long|request_too_large|prompt exceeds max length",
  "context[_ ](length|window|size)[_ ](has been )?exceed|exceed_context_size",
  "exceeds? (the )?(available )?context (limit|window|size)",
  "maximum (context|prompt|allowed input) length",
  "input token count.{0,40}exceeds the maximum",
  "reduce the length of the messages",
  "(longer|greater) than the (model's )?context length",
  "exceeded model token limit|token count.{0,40}exceeds the limit of \\d|range of input length should be",
  '"code":"?1261\\b',
);
const WINDOW =
  "(context[_ ](length|size|window|limit)|(?<!(output|completion|daily|weekly|monthly) )(token|input|prompt) limit|n_ctx|max(imum)?[_ ](model|seq|input)\\w*[_ ](len|tokens))";
/** Local servers and gateways word it as they like. Rate limits are worded alike, so these count only where there is none. */
const OVERFLOW_IN_WORDS = anyOf(
  `\\b(exceed\\w*|over|overflows?|beyond|above|surpass\\w*|(larger|longer|greater|more) than|too \\w+ for|not fit)\\b.{0,60}${WINDOW}`,
  `${WINDOW}.{0,40}(exceeded|reached|overflow|is full|too (small|short))`,
  "context (overflow|is full)|out of context|too many (input|prompt) tokens",
  "(conversation|messages?|request|context) (is |are )?too long|inputs. tokens \\+",
);
/** OpenAI's monitor has stopped the agent itself, so no other try and no other model may carry on. */
const POLICY_STOP = /misalignment_policy/;
const SIGNATURE = anyOf(
  "invalid_encrypted_content|encrypted content.{0,120}(verified|decrypted)",
  "thought[_ ]?signature",
  "signature.{0,40}(thinking|reasoning)|(thinking|reasoning).{0,60}signature",
  "thinking.{0,80}(cannot be modified|prefix)",
  "item.{0,100}\\brs_|\\brs_.{0,100}reasoning",
);
const AUTH = anyOf(
  "authentication_error|permission_error|UNAUTHENTICATED|invalid_api_key|API_KEY_INVALID",
  "(incorrect|invalid) api key|api key (not valid|expired)",
);
const REFUSAL =
  /content[_ ](filter|policy|management)|moderation|invalid_prompt|flagged|(cyber|bio|usage)[_ ]polic|policy_violation/i;
const TRANSIENT = anyOf(
  "overloaded|api_error|server[_ ]?error|internal[_ ]?(server|error)|unavailable|timed? ?out|try again",
  "tool_use_failed|ModelStreamError|ModelNotReady|connection (error|reset|refused)|network error|fetch failed",
);

function adviceFor(kind: Kind, provider: string, words: string, status?: number): string {
  if (words.includes("anthropic-workspace-id"))
    return provider === "anthropic"
      ? "Set ANTHROPIC_WORKSPACE_ID to the id of your workspace."
      : "Add that header to the provider's headers in models.json.";
  if (/on-demand throughput|model identifier is invalid/i.test(words))
    return "Choose the model's inference profile for your region: its id begins with us., eu., jp., au. or global.";
  if (kind === "auth") return `Check the credentials for ${provider}, or sign in again with /login.`;
  if (kind === "quota") return `Check the plan and billing at ${provider}, or choose another model.`;
  if (kind === "overflow") return "Shorten the context with /compact, or choose a model with a larger window.";
  if (kind === "refusal") return "Rephrase the request, or choose another model.";
  if (kind !== "fatal" || !status) return "";
  if (status === 404) return "Check the model's id and the provider's baseUrl.";
  if (status === 413) return "Lower the model's maxTokens, shorten the context, or choose another model.";
  return status < 400 ? "Redirects are not followed: set the provider's baseUrl to the final address." : "";
}

/** A failure whose message is `words`, then what to do next. */
export function failureOf(kind: Kind, provider: string, words: string, status?: number): Failure {
  const advice = adviceFor(kind, provider, words, status);
  // It ends as a sentence even without advice, because the session may add its own.
  const sentence = words.replace(/[^.!?…]$/, "$&.");
  const message = sentence.endsWith(advice) ? sentence : `${sentence} ${advice}`;
  return { kind, message, ...(status && { status }) };
}

function parsed(body: unknown): unknown {
  try {
    return typeof body === "string" ? JSON.parse(body) : body;
  } catch {
    return body;
  }
}

/** The sentence inside an error body, in any of the shapes that services give it. */
function wordsOf(body: unknown, depth: number = 0): string {
  if (typeof body === "string") return body;
  if (typeof body !== "object" || body === null || depth > 5) return "";
  if (Array.isArray(body)) return wordsOf(body[0], depth + 1);
  const { error, errors, message, Message, detail, metadata } = body as Record<string, unknown>;
  const inner = (part: unknown): string => wordsOf(part, depth + 1);
  const said = typeof error === "string" ? [message, error] : [error, errors, message, Message, detail];
  const upstream = inner(parsed((metadata as { raw?: unknown } | undefined)?.raw));
  return [said.map(inner).find(Boolean), upstream].filter(Boolean).join(": ");
}

function excerpt(text: string): string {
  const isPage = /^\s*</.test(text);
  const bare = isPage ? text.replace(/<(script|style)\b.*?(<\/\1>|$)|<[^<>]*>/gis, " ") : text;
  const line = bare.replace(/[\s\p{Cc}]+/gu, " ").trim();
  const limit = isPage ? 200 : EXCERPT_LENGTH;
  return (line.length > limit ? `${line.slice(0, limit)}…` : line).toWellFormed();
}

function kindOf({ provider, headers, otherwise }: Rejection, status: number | undefined, text: string): Kind {
  const isThrottled = status === 429 || RATE_LIMIT.test(text);
  if (POLICY_STOP.test(text)) return "fatal";
  if (status === 402 || QUOTA.test(text)) return "quota";
  if (QUOTA_IN_WORDS.test(text) && !text.includes("RESOURCE_EXHAUSTED")) return "quota";
  if (status === 401) return "auth";
  // At Groq this means that one request exceeds the allowance for a minute, which waiting does not cure.
  if (status === 413 && isThrottled) return "fatal";
  if (status !== 429 && (status === 413 || OVERFLOW.test(text))) return "overflow";
  if (status === 400 && provider === "cerebras" && text === "") return "overflow";
  if (!isThrottled && status !== 403 && OVERFLOW_IN_WORDS.test(text)) return "overflow";
  if (AUTH.test(text)) return "auth";
  const isTransient = status !== undefined && (status >= 500 || [408, 409, 429, 499].includes(status));
  if (!isTransient && SIGNATURE.test(text)) return "signature";
  if (!isTransient && REFUSAL.test(text)) return "refusal";
  const verdict = headers?.["x-should-retry"];
  if (verdict === "true" || verdict === "false") return verdict === "true" ? "retry" : "fatal";
  if (isTransient || text.includes("tool_use_failed")) return "retry";
  if (status) return status === 403 ? "auth" : "fatal";
  if (isThrottled || TRANSIENT.test(text)) return "retry";
  return /invalid_request|validation|not_found/i.test(text) ? "fatal" : (otherwise ?? "fatal");
}

const UNIT_MS: Record<string, number> = {
  ms: 1,
  mil: 1,
  s: 1000,
  sec: 1000,
  m: 60_000,
  min: 60_000,
  h: 3_600_000,
  hou: 3_600_000,
};
const SPAN = /([\d.]+) ?(ms|milliseconds?|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?)(?![a-z])/gi;
const STATED_WAIT = new RegExp(
  `(?:(?:again|retry|resets?) (?:in|after)|wait(?: for)?)(?: about)? ((?:${SPAN.source} ?)+)`,
  "i",
);

/** As in "try again in 1m30.5s" or "retry after 20 seconds". */
function statedWaitMs(text: string): number {
  const spans = [...(STATED_WAIT.exec(text)?.[1] ?? "").matchAll(SPAN)];
  return spans.reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit.toLowerCase().slice(0, 3)] ?? 0),
    0,
  );
}

function retryDelayMs(headers: Record<string, string> | undefined, text: string): number | undefined {
  const after = headers?.["retry-after"] ?? "";
  const delays = [
    Number(headers?.["retry-after-ms"]),
    /GMT|UTC/.test(after) ? Date.parse(after) - Date.now() : Number(after) * 1000,
    Number(/"retryDelay":"([\d.]+)s"/.exec(text)?.[1]) * 1000,
    statedWaitMs(text),
  ];
  return delays.map(Math.ceil).find((delay) => delay > 0 && Number.isFinite(delay));
}

/** The one place that decides what a service's error means. */
export function classify(rejection: Rejection): Failure {
  const { provider, headers } = rejection;
  const body = parsed(rejection.body);
  const whole = typeof body === "string" ? body : (JSON.stringify(body) ?? "");
  const text = whole + (headers?.["x-amzn-errortype"] ?? "");
  // An error inside a stream often carries the status that it would have had.
  const inner = /"(?:code|status|status_code)":"?([45]\d\d)\b|^([45]\d\d)\b/.exec(text);
  const status = rejection.status ?? (inner ? Number(inner[1] ?? inner[2]) : undefined);
  const kind = kindOf(rejection, status, text);
  const words = excerpt(wordsOf(body) || whole) || "no explanation";
  const source = rejection.status ? `${provider} answered ${rejection.status}: ` : "";
  const retryAfterMs = kind === "retry" ? retryDelayMs(headers, text) : undefined;
  return { ...failureOf(kind, provider, source + words, status), ...(retryAfterMs && { retryAfterMs }) };
}

/** Credentials that could not be had, or cannot be sent. */
export class CredentialError extends Error {}

/** What an exception on the way to a service means. */
export function classifyThrown(error: unknown, provider: string, host: string | undefined): Failure {
  const code = String(codeOf(error) ?? "");
  const words = excerpt(messageOf(error)) || code;
  if (error instanceof CredentialError) return failureOf("auth", provider, words);
  if (error instanceof UserError || !host) return failureOf("fatal", provider, `${provider}: ${words}`);
  if (code === "UND_ERR_INVALID_ARG")
    return failureOf("auth", provider, `A key or header holds a character that cannot be sent (${words})`);
  const lost = `The connection to ${host} failed: ${words}.`;
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code))
    return { kind: "fatal", message: `${lost} To trust a private authority, set NODE_EXTRA_CA_CERTS.` };
  if (/^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)/.test(code))
    return {
      kind: "fatal",
      message: `${host} does not speak HTTPS. Check the provider's baseUrl and the proxy settings.`,
    };
  if (/Proxy.*\b40[37]\b/i.test(words)) return { kind: "fatal", message: `${lost} Check the proxy settings.` };
  if (code !== "ECONNREFUSED" && code !== "ENOTFOUND") return { kind: "retry", message: lost };
  return { kind: "retry", message: `${lost} Check the address, and that the server is running.`, isUnreachable: true };
}

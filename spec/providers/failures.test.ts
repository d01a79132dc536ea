import { expect, test } from "vitest";
import { classify } from "../../providers/wire/failure.ts";
import { awsFrame, data, event } from "../support/model-server/frames.ts";
import { ask, KEY, read, requestFor, serve } from "./harness.ts";

const error = (message: string, rest = {}) => ({ error: { message, ...rest } });
const geminiQuota = (quotaId: string) => [
  error("You exceeded your current quota, please check your plan and billing details.", {
    code: 429,
    status: "RESOURCE_EXHAUSTED",
    details: [{ violations: [{ quotaId }] }, { retryDelay: "45.83s" }],
  }),
];

test.each<[string, number, unknown]>([
  ["retry", 429, error("Number of request tokens has exceeded your rate limit", { type: "rate_limit_error" })],
  ["retry", 429, { message: "Too many tokens, please wait before trying again." }],
  ["retry", 429, geminiQuota("GenerateRequestsPerMinutePerProjectPerModel")],
  ["retry", 429, error("High concurrency", { code: "1302" })],
  ["retry", 408, ""],
  ["retry", 503, "upstream connect error"],
  ["retry", 520, "<html>Web server is returning an unknown error</html>"],
  ["retry", 529, error("Overloaded", { type: "overloaded_error" })],
  ["retry", 400, error("Failed to call a function", { code: "tool_use_failed" })],
  ["quota", 429, error("You exceeded your current quota", { type: "insufficient_quota" })],
  ["quota", 429, geminiQuota("GenerateRequestsPerDayPerProjectPerModel")],
  ["quota", 429, error("Limit reached", { details: { error_code: "enforced_spend_limit_reached" } })],
  ["quota", 429, error("Please recharge", { code: "1113" })],
  ["quota", 429, error("Suspended", { type: "exceeded_current_quota_error" })],
  ["quota", 400, error("Your credit balance is too low to access the API.")],
  ["quota", 402, error("This request requires more credits")],
  ["auth", 401, error("invalid x-api-key")],
  ["auth", 403, { Message: "The security token included in the request is invalid." }],
  ["auth", 400, error("API key not valid. Please pass a valid API key.", { status: "INVALID_ARGUMENT" })],
  ["overflow", 400, error("prompt is too long: 213462 tokens > 200000 maximum")],
  ["overflow", 400, error("input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000")],
  ["overflow", 400, error("Too long", { code: "context_length_exceeded" })],
  ["overflow", 400, error("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)")],
  ["overflow", 400, { message: "Input is too long for requested model." }],
  ["overflow", 400, { object: "error", message: "too large for model with 32768 maximum context length" }],
  ["overflow", 400, error("request (9000 tokens) exceeds the available context size (4096 tokens)")],
  ["overflow", 500, { error: "The number of tokens to keep is greater than the context length" }],
  ["overflow", 400, error("invalid params, context window exceeds limit")],
  ["overflow", 400, error("Provider returned error", { metadata: { raw: JSON.stringify(error("prompt too long")) } })],
  ["overflow", 413, error("Request exceeds the maximum size", { type: "request_too_large" })],
  ["signature", 400, error("messages.1.content.0: Invalid `signature` in `thinking` block")],
  ["signature", 400, error("Could not be verified", { code: "invalid_encrypted_content" })],
  ["signature", 404, error("Item with id 'rs_123' not found.")],
  ["signature", 400, error("Corrupted thought signature.")],
  ["refusal", 400, error("The response was filtered", { code: "content_filter" })],
  ["refusal", 403, error("The model requires moderation, and your input was flagged")],
  ["fatal", 413, error("Request too large on tokens per minute", { code: "rate_limit_exceeded" })],
  ["fatal", 404, error("The model does not exist")],
  ["fatal", 400, error("Unknown parameter: 'timeout'")],
])("%s: %i %j", (kind, status, body) => {
  const text = typeof body === "string" ? body : JSON.stringify(body, null, 2);
  expect(classify({ provider: "acme", status, body: text }).kind).toBe(kind);
});

test("a failure gives the provider's words and what to do next", () => {
  expect(classify({ provider: "acme", status: 401, body: error("Key revoked") }).message).toBe(
    "acme answered 401: Key revoked. Check the credentials for acme, or sign in again with /login.",
  );
  const nested = { object: "error", message: { detail: [{ type: "extra_forbidden", loc: ["body", "store"] }] } };
  expect(classify({ provider: "acme", status: 422, body: nested }).message).toMatch(/extra_forbidden.*store/);
});

test("the service's own verdict on retrying is obeyed", () => {
  const kind = (status: number, verdict: string) =>
    classify({ provider: "acme", status, headers: { "x-should-retry": verdict }, body: "" }).kind;
  expect([kind(503, "false"), kind(429, "false"), kind(400, "true")]).toEqual(["fatal", "fatal", "retry"]);
});

test("the delay comes from a header in seconds, milliseconds or as a date, or from the body", () => {
  const delay = (headers: Record<string, string>, body: unknown = "") =>
    classify({ provider: "acme", status: 429, headers, body }).retryAfterMs;
  expect(delay({ "retry-after": "3" })).toBe(3000);
  expect(delay({ "retry-after": "3", "retry-after-ms": "2500" })).toBe(2500);
  expect(delay({ "retry-after": new Date(Date.now() + 3_600_000).toUTCString() })).toBeGreaterThan(3_000_000);
  expect(delay({}, geminiQuota("PerMinute"))).toBe(45_830);
  for (const nonsense of ["soon", "-1", "", "Infinity", "Thu, 01 Jan 1970 00:00:00 GMT"])
    expect(delay({ "retry-after": nonsense })).toBeUndefined();
});

test("an error page is shown as its status and a short excerpt", async () => {
  const raw = `<html><style>p{color:red}</style><h1>Bad\u001b[2J gateway</h1>${"<p>filler</p>".repeat(200_000)}`;
  const server = await serve([{ status: 502, raw }, { raw }]);
  const { failure } = await ask(requestFor(server.model()));
  expect(failure).toMatchObject({ kind: "retry", status: 502 });
  expect(failure?.message).toMatch(/^mock answered 502: Bad \[2J gateway (filler ){10,30}\w*…$/);
  expect((await ask(requestFor(server.model()))).failure?.message).toMatch(/gateway/);
});

test("a key that the service quotes is never repeated", async () => {
  const server = await serve([
    { status: 401, message: `Incorrect API key: ${KEY} or gateway-secret-1` },
    { raw: data(error(`Bad key ${KEY}`)) },
  ]);
  const access = { apiKey: KEY, headers: { "cf-aig-authorization": "Bearer gateway-secret-1" }, env: {} };
  for (const _ of [0, 1]) {
    const seen = JSON.stringify((await ask(requestFor(server.model()), { access })).events);
    expect(seen).toContain("[key]");
    expect(seen).not.toMatch(/0123456789|gateway-secret/);
  }
});

const hello = data({ choices: [{ delta: { content: "Hi" } }] });

test.each<[string, string, string, (string | Uint8Array)[]]>([
  ["retry", "Overloaded", "anthropic-messages", [event("error", error("Overloaded", { type: "overloaded_error" }))]],
  ["retry", "Upstream died", "openai-completions", [hello, data(error("Upstream died")), "data: [DONE]\n\n"]],
  ["retry", "plain words", "openai-completions", [hello, "event: error\ndata: plain words\n\n"]],
  ["retry", "could not be read", "openai-completions", [hello, 'data: {"choices":[{"del\n\n']],
  ["retry", "ended before", "openai-completions", [hello, "data: [DONE]\n\n"]],
  ["fatal", "(mystery)", "openai-completions", [data({ choices: [{ finish_reason: "mystery" }] })]],
  ["refusal", "content_filter", "openai-completions", [data({ choices: [{ finish_reason: "content_filter" }] })]],
  ["overflow", "too long", "openai-completions", [JSON.stringify(error("prompt too long"))]],
  ["quota", "No money", "openai-responses", [event("error", { code: "insufficient_quota", message: "No money" })]],
  [
    "retry",
    "Oops",
    "openai-responses",
    [event("response.failed", { response: error("Oops", { code: "server_error" }) })],
  ],
  ["retry", "Cancelled", "google-generative-ai", [JSON.stringify(error("Cancelled", { code: 499 }), null, 2)]],
  ["refusal", "OTHER", "google-generative-ai", [data({ promptFeedback: { blockReason: "OTHER" } })]],
  ["retry", "Wait", "bedrock-converse-stream", [awsFrame("throttlingException", { message: "Wait" }, "exception")]],
  ["fatal", "Bad", "bedrock-converse-stream", [awsFrame("validationException", { message: "Bad" }, "exception")]],
  ["retry", "checksum", "bedrock-converse-stream", [awsFrame("messageStart", { role: "assistant" }).with(-6, 0)]],
])("after a 200, %s: %s (%s)", async (kind, words, api, frames) => {
  const { failure } = await read(api, frames);
  expect(failure).toMatchObject({ kind, message: expect.stringContaining(words) });
});

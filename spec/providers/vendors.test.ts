import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { refreshCatalogue } from "../../providers/catalogue/refresh.ts";
import { classify } from "../../providers/wire/failure.ts";
import { remedyFor } from "../../providers/wire/remedies.ts";
import { home, serve as serveJson } from "../models/support.ts";
import { data, event } from "../support/model-server/frames.ts";
import { ask, bodyOf, KEY, modelOf, read, requestFor, serve, user } from "./harness.ts";

const refusal = (status: number | undefined, message: string, code?: string) =>
  classify({ provider: "acme", status, body: { error: { message, code } }, otherwise: "retry" });

test.each([
  "A request of 70,100 tokens is over the configured context size (65,536 tokens)",
  "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
  "Prompt length 9000 exceeds max_seq_len 8192",
  "The input does not fit into the context window",
  "Context size limit reached",
  "`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 4000 `inputs` tokens and 500 `max_new_tokens`",
])("an overflow in a server's own words: %s", (words) => {
  expect([400, 500, undefined].map((status) => refusal(status, words).kind)).toEqual(Array(3).fill("overflow"));
});

test.each([
  ["retry", 500, "context deadline exceeded", undefined],
  ["retry", undefined, "Rate limit: you are over your token limit for this minute", undefined],
  ["fatal", 400, "max_tokens: 64000 > 32000, which is the maximum allowed number of output tokens", undefined],
  ["refusal", undefined, "This was stopped. Try again later.", "cyber_policy"],
  ["refusal", undefined, "Stopped", "bio_policy"],
  ["fatal", undefined, "The activity was flagged. Try again.", "misalignment_policy_violation"],
  ["fatal", 403, "Stopped", "misalignment_policy_violation"],
])("%s: %s %s", (kind, status, words, code) => {
  expect(refusal(status, words, code).kind).toBe(kind);
});

test.each([
  ["Please try again in 1.5s. Visit the docs.", 1500],
  ["Please try again in 1m30.5s.", 90_500],
  ["Please try again in 820ms.", 820],
  ["Please retry after 20 seconds.", 20_000],
  ["Wait 2 minutes and 3 more requests", 120_000],
  ["Please try again in a moment.", undefined],
])("a wait that is stated in words: %s", (words, delayMs) => {
  expect(refusal(undefined, words, "rate_limit_exceeded").retryAfterMs).toBe(delayMs);
});

const lower = (maxTokens: number) => ({ maxTokens });

test.each([
  [402, "You requested up to 100000 tokens, but can only afford 40000.", lower(36_000)],
  [402, "You requested up to 100000 tokens, but can only afford 12.", undefined],
  [400, "The maximum context length is 131,072 tokens. However, you requested about 161,072 tokens.", lower(63_000)],
  [400, "The maximum context length is 131072 tokens. However, you requested 230000 tokens.", undefined],
  [400, "input length and `max_tokens` exceed context limit: 150000 + 100000 > 200000", lower(45_000)],
  [400, "maximum context length is 32768 tokens and your request has 2768 input tokens", lower(27_000)],
  [400, "context_length_exceeded", lower(16_384)],
  [400, "prompt is too long: 213462 tokens > 200000 maximum", undefined],
  [413, "Rate limit on tokens per minute: Limit 8000, Requested 103000", lower(4500)],
  [400, "max_tokens: 100000 > 32000, which is the maximum allowed", lower(32_000)],
  [400, "max_tokens exceeds the output token limit of 8192", lower(8192)],
  [400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", lower(8192)],
  [
    400,
    "Your organization must be verified to generate reasoning summaries.",
    { compat: { supportsReasoningSummary: false } },
  ],
  [400, "Reasoning is mandatory for this endpoint and cannot be disabled.", { compat: { alwaysThinks: true } }],
  [400, '"thinking.type.disabled" is not supported for this model.', { compat: { alwaysThinks: true } }],
  [400, "Unknown parameter: 'timeout'", undefined],
])("the remedy for %i %s", (status, words, remedy) => {
  const request = requestFor(modelOf("openai-completions"), { maxTokens: 100_000 });
  const failure = refusal(status, words);
  expect(remedyFor(failure, request)).toEqual(remedy);
  // A remedy that did not help is not offered again.
  if (remedy && "compat" in remedy)
    expect(remedyFor(failure, { ...request, model: { ...request.model, ...remedy } })).toBeUndefined();
});

test("a model that cannot stop thinking gets its lowest level in place of off", async () => {
  const claude = await bodyOf(modelOf("anthropic-messages", { id: "claude-opus-5-5" }));
  expect([claude.thinking.type, claude.output_config.effort]).toEqual(["adaptive", "low"]);
  const compat = { alwaysThinks: true, supportsReasoningSummary: false };
  expect((await bodyOf(modelOf("openai-responses", { compat }))).reasoning).toEqual({ effort: "low" });
});

test("older forms in a schema are sent as draft 2020-12 has them", async () => {
  const number = { type: "number" };
  const properties = {
    items: { type: "array", items: [number, number], additionalItems: false, default: { items: [1] } },
    size: { ...number, minimum: 0, exclusiveMinimum: true },
  };
  const tools = [{ name: "cut", description: "", parameters: { type: "object", properties } }];
  expect((await bodyOf(modelOf("anthropic-messages"), { tools })).tools[0].input_schema.properties).toEqual({
    items: { type: "array", prefixItems: [number, number], items: {}, maxItems: 2, default: { items: [1] } },
    size: { ...number, minimum: 0, exclusiveMinimum: 0 },
  });
});

test("OpenCode hears of the session on every API, and Anthropic alone of the workspace", async () => {
  const server = await serve(() => ({ text: "Fine" }));
  const access = { apiKey: KEY, env: { ANTHROPIC_WORKSPACE_ID: "wrkspc_1" } };
  const headers = async (api: string, provider: string) => {
    await ask(requestFor(server.model(api, { provider }), { cacheRetention: "none" }), { access });
    const sent = server.requests.at(-1)?.headers;
    return [sent?.["x-opencode-session"], sent?.["anthropic-workspace-id"]];
  };
  for (const api of ["anthropic-messages", "openai-completions", "openai-responses", "google-generative-ai"])
    expect(await headers(api, "opencode-go")).toEqual(["session-1", undefined]);
  expect(await headers("anthropic-messages", "anthropic")).toEqual([undefined, "wrkspc_1"]);
});

test("a call's namespace goes back with it", async () => {
  const item = { type: "function_call", call_id: "c1", name: "read", namespace: "functions", arguments: "{}" };
  const { message } = await read("openai-responses", [event("response.completed", { response: { output: [item] } })]);
  const { input } = await bodyOf(modelOf("openai-responses"), { messages: [user("Go"), message] });
  expect(input.at(-1)).toMatchObject(item);
});

test("a cost follows OpenAI's service tier, and what OpenRouter says it charged", async () => {
  const cost = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 };
  const total = async (api: string, frames: string[], model: object) =>
    (await read(api, frames, { cost, ...model })).message.usage.cost.total;
  const responded = (service_tier: string) => [
    event("response.completed", { response: { service_tier, usage: { input_tokens: 1e6 } } }),
  ];
  const gpt = { id: "gpt-6-sol" };
  const tiers = ["default", "flex", "priority"].map((tier) => total("openai-responses", responded(tier), gpt));
  expect(await Promise.all(tiers)).toEqual([1, 0.5, 2]);
  const chunk = { service_tier: "flex", choices: [{ finish_reason: "stop" }], usage: { prompt_tokens: 1e6 } };
  expect(await total("openai-completions", [data(chunk)], gpt)).toBe(0.5);
  expect(await total("openai-completions", [data(chunk)], { id: "openai/gpt-oss-120b" })).toBe(1);

  const charged = [event("message_delta", { usage: { input_tokens: 1e6, cost: 3 } }), event("message_stop", {})];
  expect(await total("anthropic-messages", charged, { provider: "openrouter" })).toBe(3);
  expect(await total("anthropic-messages", charged, {})).toBe(1);
});

test.each([
  ["us-west-2", "us"],
  ["eu-west-1", "eu"],
  ["ap-northeast-1", "jp"],
  ["sa-east-1", "global"],
])("Bedrock's default model in %s is the %s profile", async (region, geography) => {
  const box = home();
  const AWS_CONFIG_FILE = join(box.root, "aws-config");
  writeFileSync(AWS_CONFIG_FILE, `[profile work]\nregion = ${region}\n`);
  const profile = { AWS_PROFILE: "work", AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE: join(box.root, "none") };
  for (const env of [{ AWS_REGION: region, AWS_BEARER_TOKEN_BEDROCK: "token" }, profile])
    expect((await (await home({}, env).open()).defaultModel())?.id).toMatch(new RegExp(`^${geography}\\.anthropic`));
});

test("a refresh keeps a window below the point where the price rises, for a new model too", async () => {
  const listing = { tool_call: true, limit: { context: 1_050_000, output: 128_000 } };
  const cost = { input: 1, output: 2, tiers: [{ input: 2, output: 3, tier: { size: 272_000 } }] };
  const models = { "gpt-6.2-sol": listing, "gpt-6.2-sol2": { ...listing, cost }, "gpt-4.1": listing };
  const mirror = await serveJson(() => ({ openai: { models } }));
  const box = home();
  await refreshCatalogue(box.agentDir, {}, mirror.url);
  const registry = await box.open();
  const windows = Object.keys(models).map(async (id) => (await registry.find("openai", id))?.contextWindow);
  expect(await Promise.all(windows)).toEqual([272_000, 272_000, 1_050_000]);
});

test("a ChatGPT account is asked once for its own models, and where it cannot be, the catalogue stands in", async () => {
  let isUp = false;
  const models = [
    { slug: "gpt-6-luna", visibility: "list" },
    { slug: "gpt-6-luna-next", display_name: "Next", visibility: "list" },
    { slug: "gpt-6-sol", visibility: "hide" },
  ];
  const server = await serveJson(({ path, headers }) =>
    isUp && path === "/v1/models" && headers.authorization === "Bearer access-1" ? { models } : undefined,
  );
  const login = { access: "access-1", refresh: "refresh-1", expires: Date.now() + 3_600_000, clientId: "issued" };
  const box = home({
    "auth.json": { openai: { type: "oauth", ...login, origins: [server.url] } },
    "models.json": { providers: { openai: { baseUrl: `${server.url}/v1` } } },
  });
  expect((await (await box.open()).defaultModel())?.id).toBe("gpt-6.2-sol");
  isUp = true;
  expect((await box.run(["--offline", "--list-models"])).stdout).toContain("gpt-6.2-sol");
  for (const _ of [0, 1]) {
    const registry = await box.open();
    expect((await registry.available()).map(({ id }) => id)).toEqual(["gpt-6-luna", "gpt-6-luna-next"]);
    expect((await registry.defaultModel())?.id).toBe("gpt-6-luna");
  }
  expect(server.seen).toHaveLength(2);
});

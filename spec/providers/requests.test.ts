import { expect, test } from "vitest";
import type { ProviderMessage } from "../../events/messages.ts";
import type { ModelSpec, ThinkingLevel } from "../../events/model.ts";
import { WIRE_APIS } from "../../providers/wire-apis.ts";
import { ask, assistant, bodyOf, call, image, KEY, modelOf, PNG, requestFor, result, serve, user } from "./harness.ts";

const chat = (overrides: Partial<ModelSpec>) => modelOf("openai-completions", overrides);
const format = (thinkingFormat: string, rest = {}) => chat({ compat: { thinkingFormat, ...rest } });
const claude = (compat = {}) => modelOf("anthropic-messages", { compat });
const gemini = (id: string) => modelOf("google-generative-ai", { id });
const bedrock = (id: string) => modelOf("bedrock-converse-stream", { id });
const thinks = (thinkingConfig: object) => ({ generationConfig: { thinkingConfig } });
const extra = (additionalModelRequestFields: object) => ({ additionalModelRequestFields });
const markers = (body: unknown) => JSON.stringify(body).match(/"(cache_control|cachePoint)":\{[^}]*\}/g) ?? [];

test.each<[ModelSpec, ThinkingLevel, object]>([
  [claude(), "off", { thinking: { type: "disabled" } }],
  [claude(), "medium", { thinking: { type: "enabled", budget_tokens: 8192, display: "summarized" } }],
  [{ ...claude(), maxTokens: 4000 }, "high", { thinking: { budget_tokens: 2976 } }],
  [{ ...claude(), maxTokens: 900 }, "high", { thinking: { type: "disabled" } }],
  [
    claude({ forceAdaptiveThinking: true }),
    "minimal",
    { thinking: { type: "adaptive" }, output_config: { effort: "low" } },
  ],
  [{ ...claude(), id: "claude-opus-4-7" }, "xhigh", { output_config: { effort: "xhigh" } }],
  [{ ...claude(), id: "claude-opus-4-20250514" }, "low", { thinking: { type: "enabled" } }],
  [chat({}), "high", { reasoning_effort: "high" }],
  [chat({ thinkingLevelMap: { off: "none" } }), "off", { reasoning_effort: "none" }],
  [chat({ provider: "openrouter" }), "off", { reasoning: { effort: "none" } }],
  [chat({ baseUrl: "https://api.deepseek.com" }), "low", { thinking: { type: "enabled" }, max_tokens: 32_000 }],
  [chat({ provider: "zai" }), "low", { thinking: { type: "enabled", clear_thinking: false } }],
  [chat({ provider: "together" }), "off", { reasoning: { enabled: false } }],
  [format("qwen-chat-template"), "off", { chat_template_kwargs: { enable_thinking: false } }],
  [format("string-thinking"), "high", { thinking: "high" }],
  [
    format("qwen", { supportsReasoningEffort: false, thinkingTokenBudgetField: "thinking_budget" }),
    "low",
    { enable_thinking: true, thinking_budget: 2048 },
  ],
  [
    format("chat-template", {
      chatTemplateKwargs: { on: { $var: "thinking.enabled" }, n: { $var: "thinking.budget" }, k: 1 },
    }),
    "low",
    { chat_template_kwargs: { on: true, n: 2048, k: 1 } },
  ],
  [
    chat({ samplingParams: { top_p: 1, top_k: 5 }, samplingParamsByThinkingLevel: { low: { top_p: 0.9 } } }),
    "low",
    { top_p: 0.9, top_k: 5 },
  ],
  [modelOf("mistral-conversations"), "low", { reasoning_effort: "high" }],
  [
    modelOf("openai-responses"),
    "high",
    { reasoning: { effort: "high", summary: "auto" }, include: ["reasoning.encrypted_content"], store: false },
  ],
  [modelOf("openai-responses"), "off", { reasoning: { effort: "none" } }],
  [gemini("gemini-2.5-flash"), "off", thinks({ thinkingBudget: 0 })],
  [gemini("gemini-2.5-pro"), "off", thinks({ thinkingBudget: 128 })],
  [gemini("gemini-2.5-flash"), "max", thinks({ thinkingBudget: 24_576, includeThoughts: true })],
  [gemini("gemini-3-pro"), "minimal", thinks({ thinkingLevel: "LOW" })],
  [bedrock("us.anthropic.claude-haiku-4-5-20251001-v1:0"), "low", extra({ thinking: { budget_tokens: 2048 } })],
  [
    bedrock("us.anthropic.claude-opus-5"),
    "max",
    extra({ thinking: { block_binding: {} }, output_config: { effort: "max" } }),
  ],
  [bedrock("global.openai.gpt-6-astra"), "minimal", extra({ reasoning: { effort: "low" } })],
  [bedrock("amazon.nova-2-lite-v1:0"), "medium", extra({ reasoningConfig: { maxReasoningEffort: "medium" } })],
])("thinking maps to the API's own parameters (%#: %j at %s)", async (model, thinkingLevel, expected) => {
  expect(await bodyOf(model, { thinkingLevel })).toMatchObject(expected);
});

test("a host that is not known gets only the common fields", async () => {
  const body = await bodyOf(chat({ reasoning: false }), { cacheRetention: "long" });
  expect(Object.keys(body)).toEqual([
    "model",
    "stream",
    "stream_options",
    "max_completion_tokens",
    "tools",
    "messages",
  ]);
});

test.each([claude(), chat({ provider: "openrouter", id: "anthropic/claude-x" }), bedrock("anthropic.claude-opus-5")])(
  "$api marks the cache for each retention, and again behind a wide turn",
  async (model) => {
    const short = markers(await bodyOf(model));
    expect(short.length).toBeGreaterThan(1);
    expect(short.join()).not.toContain("1h");
    const long = markers(await bodyOf(model, { cacheRetention: "long" }));
    expect(long.filter((marker) => marker.includes('"ttl":"1h"'))).toHaveLength(short.length);
    expect(markers(await bodyOf(model, { cacheRetention: "none" }))).toEqual([]);
    const ids = [..."abcdefghijkl"];
    const messages = [user("Go"), assistant(model, ...ids.map((id) => call(id))), ...ids.map((id) => result(id, id))];
    expect(markers(await bodyOf(model, { messages }))).toHaveLength(short.length + 1);
  },
);

test("OpenAI gets a cache key, and a retention in the form that the model takes", async () => {
  const [old, recent] = [{}, { supportsExplicitPromptCacheMode: true }].map((compat) =>
    modelOf("openai-responses", { compat }),
  );
  const kept = { prompt_cache_key: "session-1", prompt_cache_retention: "24h" };
  expect(await bodyOf(old!, { cacheRetention: "long" })).toMatchObject(kept);
  expect(await bodyOf(chat({ baseUrl: "https://api.openai.com/v1" }), { cacheRetention: "long" })).toMatchObject(kept);
  expect((await bodyOf(recent!, { cacheRetention: "long" })).prompt_cache_options).toEqual({ ttl: "30m" });
  expect(await bodyOf(old!, { cacheRetention: "none" })).not.toHaveProperty("prompt_cache_key");
});

test("a request on a ChatGPT plan leaves out what the plan refuses", async () => {
  const overrides = { reasoning: false, samplingParams: { temperature: 1 }, compat: { chatGptSignIn: true } };
  const body = await bodyOf(modelOf("openai-responses", overrides), { cacheRetention: "long" });
  expect(Object.keys(body)).toEqual(["model", "stream", "store", "prompt_cache_key", "input"]);
  expect(body.input).toMatchObject([
    { role: "developer" },
    { type: "additional_tools", tools: [{ name: "read" }] },
    {},
  ]);
});

test.each([
  ["anthropic-messages", "/v1/messages", { "x-api-key": KEY }],
  ["mistral-conversations", "/v1/chat/completions", { authorization: `Bearer ${KEY}`, "x-affinity": "session-1" }],
  ["openai-responses", "/v1/responses", { authorization: `Bearer ${KEY}`, "session-id": "session-1" }],
  ["azure-openai-responses", "/v1/responses?api-version=v1", { "api-key": KEY }],
  ["google-generative-ai", "/models/a:1:streamGenerateContent?alt=sse", { "x-goog-api-key": KEY }],
  ["google-vertex", "/v1/publishers/google/models/a:1:streamGenerateContent?alt=sse", { "x-goog-api-key": KEY }],
  ["bedrock-converse-stream", "/model/a%3A1/converse-stream", { authorization: `Bearer ${KEY}` }],
])("%s posts to %s", async (api, url, headers) => {
  const server = await serve([{ text: "Hi" }]);
  await ask(requestFor(server.model(api, { id: "a:1" })));
  expect(server.requests[0]).toMatchObject({ url, headers });
});

test("a union at a schema's root becomes one object, and Gemini gets enums for constants", async () => {
  const branch = (kind: string, rest = {}) => ({ type: "object", properties: { kind: { const: kind }, ...rest } });
  const tools = [{ name: "t", description: "d", parameters: { anyOf: [branch("a"), branch("b", { const: {} })] } }];
  const body = await bodyOf(gemini("gemini-3-pro"), { tools });
  expect(body.tools[0].functionDeclarations[0].parametersJsonSchema).toEqual({
    type: "object",
    properties: { kind: { anyOf: [{ enum: ["a"] }, { enum: ["b"] }] }, const: {} },
  });
});

test.each(WIRE_APIS)("%s gets each good image under its true type, and a note for the others", async (api) => {
  const server = await serve([{ text: "Hi" }]);
  const model = server.model(api, { id: api.startsWith("mistral") ? "mistral" : "claude" });
  const huge = image(PNG.slice(0, 12) + "A".repeat(21 * 1024 * 1024));
  const messages = [
    user([image(PNG, "image/jpeg"), image("not an image!"), huge]),
    assistant(model, call("a"), call("b")),
    result("a", [image()]),
    result("b", [image()], true),
  ];
  expect((await ask(requestFor(model, { messages }))).failure).toBeUndefined();
  const { raw, messages: seen } = await server.request(0);
  expect(seen.reduce((sum, { images }) => sum + images, 0)).toBe(3);
  expect(seen[1]?.text).toMatch(/left out.*format.*left out.*larger/s);
  expect(raw.includes("jpeg")).toBe(false);
});

test("past the limit on images the oldest go, many at a time, so that the prefix seldom changes", async () => {
  const model = bedrock("m");
  const messages: ProviderMessage[] = [];
  const counts = [];
  for (let turn = 0; turn < 24; turn++) {
    messages.push(user([image()]));
    const sent = (await bodyOf(model, { messages })).messages;
    expect(sent.at(-1).content[0]).toHaveProperty("image");
    counts.push(sent.filter((message: any) => message.content[0].image).length);
    messages.push(assistant(model, { type: "text", text: "Seen" }));
  }
  expect(counts.slice(18)).toEqual([19, 20, 10, 11, 12, 13]);
});

test.each(WIRE_APIS)("%s does not encode a message again in later requests", async (api) => {
  const model = modelOf(api);
  let reads = 0;
  const watched = Object.defineProperty({}, "path", { enumerable: true, get: () => ++reads });
  const messages: ProviderMessage[] = [user("Go")];
  for (let turn = 0; turn < 5; turn++) {
    messages.push(assistant(model, call(`c${turn}`, turn === 0 ? watched : {})), result(`c${turn}`, "ok"));
    await bodyOf({ ...model }, { messages: [...messages] });
  }
  expect(reads).toBe(1);
});

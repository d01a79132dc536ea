import { expect, test } from "vitest";
import { toolCallsOf } from "../../events/content.ts";
import type { AssistantMessage } from "../../events/messages.ts";
import { usageOf } from "../../providers/cost.ts";
import { awsFrame, data, event } from "../support/model-server/frames.ts";
import { bodyOf, modelOf, read, result, user } from "./harness.ts";

const callsOf = (message: AssistantMessage) => toolCallsOf(message).map((call) => [call.id, call.name, call.arguments]);

/** The body that sends a reply back to its model. */
const sentBack = (message: AssistantMessage, overrides = {}) =>
  bodyOf(modelOf(message.api, overrides), {
    messages: [user("Go"), message, ...toolCallsOf(message).map(({ id }) => result(id, "ok"))],
  });

const chat = (deltas: object[], end: object = {}, overrides = {}) =>
  read(
    "openai-completions",
    [...deltas.map((delta) => data({ choices: [{ delta }] })), data({ choices: [{ finish_reason: "stop" }], ...end })],
    overrides,
  );
const piece = (index: number | undefined, id: string | undefined, name: string | undefined, json: unknown) => ({
  tool_calls: [{ index, id, function: { name, arguments: json } }],
});

test.each([
  ["interleaved, from index 1", [piece(1, "a", "read", '{"n"'), piece(2, "b", "ls", "null"), piece(1, "", "", ":1}")]],
  ["with an id that changes", [piece(0, "a", "read", '{"n"'), piece(0, "x", "read", ":1}"), piece(1, "b", "ls", "")]],
  ["with a late name", [piece(0, "a", undefined, '{"n"'), piece(0, undefined, "read", ":1}"), piece(1, "b", "ls", "")]],
  ["all at index 0", [piece(0, "a", "read", '{"n":1}'), piece(0, "b", "ls", "{}")]],
  [
    "with no index",
    [
      piece(undefined, "a", "read", '{"n"'),
      piece(undefined, undefined, undefined, ":1}"),
      piece(undefined, "b", "ls", ""),
    ],
  ],
  ["as objects", [piece(0, "a", "read", { n: 1 }), piece(1, "b", "ls", {})]],
])("Chat Completions assembles calls %s", async (_, deltas) => {
  const { message } = await chat(deltas);
  expect(message.stopReason).toBe("toolUse");
  expect(callsOf(message)).toEqual([
    ["a", "read", { n: 1 }],
    ["b", "ls", {}],
  ]);
});

test("reasoning stays ahead of the answer, and goes back under the name that it came in", async () => {
  const { message } = await chat([
    { content: "An", reasoning: "Th", reasoning_text: "Th" },
    { content: "swer", reasoning: "ink", ...piece(0, "a", "ls", "") },
  ]);
  expect(message.content).toMatchObject([{ thinking: "Think" }, { text: "Answer" }, { name: "ls" }]);
  expect((await sentBack(message)).messages[2]).toMatchObject({ content: "Answer", reasoning: "Think" });
});

test("OpenRouter's reasoning details go back merged, and its price is the cost", async () => {
  const text = (part: object) => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...part }] });
  const encrypted = { type: "reasoning.encrypted", data: "xyz", index: 0 };
  const { message } = await chat(
    [
      text({ text: "A" }),
      text({ text: "B" }),
      text({ signature: "sig" }),
      { reasoning_details: [encrypted] },
      { content: "Hi" },
    ],
    { usage: { prompt_tokens: 10, completion_tokens: 2, cost: 0.25 } },
    { provider: "openrouter" },
  );
  expect(message.content[0]).toMatchObject({ thinking: "AB" });
  expect(message.usage.cost).toMatchObject({ input: 0.125, output: 0.125, total: 0.25 });
  const details = [{ type: "reasoning.text", index: 0, text: "AB", signature: "sig" }, encrypted];
  expect((await sentBack(message)).messages[2].reasoning_details).toEqual(details);
});

test("Mistral's content parts are read, and go back with the thinking first", async () => {
  const thinking = { type: "thinking", thinking: [{ type: "text", text: "Hm" }] };
  const { message } = await chat([
    { content: [thinking] },
    { content: [{ type: "text", text: "H" }] },
    { content: "i" },
  ]);
  const body = await sentBack({ ...message, api: "mistral-conversations" });
  expect(body.messages[2].content).toEqual([thinking, { type: "text", text: "Hi" }]);
});

test.each([
  [
    { prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 } },
    { input: 10, cacheRead: 60, cacheWrite: 30 },
  ],
  [{ prompt_cache_hit_tokens: 60 }, { input: 40, cacheRead: 60 }],
  [
    { cached_tokens: 60, prompt_tokens_details: null },
    { input: 40, cacheRead: 60 },
  ],
  [
    { total_tokens: 120, completion_tokens_details: { reasoning_tokens: 15 } },
    { output: 20, reasoning: 15 },
  ],
  [
    { total_tokens: 135, completion_tokens_details: { reasoning_tokens: 15 } },
    { output: 35, reasoning: 15 },
  ],
])("usage means the same at every host: %j", async (usage, expected) => {
  const { message } = await chat([], { usage: { prompt_tokens: 100, completion_tokens: 20, ...usage } });
  expect(message.usage).toMatchObject(expected);
});

test("the highest tier that the whole input exceeds prices the request, and an hour's write costs double", () => {
  const tier = (inputTokensAbove: number, input: number) => ({
    inputTokensAbove,
    input,
    output: 20,
    cacheRead: 1,
    cacheWrite: 5,
  });
  const model = { cost: { ...tier(0, 2), tiers: [tier(200_000, 4), tier(500_000, 8)] } };
  expect(usageOf(model, { input: 200_000 }).cost.total).toBeCloseTo(0.4, 10);
  expect(usageOf(model, { input: 500_001 }).cost.total).toBeCloseTo(4.000008, 10);
  const usage = usageOf(model, {
    input: 100_000,
    cacheRead: 100_000,
    cacheWrite: 30_000,
    cacheWrite1h: 10_000,
    output: 1000,
  });
  expect(usage.cost.total).toBeCloseTo(0.4 + 0.1 + (0.1 + 0.08) + 0.02, 10);
});

test("Anthropic's signed and redacted thinking goes back unchanged, and unknown blocks are skipped", async () => {
  const block = (index: number, content_block: object, ...deltas: object[]) => [
    event("content_block_start", { index, content_block }),
    ...deltas.map((delta) => event("content_block_delta", { index, delta })),
    event("content_block_stop", { index }),
  ];
  const usage = { input_tokens: 5, cache_creation_input_tokens: 9, cache_creation: { ephemeral_1h_input_tokens: 4 } };
  const { message, events } = await read("anthropic-messages", [
    event("message_start", { message: { usage } }),
    ...block(0, { type: "thinking", thinking: "" }, { type: "signature_delta", signature: "sig" }),
    ...block(1, { type: "server_tool_use", id: "s", name: "search" }, { type: "input_json_delta", partial_json: "{}" }),
    ...block(2, { type: "redacted_thinking", data: "opaque" }),
    ...block(3, { type: "tool_use", id: "t", name: "read", input: { path: "a" } }),
    event("message_delta", { delta: { stop_reason: "tool_use" }, usage: { input_tokens: null, output_tokens: 7 } }),
    event("message_stop"),
  ]);
  expect(events[0]).toMatchObject({ type: "start", usage: { input: 5 } });
  expect(message.usage).toMatchObject({ input: 5, output: 7, cacheWrite: 9, cacheWrite1h: 4 });
  expect((await sentBack(message)).messages[1].content).toEqual([
    { type: "thinking", thinking: "", signature: "sig" },
    { type: "redacted_thinking", data: "opaque" },
    { type: "tool_use", id: "t", name: "read", input: { path: "a" } },
  ]);
});

const reasoning = { type: "reasoning", id: "rs_1", summary: [] };
const said = { type: "message", id: "msg_1", phase: "commentary", content: [{ type: "output_text", text: "Hi" }] };
const called = { type: "function_call", id: "fc_1", call_id: "c1", name: "read", arguments: '{"path":"a"}' };

test("Responses items go back with their ids and phase, and without ids once the reasoning is gone", async () => {
  const { message } = await read("azure-openai-responses", [
    ...[reasoning, said, called].map((item, output_index) =>
      event("response.output_item.done", { output_index, item }),
    ),
    event("response.completed", { response: { output: [{ ...reasoning, encrypted_content: "late" }, said, called] } }),
  ]);
  expect((await sentBack(message)).input.slice(2, 5)).toMatchObject([
    { ...reasoning, encrypted_content: "late" },
    said,
    called,
  ]);
  const { input } = await sentBack({ ...message, content: message.content.slice(1) });
  expect(input[2]).toEqual({ type: "message", role: "assistant", phase: "commentary", content: "Hi" });
  expect(input[3]).not.toHaveProperty("id");
});

test.each([
  ["only at the end", [], [said, called]],
  [
    "with ids that change",
    [
      event("response.output_item.added", { output_index: 0, item: { type: "message", id: "x" } }),
      event("response.output_text.delta", { output_index: 0, item_id: "y", delta: "H" }),
      event("response.output_item.done", { output_index: 0, item: said }),
      event("response.output_item.added", { output_index: 1, item: { ...called, id: "z", arguments: "" } }),
      event("response.output_item.done", { output_index: 1, item: called }),
    ],
    [],
  ],
  [
    "with no index",
    [
      event("response.output_item.added", { item: { type: "message", id: "msg_1" } }),
      event("response.output_text.delta", { item_id: "msg_1", delta: "Hi" }),
      event("response.output_item.added", { item: { ...called, id: undefined, arguments: "" } }),
      event("response.function_call_arguments.delta", { item_id: "c1", delta: called.arguments }),
      ...[said, called].map((item) => event("response.output_item.done", { item })),
    ],
    [said, called],
  ],
])("Responses reads items that come %s", async (_, frames, output) => {
  const { message } = await read("openai-responses", [
    ...frames,
    event("response.completed", { response: { output } }),
  ]);
  expect(message.content).toMatchObject([{ text: "Hi" }, { id: "c1", arguments: { path: "a" } }]);
});

test("Gemini's signatures go back on their parts, and content after STOP is kept", async () => {
  const chunk = (...parts: object[]) => data({ candidates: [{ content: { parts }, finishReason: "STOP" }] });
  const { message } = await read("google-generative-ai", [
    chunk({ text: "Plan", thought: true }, { text: "One " }, { executableCode: { code: "1" } }),
    chunk({ text: "two" }, { text: "", thoughtSignature: "c2lnMQ==" }),
    chunk({ functionCall: { name: "read" }, thoughtSignature: "c2lnMg==" }, { functionCall: { name: "read" } }),
    data({ usageMetadata: { promptTokenCount: 9, candidatesTokenCount: 2, thoughtsTokenCount: 3 } }),
  ]);
  expect(message.usage).toMatchObject({ input: 9, output: 5, reasoning: 3 });
  expect(new Set(toolCallsOf(message).map(({ id }) => id)).size).toBe(2);
  expect((await sentBack(message)).contents[1].parts).toEqual([
    { text: "One two", thoughtSignature: "c2lnMQ==" },
    { functionCall: { name: "read", args: {} }, thoughtSignature: "c2lnMg==" },
    { functionCall: { name: "read", args: {} } },
  ]);
});

test("Bedrock's redacted reasoning is joined as bytes, and a frame in AWS's own encoding is read", async () => {
  const delta = (contentBlockIndex: number, part: object) =>
    awsFrame("contentBlockDelta", { contentBlockIndex, delta: part });
  const messageStop =
    "AAAAWQAAADB2+EJ/DTptZXNzYWdlLXR5cGUHAAVldmVudAs6ZXZlbnQtdHlwZQcAC21lc3NhZ2VTdG9weyJzdG9wUmVhc29uIjoiZW5kX3R1cm4ife9PAsc=";
  const { message } = await read("bedrock-converse-stream", [
    ...["a", "bc"].map((text) => delta(0, { reasoningContent: { redactedContent: btoa(text) } })),
    delta(1, { text: "Hi" }),
    Buffer.from(messageStop, "base64"),
  ]);
  expect(message.stopReason).toBe("stop");
  const redacted = { reasoningContent: { redactedContent: btoa("abc") } };
  expect((await sentBack(message)).messages[1].content).toEqual([redacted, { text: "Hi" }]);
});

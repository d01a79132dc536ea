import fc from "fast-check";
import { expect, test } from "vitest";
import { textOf, toolCallsOf } from "../../events/content.ts";
import { tagSplitter } from "../../providers/chat/think-tags.ts";
import { data } from "../support/model-server/frames.ts";
import { bodyOf, modelOf, read, user } from "./harness.ts";

const CHAT = "openai-completions";
const stream = (deltas: object[]) =>
  read(CHAT, [
    ...deltas.map((delta) => data({ choices: [{ delta }] })),
    data({ choices: [{ finish_reason: "stop" }] }),
  ]);
const piece = (text: string, name?: string, id?: string) => ({
  tool_calls: [{ index: 0, id, function: { name, arguments: text } }],
});
const callsIn = async (deltas: object[]) => toolCallsOf((await stream(deltas)).message);

const WHOLE = '{"path":"a b"}';
const growing = [...WHOLE].map((_, at) => WHOLE.slice(0, at + 1));

test.each([
  ["again whole at the end", ['{"path":', '"a b"}', WHOLE]],
  ["again with other spacing", ['{"path": ', '"a b"}', WHOLE]],
  ["again with other escapes", ['{"path":"\\u0061 b"}', WHOLE]],
  ["again in pieces", ['{"path":', '"a b"}', '{"path":', '"a b"}']],
  ["from their start in a few chunks", ['{"path":', WHOLE]],
  ["from their start in each chunk", growing],
  ["from their start, and once more", [...growing, WHOLE]],
  ["after an empty object", ["{}", WHOLE]],
])("arguments that are sent %s count once", async (_how, pieces) => {
  for (const isNamedEachTime of [false, true]) {
    const deltas = pieces.map((text, at) => piece(text, !at || isNamedEachTime ? "read" : undefined, at ? "" : "c1"));
    expect(await callsIn(deltas)).toEqual([{ type: "toolCall", id: "c1", name: "read", arguments: { path: "a b" } }]);
  }
});

test("arguments that only look repeated stay as they are, and two that differ are refused", async () => {
  const [nested] = await callsIn([piece('{"a":', "read", "c1"), piece('{"a":1}'), piece("}")]);
  expect(nested?.arguments).toEqual({ a: { a: 1 } });
  const [both] = await callsIn([piece('{"path":"a"}', "read", "c1"), piece('{"path":"b"}')]);
  expect(both?.argumentsError).toMatch(/not valid JSON/);
});

test("calls without ids get distinct ones, also under one index", async () => {
  const calls = await callsIn([piece('{"path":"a"}', "read"), piece('{"path":"b"}', "read"), piece("", "ls")]);
  expect(calls.map(({ name, arguments: input }) => [name, input])).toEqual([
    ["read", { path: "a" }],
    ["read", { path: "b" }],
    ["ls", {}],
  ]);
  expect(new Set(calls.map(({ id }) => id).filter(Boolean)).size).toBe(3);
});

test("think tags are found wherever the chunks are cut, and only at the start", () => {
  const cases = fc.constantFrom(
    ["\n<think>a < b </thin</think>\n\nSay </think>", "a < b </thin", "Say </think>"],
    ["<think>cut short </th", "cut short </th", ""],
    ["Use <think>x</think>", "", "Use <think>x</think>"],
    [" <thin", "", " <thin"],
  );
  fc.assert(
    fc.property(cases, fc.array(fc.nat(40)), ([text, ...expected], cuts) => {
      const parts = ["", ""];
      const into = (at: number) => (part: string) => {
        parts[at] += part;
      };
      const splitter = tagSplitter(into(0), into(1));
      const ends = [0, ...cuts.sort((a, b) => a - b), Infinity];
      for (let at = 1; at < ends.length; at++) splitter.push(text.slice(ends[at - 1], ends[at]));
      splitter.end();
      expect(parts).toEqual(expected);
    }),
    { seed: 21 },
  );
});

test("thinking that came in tags is not the answer, and goes back in them", async () => {
  const { message } = await stream([{ content: "<think>Hm.</think>\n\n" }, { content: "Yes" }]);
  expect(message.content).toMatchObject([{ thinking: "Hm." }, { text: "Yes" }]);
  const body = await bodyOf(modelOf(CHAT), { messages: [user("Well?"), message, user("Sure?")] });
  expect(body.messages[2]).toEqual({ role: "assistant", content: "<think>Hm.</think>\n\nYes" });
});

const text = "hello ".repeat(5000);
const chatCall = { function: { name: "read", arguments: WHOLE } };
const input = { path: "a b" };

test.each([
  [CHAT, { choices: [{ message: { content: text, tool_calls: [chatCall] } }], usage: { prompt_tokens: 9 } }],
  [
    "anthropic-messages",
    {
      content: [
        { type: "text", text },
        { type: "tool_use", name: "read", input },
      ],
      stop_reason: "tool_use",
      usage: { input_tokens: 9 },
    },
  ],
  [
    "openai-responses",
    {
      status: "completed",
      output: [
        { type: "message", content: [{ text }] },
        { type: "function_call", ...chatCall.function },
      ],
      usage: { input_tokens: 9 },
    },
  ],
  [
    "google-generative-ai",
    [
      { candidates: [{ content: { parts: [{ text }, { functionCall: { name: "read", args: input } }] } }] },
      { candidates: [{ finishReason: "STOP" }], usageMetadata: { promptTokenCount: 9 } },
    ],
  ],
])("%s: one JSON reply in place of a stream is read, and half of one is a failure", async (api, body) => {
  const json = `\n${JSON.stringify(body, null, 1)}`;
  const { message } = await read(api, [json]);
  expect([textOf(message.content), message.stopReason, message.usage.input]).toEqual([text, "toolUse", 9]);
  expect(toolCallsOf(message)).toMatchObject([{ name: "read", arguments: input }]);
  expect((await read(api, [json.slice(0, 200)])).failure?.kind).toBe("retry");
});

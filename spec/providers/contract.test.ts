import { describe, expect, test } from "vitest";
import { textOf, toolCallsOf } from "../../events/content.ts";
import type { StreamEvent } from "../../events/model.ts";
import { streamEventsOf } from "../../providers/stream-events.ts";
import { loadWireApi, WIRE_APIS } from "../../providers/wire-apis.ts";
import { framesOf } from "../support/model-server/frames.ts";
import { ask, assistant, call, KEY, modelOf, requestFor, result, serve, user } from "./harness.ts";

const REPLY = {
  thinking: "Let me look 🤔",
  text: "Reading\u2028both 世界.",
  calls: [
    { name: "read", args: { path: "a.txt" } },
    { name: "read", args: { path: "é\n.txt" } },
  ],
  usage: { input: 1000, output: 200, cacheRead: 5000 },
  chunk: 3,
};

/** Each block's deltas joined, after checking that they lie between its start and its end. */
function blocksOf(events: StreamEvent[]) {
  const blocks: { text: string; isOpen: boolean }[] = [];
  for (const event of events) {
    if (!("contentIndex" in event)) continue;
    if (event.type.endsWith("_start")) expect(blocks.push({ text: "", isOpen: true })).toBe(event.contentIndex + 1);
    const block = blocks[event.contentIndex]!;
    expect(block.isOpen).toBe(true);
    if ("delta" in event) block.text += event.delta;
    if (event.type.endsWith("_end")) block.isOpen = false;
  }
  expect(blocks.filter((block) => block.isOpen)).toEqual([]);
  return blocks.map((block) => block.text);
}

describe.each(WIRE_APIS)("%s", (api) => {
  test("a reply streams as start, its blocks and done, with usage and cost", async () => {
    const server = await serve([REPLY]);
    const { events, message } = await ask(requestFor(server.model(api)));
    expect([events[0]?.type, events.at(-1)?.type, message.stopReason]).toEqual(["start", "done", "toolUse"]);
    expect(blocksOf(events)).toEqual([REPLY.thinking, REPLY.text, ...REPLY.calls.map((c) => JSON.stringify(c.args))]);
    expect(toolCallsOf(message).map((block) => block.arguments)).toEqual(REPLY.calls.map(({ args }) => args));
    expect(message.usage).toMatchObject({ ...REPLY.usage, totalTokens: 6200 });
    expect(message.usage.cost.total).toBeCloseTo(0.003 + 0.003 + 0.0015, 10);
  });

  test("a reply reads the same however its bytes are cut", async () => {
    const sizes = [Infinity, 1, 7, 61];
    const server = await serve((request) => ({
      raw: Buffer.concat(framesOf({ ...request, index: 0 }, { ...REPLY, chunk: 9 }).map((frame) => Buffer.from(frame))),
      chunk: sizes[request.index],
    }));
    const readings = [];
    for (const _ of sizes) {
      const { message, events } = await ask(requestFor(server.model(api)));
      readings.push([message.stopReason, message.usage, blocksOf(events)]);
    }
    expect(readings[0]?.[0]).toBe("toolUse");
    expect(readings).toEqual(sizes.map(() => readings[0]));
  });

  test("its own reply goes back with its results, as the bytes that encode gives, on one connection", async () => {
    const server = await serve([REPLY, { text: "Done" }]);
    const model = server.model(api, { reasoning: true });
    const first = requestFor(model, { thinkingLevel: "medium" });
    const { message } = await ask(first);
    await server.requests[0]?.closed;
    const results = toolCallsOf(message).map(({ id }) => result(id, "line\n".repeat(20_000)));
    const second = { ...first, messages: [...first.messages, message, ...results] };
    expect(textOf((await ask(second)).message.content)).toBe("Done");
    const { encode } = await loadWireApi(api);
    expect(server.requests[0]?.raw.equals(encode(first))).toBe(true);
    expect(server.requests[1]?.raw.equals(encode(second))).toBe(true);
    expect(server.requests[1]?.raw.includes("\n")).toBe(false);
    expect(server.requests[1]?.messages.map(({ role }) => role).join()).toBe("system,user,assistant,tool,tool");
    await ask(first);
    expect(server.connections).toBeLessThan(3);
  });

  test("a reply that meets the output limit says so", async () => {
    const server = await serve([{ text: "One, two", length: true }]);
    expect((await ask(requestFor(server.model(api)))).message.stopReason).toBe("length");
  });

  test.each(["cutAfter", "endAfter"])(
    "a stream that stops early (%s) is to be retried, and keeps its text",
    async (how) => {
      const server = await serve([{ text: "abcdefghijklmnop", chunk: 1, [how]: 6 }]);
      const { message, failure } = await ask(requestFor(server.model(api)));
      expect([message.stopReason, failure?.kind, message.errorMessage]).toEqual(["error", "retry", failure?.message]);
      expect(textOf(message.content)).toMatch(/^abcd/);
    },
  );

  test("unsubscribing ends the request", async () => {
    const server = await serve([{ text: "abcdefgh", chunk: 1, hangAfter: 4 }]);
    const stream = (await loadWireApi(api)).stream(requestFor(server.model(api)), { access: { apiKey: KEY, env: {} } });
    const seen: string[] = [];
    const subscription = stream.subscribe(({ type }) => {
      seen.push(type);
      if (type === "text_delta") subscription.unsubscribe();
    });
    await (await server.request(0)).closed;
    expect(seen).toEqual(["start", "text_start", "text_delta"]);
  });

  test("a call without a name is left out, and one that is alone fails the reply", async () => {
    const server = await serve([{ calls: [{ name: "" }, { name: "read" }] }, { calls: [{ name: "" }] }]);
    const request = requestFor(server.model(api));
    expect(toolCallsOf((await ask(request)).message).map(({ name }) => name)).toEqual(["read"]);
    expect(await ask(request)).toMatchObject({ message: { content: [] }, failure: { kind: "retry" } });
  });

  test.skipIf(api.startsWith("google")).each([
    ['{"path":"a.txt","content":"cut he', /not valid JSON/],
    ['["a.txt"]', /not a JSON object/],
    [`{"a":${"[".repeat(9000)}${"]".repeat(9000)}}`, /nested/],
  ])("arguments that are no whole object are refused, not repaired (%#)", async (rawArgs, why) => {
    const server = await serve([{ calls: [{ name: "write", rawArgs }] }]);
    const [block] = toolCallsOf((await ask(requestFor(server.model(api)))).message);
    expect(block?.arguments).toEqual({});
    expect(block?.argumentsError).toMatch(why);
  });

  test("the server refuses a call that has no result", async () => {
    const server = await serve([{ text: "unreached" }]);
    const model = server.model(api);
    const { failure } = await ask(
      requestFor(model, { messages: [user("a"), assistant(model, call("c1")), user("b")] }),
    );
    expect(failure).toMatchObject({ kind: "fatal", status: 400, message: expect.stringMatching(/has no result/) });
  });
});

test("an unknown API is named beside the known ones", async () => {
  await expect(loadWireApi("toString")).rejects.toThrow(/Unknown API "toString".*anthropic-messages/);
});

test("a finished reply can be turned into its events, cut between characters", () => {
  const message = assistant(modelOf("x"), { type: "text", text: "a😀😀b" }, call("c1", { path: "a" }));
  const events = [...streamEventsOf(message, 2)];
  expect(blocksOf(events)).toEqual(["a😀😀b", '{"path":"a"}']);
  expect(events.filter((event) => "delta" in event && !event.delta.isWellFormed())).toEqual([]);
  expect(events.at(-1)).toEqual({ type: "done", message });
  const failed = [...streamEventsOf({ ...message, stopReason: "error", errorMessage: "503 Busy" })];
  expect(failed.at(-1)).toMatchObject({ type: "error", failure: { kind: "retry", message: "503 Busy." } });
});

import { expect, test } from "vitest";
import { bash, call, calling } from "../support/helpers.ts";
import { DONE, makeProject, sdk, tool } from "../support/project.ts";

const user = (text: string) => ({ role: "user" as const, content: [{ type: "text" as const, text }], timestamp: 1 });
const customTools = [tool("look", () => "a secret")];
const LOOK = calling(call("look"));

test("beforeToolCall blocks a call, or changes its arguments", async () => {
  const project = await makeProject([calling(bash("touch a"), bash("echo old")), DONE]);
  const { session } = await project.open({
    hooks: {
      beforeToolCall: ({ args }) =>
        args.command === "touch a" ? { block: true, reason: "Not that." } : { args: { command: "echo new" } },
    },
  });
  await session.prompt("Go");
  expect(project.results()).toEqual(["Not that.", expect.stringMatching(/^new/)]);
  expect(project.exists("a")).toBe(false);
});

test.each([
  ["throws", () => Promise.reject(new Error("my bug")), /my bug/],
  ["hangs", () => new Promise<never>(() => {}), /in time/],
  ["gives invalid arguments", () => ({ args: { timeout: "soon" } }), /command/],
  ["gives a verdict of the wrong shape", () => ({ block: "yes" }) as never, /block/],
])("a beforeToolCall that %s blocks the call", async (what, beforeToolCall, words) => {
  const settings = what === "hangs" ? { hookTimeoutMs: 200 } : {};
  const project = await makeProject([calling(bash("touch a")), DONE], { settings });
  await (await project.open({ hooks: { beforeToolCall } })).session.prompt("Go");
  expect(project.results()).toEqual([expect.stringMatching(words)]);
  expect(project.exists("a")).toBe(false);
});

test("afterToolCall changes a result before the model or a subscriber sees it", async () => {
  const project = await makeProject([LOOK, DONE]);
  const { session, events } = await project.open({
    customTools,
    hooks: { afterToolCall: () => sdk.textResult("gone") },
  });
  await session.prompt("Go");
  expect(project.results()).toEqual(["gone"]);
  expect(JSON.stringify(events)).not.toContain("a secret");
});

test.each([
  ["afterToolCall", { content: 7 }],
  ["prepareNextTurn", { messages: ["just a string"] }],
  ["transformContext", { messages: [{ role: "user" }] }],
  ["beforeTrace", { systemPrompt: 7 }],
])("an answer of %s that has the wrong shape is reported", async (hook, answer) => {
  const project = await makeProject([LOOK, DONE]);
  const { session, told, notices } = await project.open({ customTools, hooks: { [hook]: () => answer } });
  expect(await session.prompt("Go")).toMatchObject({ outcome: "completed" });
  expect([...told("extension_error"), ...notices()]).not.toEqual([]);
});

test.each([
  ["afterToolCall", { stop: true, reason: "Enough." }],
  ["shouldStopAfterTurn", { stop: true, reason: "Enough." }],
])("%s ends the trace, and resume goes on", async (hook, verdict) => {
  const project = await makeProject([LOOK, DONE]);
  const { session } = await project.open({ customTools });
  const remove = session.addHooks({ name: "test", [hook]: () => verdict });
  expect(await session.prompt("Go")).toMatchObject({ outcome: "stopped", reason: "Enough." });
  expect(project.server.requests).toHaveLength(1);
  remove();
  expect(await session.resume()).toMatchObject({ outcome: "completed", text: "Done." });
});

test("prepareNextTurn adds messages and changes the model between turns", async () => {
  const project = await makeProject([LOOK, DONE]);
  const { agent, session } = await project.open({ customTools });
  const model = await agent.models.find("other", "thinker");
  session.addHooks({ name: "test", prepareNextTurn: () => ({ model, messages: [user("Hurry up")] }) });
  await session.prompt("Go");
  expect(project.server.requests.map(({ body }) => body.model)).toEqual(["mock-1", "thinker"]);
  expect(project.texts().at(-1)).toContain("Hurry up");
});

test("transformContext changes the request and not the session", async () => {
  const project = await makeProject();
  const { session } = await project.open({
    hooks: { transformContext: ({ messages }) => ({ messages: [...messages.slice(-1), user("P.S.")] }) },
  });
  await session.prompt("One");
  await session.prompt("Two");
  expect(project.texts()).toEqual(["Two", "P.S."]);
  expect(session.messages.map(sdk.messageText)).toEqual(["One", "Done.", "Two", "Done."]);
});

test("a hook that changes the session's messages in place cannot part the requests from the log", async () => {
  const project = await makeProject();
  const transformContext = ({ messages }: any) => {
    messages[0].content[0].text = "Changed in place";
    return { messages };
  };
  const { session } = await project.open({ hooks: { transformContext } });
  await session.prompt("One");
  expect(session.messages.map(sdk.messageText)).toEqual(["One", "Done."]);
});

test("a result whose call a hook took out is left out too", async () => {
  const project = await makeProject([LOOK, DONE]);
  const transformContext = ({ messages }: any) => ({
    messages: messages.filter(({ role }: any) => role !== "assistant"),
  });
  await (await project.open({ customTools, hooks: { transformContext } })).session.prompt("Go");
  expect(project.texts()).toEqual(["Go"]);
});

test("beforeSettle continues a run between agent_end and agent_settled", async () => {
  const project = await makeProject();
  const verdicts = [{ continue: true, messages: [user("And the tests?")] }];
  const { session, events } = await project.open({ hooks: { beforeSettle: () => verdicts.shift() } });
  await session.prompt("Go");
  expect(project.texts()).toEqual(["Go", "Done.", "And the tests?"]);
  expect(events.flatMap(({ type }) => /^agent_(.*)/.exec(type)?.[1] ?? []).join()).toBe("start,end,start,end,settled");
});

test("a session replays, byte for byte, without the hooks that shaped it", async () => {
  const project = await makeProject([LOOK, DONE]);
  const { agent, session } = await project.open({
    customTools,
    hooks: {
      beforeTrace: () => ({ systemPrompt: "Be brief.", messages: [user("Context")] }),
      transformContext: ({ messages }) => ({ messages: [...messages, user(`Luck: ${Math.random()}`)] }),
      transformPayload: ({ payload }) => ({ payload: { ...payload, seed: Math.random() } }),
      afterToolCall: () => sdk.textResult(String(Math.random())),
    },
  });
  await session.prompt("Go");
  await agent.close();
  const { stdout } = await project.run(["replay", "--requests"]);
  expect(stdout).toBe(project.server.requests.map(({ raw }) => `${raw}\n`).join(""));
});

import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { bash, call, calling, KEY } from "../support/helpers.ts";
import { data } from "../support/model-server/frames.ts";
import { DONE, inOrder, makeProject, tool } from "../support/project.ts";

/** A PNG of noise, which no compression shrinks. */
function noise(side: number) {
  const chunk = (type: string, data: Buffer) => {
    const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    bytes.writeUInt32BE(data.length);
    bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
    return bytes;
  };
  const header = Buffer.from([0, 0, side >> 8, side & 255, 0, 0, side >> 8, side & 255, 8, 2, 0, 0, 0]);
  const rows = Buffer.concat(Array.from({ length: side }, () => randomBytes(3 * side + 1).fill(0, 0, 1)));
  const parts = [chunk("IHDR", header), chunk("IDAT", deflateSync(rows, { level: 0 })), chunk("IEND", Buffer.alloc(0))];
  return Buffer.concat([Buffer.from("\x89PNG\r\n\x1a\n", "latin1"), ...parts]);
}

describe.each(["openai-completions", "anthropic-messages"])("the next request over %s is valid", (api) => {
  test("after a call without a name, which does not run", async () => {
    const project = await makeProject(inOrder(calling({ ...bash("touch ran"), name: "" })), { api });
    const { session } = await project.open();
    await session.prompt("Go");
    expect(await session.prompt("Again")).toMatchObject({ outcome: "completed" });
    expect([project.exists("ran"), project.sent().flatMap(({ calls }) => calls)]).toEqual([false, []]);
  });

  test("after a call without an id, which gets one and runs", async () => {
    const project = await makeProject(inOrder(calling({ ...bash("touch ran"), id: "" })), { api });
    const { session } = await project.open();
    await session.prompt("Go");
    expect(await session.prompt("Again")).toMatchObject({ outcome: "completed" });
    expect([project.exists("ran"), project.results()]).toEqual([true, ["(no output)"]]);
  });

  test.each([true, false])("after arguments that stop in mid-string, with a stop for length: %s", async (length) => {
    const write = { name: "write", rawArgs: '{"path":"file","content":"hal' };
    const project = await makeProject(inOrder({ calls: [write], length }), { api });
    project.write("file", "whole");
    expect(await (await project.open()).session.prompt("Go")).toMatchObject({ outcome: "completed" });
    expect([project.read("file"), project.results()]).toEqual(["whole", [expect.stringContaining("did not run")]]);
  });

  test("after empty replies, empty output and a prompt of an image alone", async () => {
    const project = await makeProject(inOrder({}, { thinking: "Hm." }, calling(bash("true"))), { api });
    const { session, notices } = await project.open();
    await session.prompt("One");
    await session.prompt("Two");
    await session.prompt("", { images: [{ type: "image", mimeType: "image/png", data: noise(4).toString("base64") }] });
    expect(notices()).toEqual(Array(2).fill("The model's reply was empty."));
    expect(project.results()).toEqual([expect.stringMatching(/\S/)]);
  });

  test("after a lone surrogate, an emoji at the output limit and bad base64", async () => {
    const script = calling(call("half"), call("picture"), call("read", { path: "emoji" }));
    const project = await makeProject(inOrder(script), { api });
    project.write("emoji", `x${"😀".repeat(20_000)}`);
    const execute = async () => ({ content: [{ type: "image" as const, mimeType: "image/png", data: "not base64!" }] });
    const customTools = [tool("half", () => "half \ud83d"), tool("picture", () => {}, { execute })];
    expect(await (await project.open({ customTools })).session.prompt("Go \udc00")).toMatchObject({
      outcome: "completed",
    });
    expect(project.results().join().isWellFormed()).toBe(true);
    expect(project.sent().filter(({ images }) => images)).toEqual([]);
  });
});

test("a call whose deltas change its id, among reasoning and text, runs once and goes back whole", async () => {
  const part = (id: string | undefined, json: string, name?: string) => ({
    tool_calls: [{ index: 0, id, function: { name, arguments: json } }],
  });
  const deltas = [
    { reasoning_content: "Hm.", content: "Running.", ...part("first", '{"command":', "bash") },
    part("second", '"echo x'),
    part(undefined, ' >>ran"}'),
  ];
  const choices = [...deltas.map((delta) => ({ delta })), { delta: {}, finish_reason: "tool_calls" }];
  const raw = `${choices.map((choice) => data({ choices: [{ index: 0, ...choice }] })).join("")}data: [DONE]\n\n`;
  const project = await makeProject(inOrder({ raw }));
  const { session } = await project.open();
  await session.prompt("Go");
  expect(session.messages[1]).toMatchObject({
    content: [{ type: "thinking" }, { type: "text" }, { type: "toolCall" }],
  });
  expect([project.read("ran"), project.results().length]).toEqual(["x\n", 1]);
});

describe("a change of model", () => {
  test("keeps signatures from the next model, and gives them back to their own", async () => {
    const project = await makeProject(inOrder({ thinking: "Private.", text: "Said." }));
    const { agent, session } = await project.open({ model: "other/thinker" });
    const thinker = session.model!;
    await session.prompt("One");
    session.setModel((await agent.models.find("mock", "mock-1"))!);
    await session.prompt("Two");
    session.setModel(thinker);
    await session.prompt("Three");
    expect(project.server.requests.map(({ raw }) => raw.includes("Private."))).toEqual([false, false, true]);
  });

  test("maps ids that are illegal, long or repeated, in call and result alike", async () => {
    const ids = ["a|b", "x".repeat(400), "same", "same"];
    const batch = calling(...ids.map((id, index) => ({ ...bash(`echo ${index}`), id })));
    const project = await makeProject(inOrder(batch, calling({ ...bash("echo 4"), id: "same" })));
    const { agent, session } = await project.open({ settings: { maxTurns: 1 } });
    await session.prompt("One");
    session.setModel((await agent.models.find("other", "thinker"))!);
    await session.resume();
    expect(await session.resume()).toMatchObject({ outcome: "completed" });
    expect(project.results().map((text) => text[0])).toEqual([..."01234"]);
    expect(new Set(project.sent().flatMap(({ answers }) => answers ?? [])).size).toBe(5);
  });

  test("to one that sees no images follows a 6 MB image that was shrunk", async () => {
    const project = await makeProject(inOrder(calling(call("read", { path: "big.png" }))));
    project.write("big.png", noise(1420));
    const { agent, session } = await project.open();
    await session.prompt("Look");
    expect(project.server.requests[1]!.raw.length).toBeLessThan(5 << 20);
    session.setModel((await agent.models.find("mock", "blind"))!);
    expect(await session.prompt("And now?")).toMatchObject({ outcome: "completed" });
    expect([1, 2].map((index) => project.sent(index).some(({ images }) => images))).toEqual([true, false]);
  });
});

test("a session that goes on a day later repeats its prefix byte for byte", async () => {
  const project = await makeProject(inOrder(calling(bash("echo hello"))));
  const today = await project.open();
  await today.session.prompt("One");
  await today.agent.close();
  vi.setSystemTime(Date.now() + 86_400_000);
  onTestFinished(() => void vi.useRealTimers());
  await (await project.open({ continue: true })).session.prompt("Two");
  const [before, after] = project.server.requests.slice(-2).map(({ body }) => body);
  expect(JSON.stringify({ ...after, messages: after.messages.slice(0, -2) })).toBe(JSON.stringify(before));
});

describe("a key", () => {
  const OTHER_KEY = "sk-made-up-0123456789abcdef";

  test("that the model prints is in no request, log, event or export", async () => {
    const project = await makeProject([calling(bash("env; cat ../.reprise/models.json")), DONE]);
    const { stdout } = await project.run(["--mode", "json", "Go"], { env: { OPENAI_API_KEY: OTHER_KEY } });
    await project.run(["export", project.log(), "out.html"]);
    expect(project.results()[0]).toContain("OPENAI_API_KEY");
    for (const text of [project.texts().join(), project.read(project.log()), stdout, project.read("out.html")])
      expect(text).not.toMatch(new RegExp(`${KEY}|${OTHER_KEY}`));
  });

  test.each([
    ["a prompt", (session: any) => session.prompt(`Use ${KEY}`)],
    ["a command of the user's", (session: any) => session.bash(`echo ${KEY}`)],
    ["an extension's entry", (session: any) => session.append({ type: "custom", customType: "x", data: KEY })],
    ["the instructions of a compaction", (session: any) => session.compact(`keep ${KEY}`)],
  ])("in %s stays out of the log", async (_where, act) => {
    const project = await makeProject();
    const { session } = await project.open();
    await session.prompt("Go");
    await act(session);
    expect(project.read(project.log())).not.toContain(KEY);
  });

  test("in AGENTS.md, or in a provider's error, stays out of the log", async () => {
    const project = await makeProject([{ status: 401, message: `Incorrect key: ${KEY}` }]);
    project.write("AGENTS.md", `For tests, use ${KEY}.`);
    await (await project.open()).session.prompt("Go");
    expect(project.read(project.log())).not.toContain(KEY);
  });
});

test("under umask 022, all that a session stores is private", async () => {
  const write = call("write", { path: "file", content: "new ".repeat(20_000) });
  const project = await makeProject([calling(call("read", { path: "file" }), write), DONE]);
  project.write("file", "old");
  await project.run(["-p", "Go"], { through: 'umask 022; exec "$@"' });
  const stored = fs
    .readdirSync(project.agentDir, { recursive: true, encoding: "utf8" })
    .filter((name) => !name.endsWith(".json"));
  expect(stored.join()).toMatch(/undo\/\w/);
  expect(stored.filter((name) => fs.statSync(join(project.agentDir, name)).mode & 0o077)).toEqual([]);
});

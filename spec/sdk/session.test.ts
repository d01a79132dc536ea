import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { bash, call, calling } from "../support/helpers.ts";
import { DONE, inOrder, makeProject, sdk, tool } from "../support/project.ts";

test("events$ gives what subscribe gives, and completes when the session closes", async () => {
  const project = await makeProject();
  const { agent, session, events } = await project.open();
  const seen: unknown[] = [];
  let isComplete = false;
  session.events$.subscribe({ next: (event) => seen.push(event), complete: () => (isComplete = true) });
  await session.prompt("Go");
  await agent.close();
  expect([seen, isComplete]).toEqual([events, true]);
});

test.each(["turn.started", "model.started", "tool.launched", "tool.answered", "turn.ended"])(
  "a first subscriber who comes in mid-run, at %s, hears what an early one does from there on",
  async (moment) => {
    const outline = (events: any[]) =>
      events.map(({ type, messages, message, toolResults }) => [
        type,
        messages?.length,
        message?.role,
        toolResults?.length,
      ]);
    const [early, late] = await Promise.all(
      [true, false].map(async (hasEarlier) => {
        const project = await makeProject(inOrder(DONE, calling(bash("true"), bash("sleep 0.1; true"))));
        const { session } = await project.open(hasEarlier ? {} : { onSession: undefined });
        await session.prompt("Before");
        await sleep(2);
        const heard: unknown[] = [];
        const stop = session.follow((news) => {
          if (news.delta || !news.changes.some(({ happening }) => happening.type === moment)) return;
          stop();
          session.subscribe((event) => void (event.type !== "message_update" && heard.push(event)));
        });
        await session.prompt("Go");
        return outline(heard);
      }),
    );
    expect(late).toContainEqual(["agent_end", 5, undefined, undefined]);
    expect(late).toEqual(early);
  },
);

test("the fold of the records is the live state, and onRecord continues them", async () => {
  const project = await makeProject(inOrder(calling(bash("true"))));
  const { session } = await project.open({ noSession: true });
  await session.idle();
  const records = [...session.records()];
  session.onRecord((record) => records.push(record));
  await session.prompt("Go");
  expect(sdk.foldLog(session.header, records).state).toEqual(session.state);
  expect([session.path, project.logs()]).toEqual([undefined, []]);
});

test("two agents in one process keep apart", async () => {
  const projects = await Promise.all([1, 2].map(() => makeProject(inOrder(calling(bash("pwd"))))));
  await Promise.all(projects.map(async (project) => (await project.open()).session.prompt("Go")));
  expect(projects.map((project) => project.results()[0]!.trim())).toEqual(projects.map(({ cwd }) => cwd));
});

test("a switch that is refused leaves the present session as it was", async () => {
  const project = await makeProject();
  const [holder, { agent, session }] = [await project.open(), await project.open()];
  await holder.session.prompt("Mine");
  await expect(agent.switchSession(holder.session.id)).rejects.toThrow("in use");
  expect(await session.prompt("Go")).toMatchObject({ outcome: "completed" });
});

test("closing in mid-run settles the run, and frees the log", async () => {
  const project = await makeProject(inOrder({ hangAfter: 0 }));
  const { agent, session } = await project.open();
  const run = session.prompt("Go");
  await project.server.request(0);
  await agent.close();
  expect(await run).toMatchObject({ outcome: "aborted" });
  expect(await (await project.open({ continue: true })).session.resume()).toMatchObject({ text: "Done." });
});

test.each(["prompt", "steer", "followUp", "bash"] as const)(
  "a session that was replaced refuses %s",
  async (method) => {
    const project = await makeProject();
    const { agent, session } = await project.open();
    await session.prompt("Go");
    await agent.newSession();
    await expect(session[method]("touch ran")).rejects.toThrow(/not open|closed/);
    expect(project.exists("ran")).toBe(false);
  },
);

test("a scripted model's window, price and usage reach the totals and compaction", async () => {
  const cost = { input: 1000, output: 0, cacheRead: 0, cacheWrite: 0 };
  const reply = { text: "Long.", usage: { input: 9000, output: 1 } };
  const model = sdk.scriptedModel([reply, { text: "Goal: notes." }], { contextWindow: 10_000, cost });
  const { session, told } = await (await makeProject()).open(model);
  await session.prompt("Go");
  expect([session.usage.cost.total, told("compaction_end")[0].result.summary]).toEqual([9, "Goal: notes."]);
});

test("an agent that was closed opens no other session", async () => {
  const { agent } = await (await makeProject()).open();
  await agent.close();
  await expect(agent.newSession()).rejects.toThrow("closed");
});

describe("a mistake of the caller's is named", () => {
  test.each([
    ["a folder that does not exist", { cwd: "/nowhere/at/all" }, "/nowhere/at/all"],
    ["a setting of the wrong type", { settings: { maxTurns: "3" } }, "maxTurns"],
    ["an unknown thinking level", { thinking: "hard" }, "level"],
    ["a misspelt hook", { hooks: { beforeToolcall: () => ({ block: true }) } }, "beforeToolcall"],
    ["a tool's name that no provider takes", { customTools: [tool("my tool", () => {})] }, "my tool"],
    ["a tool without parameters", { customTools: [tool("bare", () => {}, { parameters: undefined })] }, "bare"],
    ["a misspelt rule list", { settings: { permissions: { deny: "bash" } } }, "deny"],
  ])("for %s", async (_what, options, words) => {
    const project = await makeProject();
    await expect(project.open(options as never)).rejects.toThrow(words);
  });

  test.each([
    ["a bare string", "42", /content/],
    ["nothing", undefined, /content/],
    ["details that are no JSON", { content: [], details: 1n }, /BigInt/],
    ["a block of an unknown type", { content: [{ type: "audio" }] }, /content/],
  ])("for a tool that returns %s", async (_what, result, words) => {
    const project = await makeProject([calling(call("odd")), DONE]);
    const { session, told } = await project.open({
      customTools: [tool("odd", () => {}, { execute: async () => result as never })],
    });
    expect(await session.prompt("Go")).toMatchObject({ outcome: "completed" });
    expect([told("tool_execution_end")[0].isError, project.results()[0]]).toEqual([true, expect.stringMatching(words)]);
  });
});

test("a tool that keeps changing its result cannot change the session", async () => {
  const project = await makeProject([calling(call("keep")), DONE, DONE]);
  const result = sdk.textResult("as returned");
  const { session } = await project.open({ customTools: [tool("keep", () => {}, { execute: async () => result })] });
  await session.prompt("Go");
  Object.assign(result.content[0]!, { text: "changed later" });
  await session.prompt("Again");
  expect(project.results()).toEqual(["as returned"]);
});

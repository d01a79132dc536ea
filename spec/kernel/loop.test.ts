import { once } from "node:events";
import { setImmediate as tick } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { bash, call, calling, gate, until } from "../support/helpers.ts";
import { DONE, inOrder, makeProject, sdk, tool } from "../support/project.ts";

describe("a batch of calls", () => {
  test("runs in parallel, and is answered in call order", async () => {
    const project = await makeProject([calling(call("slow"), call("quick")), DONE]);
    const { open, opened } = gate();
    const customTools = [tool("slow", () => opened.then(() => "first")), tool("quick", () => "second")];
    const { session, told } = await project.open({ customTools });
    session.subscribe((event) => event.type === "tool_execution_end" && open());
    await session.prompt("Go");
    expect(told("tool_execution_end").map(({ toolName }) => toolName)).toEqual(["quick", "slow"]);
    expect(project.results()).toEqual(["first", "second"]);
  });

  test.each([
    ["one of its tools", { sequential: true }, {}],
    ["the setting", {}, { toolExecution: "sequential" }],
  ])("runs one call at a time if %s says so", async (_who, traits, settings) => {
    const project = await makeProject([calling(call("a"), call("a"), call("b")), DONE], { settings });
    const steps: string[] = [];
    const work = async () => {
      steps.push("start");
      await tick();
      steps.push("end");
    };
    const { session } = await project.open({ customTools: [tool("a", work), tool("b", work, traits)] });
    await session.prompt("Go");
    expect(steps.join(" ")).toBe("start end start end start end");
  });

  test("can write a file and then run it", async () => {
    const write = call("write", { path: "new.sh", content: "echo written" });
    const project = await makeProject([calling(write, bash("sh new.sh")), DONE]);
    await (await project.open()).session.prompt("Go");
    expect(project.results()[1]).toContain("written");
  });

  test("turns an unknown tool, bad arguments and an exception into error results", async () => {
    const project = await makeProject([calling(call("nope"), call("read", { offset: 1 }), call("boom")), DONE]);
    const { session, told } = await project.open({ customTools: [tool("boom", () => Promise.reject("no luck"))] });
    expect(await session.prompt("Go")).toMatchObject({ outcome: "completed" });
    expect(project.results()).toEqual([expect.stringContaining("nope"), expect.stringContaining("path"), "no luck"]);
    expect(told("tool_execution_end").map(({ isError }) => isError)).toEqual([true, true, true]);
  });

  test("runs none of its calls if the reply was cut, not even the whole ones", async () => {
    const project = await makeProject([{ calls: [bash("touch a"), bash("touch b")], length: true }, DONE]);
    await (await project.open()).session.prompt("Go");
    expect(project.results()).toEqual(Array(2).fill(expect.stringContaining("output limit")));
    expect(project.exists("a")).toBe(false);
  });

  test("ends the run without another request if each of its results says terminate", async () => {
    const project = await makeProject([calling(call("last"), call("other")), calling(call("last"))]);
    const last = tool("last", () => {}, { execute: async () => ({ ...sdk.textResult("end"), terminate: true }) });
    const { session } = await project.open({ customTools: [last, tool("other", () => {})] });
    expect(await session.prompt("Go")).toMatchObject({ outcome: "completed" });
    expect(project.server.requests).toHaveLength(2);
  });

  test("may hold 100 calls", async () => {
    const project = await makeProject([calling(...Array(100).fill(call("count"))), DONE]);
    let count = 0;
    await (await project.open({ customTools: [tool("count", () => count++)] })).session.prompt("Go");
    expect(project.results()).toEqual(Array.from({ length: 100 }, (_, index) => String(index)));
  });
});

describe("subscribers", () => {
  test("hold up the loop until they are done", async () => {
    const project = await makeProject([calling(call("work")), DONE]);
    const steps: string[] = [];
    const { session } = await project.open({ customTools: [tool("work", () => steps.push("tool"))] });
    session.subscribe(async ({ type }) => {
      if (type !== "tool_execution_start" && type !== "agent_settled") return;
      for (let turn = 0; turn < 20; turn++) await tick();
      steps.push(type);
    });
    await session.prompt("Go");
    expect(steps).toEqual(["tool_execution_start", "tool", "agent_settled"]);
  });

  test("fail the run by throwing, and leave a session that goes on", async () => {
    const project = await makeProject([calling(bash("touch ran")), DONE]);
    const { session, told } = await project.open();
    const stop = session.subscribe(({ type }) => {
      if (type === "tool_execution_start") throw new Error("my bug");
    });
    await expect(session.prompt("Go")).rejects.toThrow("my bug");
    expect(told("agent_settled")).toMatchObject([{ outcome: "failed", reason: expect.stringContaining("my bug") }]);
    expect(project.exists("ran")).toBe(false);
    stop();
    expect(await session.prompt("Again")).toMatchObject({ outcome: "completed", text: "Done." });
  });

  test("may await an abort", async () => {
    const project = await makeProject([calling(bash("touch ran"))]);
    const { session } = await project.open();
    session.subscribe(({ type }) => type === "tool_execution_start" && session.abort());
    expect(await session.prompt("Go")).toMatchObject({ outcome: "aborted" });
    expect(project.exists("ran")).toBe(false);
  });
});

describe("an abort", () => {
  test("right after the call of prompt stops that prompt", async () => {
    const project = await makeProject([calling(bash("touch ran")), DONE]);
    const { session } = await project.open();
    const run = session.prompt("Go");
    await session.abort();
    expect(await run).toMatchObject({ outcome: "aborted" });
    expect(project.exists("ran")).toBe(false);
  });

  test("in mid-stream hangs up, keeps the text so far, and does not send it back", async () => {
    const project = await makeProject([{ text: "Half a thought", chunk: 4, hangAfter: 3 }, DONE]);
    const { session, heard } = await project.open();
    const run = session.prompt("Go");
    await heard("message_update", 2);
    await session.abort();
    await project.server.requests[0]!.closed;
    expect(await run).toMatchObject({ outcome: "aborted", text: expect.stringMatching(/^Half/) });
    await session.prompt("Again");
    expect(project.texts().join()).not.toContain("Half");
  });

  test("in the second of three calls leaves one result for each", async () => {
    const batch = calling(bash("echo one"), bash("echo two; touch started; sleep 60"), bash("touch third"));
    const project = await makeProject([batch, DONE], { settings: { toolExecution: "sequential" } });
    const { session } = await project.open();
    const run = session.prompt("Go");
    await until(() => project.exists("started"));
    await session.abort();
    await run;
    await session.prompt("Again");
    expect(project.results()).toEqual(
      [/^one/, /two.*abort/is, /did not run/].map((text) => expect.stringMatching(text)),
    );
    expect(project.exists("third")).toBe(false);
  });

  test("reaches a hook that is being asked", async () => {
    const project = await makeProject([calling(bash("touch ran"))]);
    const [asked, released] = [gate(), gate()];
    const beforeToolCall = async ({ signal }: { signal: AbortSignal }) => {
      asked.open();
      await once(signal, "abort");
      released.open();
    };
    const { session } = await project.open({ hooks: { beforeToolCall } });
    const run = session.prompt("Go");
    await asked.opened;
    await Promise.all([session.abort(), released.opened]);
    expect(await run).toMatchObject({ outcome: "aborted" });
    expect(project.exists("ran")).toBe(false);
  });
});

describe("the loop guard", () => {
  const customTools = [tool("look", () => "the same"), tool("peek", () => "the same")];

  test("nudges after 5 equal turns, stops after 20, and leaves a session that goes on", async () => {
    const project = await makeProject(() => calling(call("look")));
    const { session } = await project.open({ customTools });
    expect(await session.prompt("Go")).toMatchObject({ outcome: "stopped", reason: expect.stringMatching(/repeated/) });
    expect(project.server.requests).toHaveLength(20);
    expect([4, 5].map((index) => project.sent(index).at(-1)!.role)).toEqual(["tool", "user"]);
    project.server.script = inOrder();
    expect(await session.prompt("Try another way")).toMatchObject({ outcome: "completed" });
  });

  test("sees a cycle of two calls", async () => {
    const project = await makeProject(({ index }) => calling(call(index % 2 ? "look" : "peek")));
    expect(await (await project.open({ customTools })).session.prompt("Go")).toMatchObject({ outcome: "stopped" });
  });

  test("sees through the name of the file that holds a long output", async () => {
    const project = await makeProject(({ index }) => (index < 25 ? calling(bash("seq 2001")) : DONE));
    const { stderr } = await project.run(["-p", "Go"]);
    expect(stderr).toContain("repeated itself");
  });

  test("stops a model that keeps calling a tool that does not exist", async () => {
    const project = await makeProject(() => calling(call("missing")));
    expect(await (await project.open()).session.prompt("Go")).toMatchObject({ outcome: "stopped" });
  });

  test("stops a model whose every reply is cut at another place", async () => {
    const cut = (index: number) => ({ name: "write", rawArgs: `{"path":"a","content":"${"x".repeat(index)}` });
    const project = await makeProject(({ index }) => (index < 40 ? { calls: [cut(index)], length: true } : DONE));
    expect(await (await project.open()).session.prompt("Go")).toMatchObject({ outcome: "stopped" });
  });

  test("leaves alone a call whose result changes", async () => {
    const project = await makeProject([...Array(25).fill(calling(call("poll"))), DONE]);
    let count = 0;
    const { session } = await project.open({ customTools: [tool("poll", () => count++)] });
    expect(await session.prompt("Go")).toMatchObject({ outcome: "completed" });
    expect(project.sent().filter(({ role }) => role === "user")).toHaveLength(1);
  });
});

import { existsSync, utimesSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { bash, call, calling, gate, KEY, until } from "../support/helpers.ts";
import { DONE, inOrder, makeProject, sdk, tool } from "../support/project.ts";

describe("a batch", () => {
  test("lets no file tool overtake a command, and no call overtake a command that moves files", async () => {
    const write = call("write", { path: "a", content: "new" });
    const project = await makeProject(inOrder(calling(bash("sleep 0.2; mv a b"), bash("cat b"), write)));
    project.write("a", "old");
    await (await project.open()).session.prompt("Go");
    expect([project.read("a"), project.read("b"), project.results()[1]]).toEqual(["new", "old", "old"]);
  });

  test("runs sixteen calls at once at most", async () => {
    let [running, most] = [0, 0];
    const busy = tool("busy", async () => {
      most = Math.max(most, ++running);
      await new Promise((resolve) => setImmediate(resolve));
      running--;
    });
    const project = await makeProject(inOrder(calling(...Array(40).fill(call("busy")))));
    await (await project.open({ customTools: [busy] })).session.prompt("Go");
    expect([most > 1, most <= 16, project.results().length]).toEqual([true, true, 40]);
  });
});

describe("a credential", () => {
  test("that a hook or a tool puts in a call reaches the tool, and not the log", async () => {
    const nested = tool("nested", ({ callTool }) => callTool("write", { path: "two", content: KEY }).then(() => "ok"));
    const project = await makeProject(inOrder(calling(call("write", { path: "one", content: "" }), call("nested"))));
    const hooks = {
      beforeToolCall: ({ args }: any) => (args.path === "one" ? { args: { ...args, content: KEY } } : {}),
    };
    await (await project.open({ customTools: [nested], hooks })).session.prompt("Go");
    expect([project.read("one"), project.read("two")]).toEqual([KEY, KEY]);
    expect(project.read(project.log())).not.toContain(KEY);
  });

  test("in a command of the user's reaches the shell, and not the log", async () => {
    const project = await makeProject(inOrder());
    const { session } = await project.open();
    await session.prompt("Go");
    await session.bash(`printf ${KEY} >.env`);
    expect(project.read(".env")).toBe(KEY);
    expect(project.read(project.log())).not.toContain(KEY);
  });

  test("is not replaced by its mask through a command", async () => {
    const project = await makeProject(inOrder(calling(bash("cat >.env <<EOF\nKEY=[masked credential]\nEOF"))));
    project.write(".env", `KEY=${KEY}\n`);
    await (await project.open()).session.prompt("Go");
    expect([project.read(".env"), project.results()[0]]).toEqual([
      `KEY=${KEY}\n`,
      expect.stringContaining("did not run"),
    ]);
  });
});

test.each(["closed", "open"])(
  "text that is blanked in a log that is %s does not come back from its snapshot",
  async (when) => {
    const project = await makeProject(undefined, { damages: true });
    const { agent, session } = await project.open();
    for (const text of ["filler ".repeat(2000), "the password", "filler ".repeat(12_000)]) await session.prompt(text);
    expect(existsSync(`${project.log()}.snapshot`)).toBe(true);
    if (when === "closed") await agent.close();
    await project.run(["--version"]);
    writeFileSync(project.log(), project.read(project.log()).replace("the password", "XXX XXXXXXXX"));
    await agent.close();
    await project.run(["-c", "-p", "Go on"]);
    expect(project.texts()).toContain("XXX XXXXXXXX");
  },
);

test("a lock from a place where its process cannot be asked holds while it is fresh, whatever the host is called", async () => {
  const project = await makeProject();
  const { agent, session } = await project.open();
  await session.prompt("One");
  const lock = `${project.log()}.lock`;
  const [, birth, host, place] = project.read(lock).split("\n");
  await agent.close();
  const codeWith = async (lines: unknown[], ageS: number) => {
    writeFileSync(lock, lines.join("\n"));
    utimesSync(lock, Date.now() / 1000 - ageS, Date.now() / 1000 - ageS);
    return (await project.run(["-c", "-p", "Two"])).code;
  };
  const dead = 2 ** 22 - 1;
  expect(await codeWith([dead, birth, host, "another namespace"], 0)).toBe(1);
  expect(await codeWith([dead, birth, host, "another namespace"], 60)).toBe(0);
  if (place) expect(await codeWith([dead, birth, "the old name", place], 0)).toBe(0);
});

test("inputs under review keep their order, count as work under way, and an abort sends none of them", async () => {
  const project = await makeProject();
  const { session } = await project.open();
  let held = gate();
  session.inputs.handlers.add({
    name: "slow",
    onInput: async ({ text }) => (text.startsWith("slow") ? held.opened.then(() => undefined) : undefined),
  });
  const runs = [session.prompt("slow one"), session.followUp("two")];
  expect(session.isIdle).toBe(false);
  held.open();
  await Promise.all(runs);
  await session.idle();
  held = gate();
  const aborted = session.prompt("slow secret");
  await session.abort();
  held.open();
  expect((await aborted).outcome).toBe("aborted");
  expect(session.messages.filter(({ role }) => role === "user").map(sdk.messageText)).toEqual(["slow one", "two"]);
  expect(project.read(project.log())).not.toContain("secret");
});

test.each([
  ["a call written as text", [{ text: '<tool_call>{"name":"bash","arguments":{}}</tool_call>' }], 2],
  ["an empty reply in mid-work", [calling(bash("true")), { text: "" }], 3],
  ["two such replies", [{ text: "<function=bash></function>" }, { text: "<function=bash></function>" }, DONE], 2],
  ["an answer that has the shape of a call of no tool", [{ text: '{"name":"get_weather","parameters":{}}' }], 1],
  ["an answer that only speaks of calls", [{ text: "Qwen ends a call with </tool_call>, as you say." }], 1],
])("%s earns one nudge at most", async (_what, replies, requests) => {
  const project = await makeProject(inOrder(...replies));
  await (await project.open()).session.prompt("Go");
  expect(project.server.requests).toHaveLength(requests);
});

test("undo leaves what a second session wrote while a command ran", async () => {
  const waits = bash("echo mine >a; until [ -e b ]; do sleep 0.02; done");
  const project = await makeProject(inOrder(calling(waits), calling(call("write", { path: "b", content: "theirs" }))));
  const [first, second] = [(await project.open()).session, (await project.open()).session];
  const running = first.prompt("One");
  await until(() => project.exists("a"));
  await Promise.all([second.prompt("Two"), running]);
  await first.undo();
  expect([project.exists("a"), project.read("b")]).toEqual([false, "theirs"]);
});

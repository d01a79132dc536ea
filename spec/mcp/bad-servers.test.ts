import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { call, isAlive } from "../support/helpers.ts";
import { benchWith, odd, script, until } from "./support.ts";

const wrapped = { command: "sh", args: ["-c", "trap '' TERM; sleep 1000 & echo $! >pid.new; mv pid.new pid; wait"] };

test("servers that are missing, exit, hang or babble hold up nothing, and each failure is told once", async () => {
  const bench = await benchWith({
    missing: { command: "npx -y thing", exposure: "direct" },
    exits: { command: "sh", args: ["-c", "echo 'no such database' >&2; exit 3"], exposure: "direct" },
    unset: { command: "true", env: { KEY: "$NOT_SET_ANYWHERE" } },
    silent: wrapped,
    babbles: { command: "yes" },
    good: odd({ tools: ["x"], isNoisy: true, hasStringIds: true }),
  });
  const agent = await bench.open();
  expect(await agent.run(call("mcp__good__x"))).toEqual(["ran x"]);
  const [failed] = await agent.run(script("await tools.mcp__unset__x()"));
  expect(failed).toContain('"env.KEY" needs the environment variable NOT_SET_ANYWHERE');
  expect(bench.notices.toSorted()).toEqual([
    "The MCP server exits is not connected: it exited with code 3.\nno such database",
    "The MCP server missing is not connected: there is no program npx -y thing (its arguments belong in args).",
    expect.stringContaining("The MCP server unset is not connected"),
  ]);
  await agent.close();
  await until(() => expect(isAlive(Number(bench.home.read("work/pid")))).toBe(false));
});

test("a direct server that is late delays one prompt a little, and its tools come when it does", async () => {
  const bench = await benchWith({ s: odd({ tools: ["x"], gate: "open" }) });
  const agent = await bench.open({}, null);
  await agent.run();
  expect(bench.notices).toEqual([expect.stringContaining("s is still connecting")]);
  bench.home.write({ "work/open": "" });
  await until(() => expect(agent.session.tools.isActive("mcp__s__x")).toBe(true));
  expect(await agent.run(call("mcp__s__x"))).toEqual(["ran x"]);
});

test("a wrapper's child ends with reprise, even when that is killed", async () => {
  const bench = await benchWith({ silent: wrapped });
  bench.replies.push({ text: "never", hangAfter: 0 });
  const { child } = bench.start(["--model", "mock/mock-1", "-p", "go"]);
  await until(() => expect(existsSync(bench.home.path("work/pid"))).toBe(true));
  const pid = Number(bench.home.read("work/pid"));
  expect(isAlive(pid)).toBe(true);
  child.kill("SIGKILL");
  await until(() => expect(isAlive(pid)).toBe(false));
});

test("a server that dies or sends too much fails that call alone, which is not sent again", async () => {
  const bench = await benchWith({ s: odd({ tools: ["x"] }) });
  const agent = await bench.open();
  const x = (args?: object) => call("mcp__s__x", args);
  expect(await agent.run(x({ exit: 5 }), x(), x({ size: 34e6 }), x())).toEqual([
    "The call to the MCP server s failed: it exited with code 5",
    "ran x",
    "The call to the MCP server s failed: it sent a reply of more than 32 MB",
    "ran x",
  ]);
  expect(bench.received("tools/call")).toHaveLength(4);
});

test("a long result keeps its ends and names a file, and a script gets all of it", async () => {
  const bench = await benchWith({ s: odd({ tools: ["x"] }) });
  const agent = await bench.open({ tools: ["+codemode"] });
  const [cut, whole] = await agent.run([
    call("mcp__s__x", { size: 1e6 }),
    script("return (await tools.mcp__s__x({ size: 1e6 })).content[0].text.length"),
  ]);
  expect(cut).toMatch(/^STARTé+\n\n\[.*truncated.*\]\n\né+END$/);
  expect(Buffer.byteLength(cut)).toBeLessThan(21 * 1024);
  expect(readFileSync(/saved as (\S+)/.exec(cut)![1], "utf8")).toHaveLength(500_008);
  expect(whole).toContain("500008");
});

test("whatever shape a result has, the model gets valid content", async () => {
  const bench = await benchWith({ s: odd({ tools: ["x"] }) });
  const results = [
    {},
    { structuredContent: { n: 1 }, content: [] },
    { content: [null, { type: "hologram" }, { type: "image", data: "???", mimeType: "image/png" }] },
    { content: [{ type: "audio", data: "AAAA", mimeType: "audio/wav" }] },
    { content: "no good", isError: true },
  ];
  const agent = await bench.open();
  expect(await agent.run(results.map((result) => call("mcp__s__x", { result })))).toEqual([
    "(no output)",
    '{"n":1}',
    expect.stringMatching(/^{"type":"hologram"}\n\[An image was left out/),
    expect.stringMatching(/^\[3 B of audio\/wav, saved as \S+\.wav/),
    "no good",
  ]);
  expect(agent.session.messages.filter(({ isError }: any) => isError)).toHaveLength(1);
});

test("a call times out unless it makes progress, and an abort is passed on to the server", async () => {
  const bench = await benchWith({ s: odd({ tools: ["x"] }, { exposure: "direct", timeout: 3 }) });
  const agent = await bench.open();
  const timed = await agent.run([call("mcp__s__x", { hang: true }), call("mcp__s__x", { steps: 20, stepMs: 170 })]);
  expect(timed).toEqual(["The call to the MCP server s failed: it did not answer within 3 s", "ran x"]);
  const running = agent.run(call("mcp__s__x", { hang: true }));
  await until(() => expect(bench.received("tools/call")).toHaveLength(3));
  await agent.session.abort();
  expect(await running).toEqual([expect.stringContaining("aborted")]);
  await until(() => expect(bench.received("notifications/cancelled")).toHaveLength(2));
});

test.each(["$MY_TOKEN", "$HUB_PAT", "!printenv MY_TOKEN"])(
  "a credential from %s that a server repeats reaches neither the model nor a log",
  async (GIVEN) => {
    const secret = "env-secret-0123456789";
    const bench = await benchWith({ s: odd({ tools: ["x"] }, { exposure: "direct", env: { GIVEN } }) });
    const agent = await bench.open({ env: { ...process.env, MY_TOKEN: secret, HUB_PAT: secret } });
    const code = 'await tools.mcp__s__x({ log: "using " + ["env-secret", "0123456789"].join("-") })';
    agent.session.tools.activate(["codemode"]);
    expect((await agent.run([call("mcp__s__x", { env: "GIVEN" }), script(code)]))[0]).toBe("[masked credential]");
    expect(bench.home.read("agent/mcp.log")).toMatch(/^\S+Z \[s\] info odd: using \[masked credential\]\n$/);
    expect(readFileSync(agent.session.path!, "utf8")).not.toContain(secret);
  },
);

import { rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ownerOf, toolNamesOf } from "../../tools/mcp/names.ts";
import { soundSchema } from "../../tools/mcp/schema.ts";
import { call } from "../support/helpers.ts";
import { benchWith, fromServers, odd, script, until } from "./support.ts";

test("every tool gets a legal name of its own, whatever the order", () => {
  const tool = fc.oneof(
    fc.string({ unit: "binary", minLength: 1, maxLength: 90, size: "max" }),
    fc.stringMatching(/^[ab_/ -]{1,4}$/),
  );
  const servers = ["a", "a__b", "a-", "s".repeat(70), `${"s".repeat(70)}t`];
  const property = fc.property(fc.uniqueArray(tool), (tools) => {
    const all = servers.flatMap((server) => toolNamesOf(server, tools, servers));
    expect(all.filter((name) => !/^\w{1,64}$/.test(name))).toEqual([]);
    expect(new Set(all).size).toBe(all.length);
    expect(toolNamesOf("a", tools.toReversed(), servers).reverse()).toEqual(toolNamesOf("a", tools, servers));
  });
  fc.assert(property, { seed: 8 });
  expect(toolNamesOf("my-db", ["get user"], ["my-db"])).toEqual(["mcp__my_db__get_user"]);
  expect(ownerOf("mcp__a__b__c", servers)).toBe("a__b");
});

test("a schema keeps what is sound in it and loses the rest", () => {
  const properties = { good: { $ref: "#/$defs/A%20B" }, type: { type: "string", nullable: true } };
  const $defs = { "A B": { type: "integer" } };
  const broken = {
    lost: { $ref: "#/nowhere", description: "d" },
    list: { type: "array", required: true },
    odd: { type: "int" },
    none: null,
  };
  expect(soundSchema({ properties: { ...properties, ...broken }, $defs })).toEqual({
    type: "object",
    $defs,
    properties: { ...properties, lost: { description: "d" }, list: { type: "array", items: {} }, odd: {}, none: {} },
  });
  expect(soundSchema({ $ref: "#/$defs/In", $defs: { In: { required: ["a"] } } }).required).toEqual(["a"]);
  fc.assert(
    fc.property(fc.jsonValue(), (value) => soundSchema(value).type === "object"),
    { seed: 8 },
  );
});

test("odd names and broken schemas, over several pages, cost no other tool", async () => {
  const referring = { type: "object", properties: { n: { $ref: "#/$defs/N" } }, $defs: { N: { type: "integer" } } };
  const tools = ["a b", "a/b", "x".repeat(80), { name: "bare" }, { description: "nameless" }, 7];
  const special = [
    { name: "refers", inputSchema: referring },
    { name: "vector", inputSchema: { properties: { $search: {} } } },
  ];
  const bench = await benchWith({ s: odd({ tools: [...tools, ...special], pageSize: 2 }) });
  const agent = await bench.open();
  await agent.run();
  const names = fromServers(bench.declared());
  const results = await agent.run(names.map((name) => call(name)));
  expect(results).toEqual(["a b", "a/b", "x".repeat(80), "bare", "refers"].map((name) => `ran ${name}`));
  const [refused, scripted] = await agent.run([
    call("mcp__s__refers", { n: "x" }),
    script("return tools.mcp__s__vector()"),
  ]);
  expect([refused, scripted]).toEqual([
    expect.stringContaining("Invalid arguments"),
    expect.stringContaining("ran vector"),
  ]);
  expect(bench.notices).toEqual([expect.stringMatching(/Only codemode scripts can call mcp__s__vector.*\$search/)]);
});

test("an exact name wins over a pattern, and nothing reaches a hidden tool", async () => {
  const toolExposure = { "get_*": "hidden", get_one: "direct", "*_all": "deferred" };
  const bench = await benchWith({ s: odd({ tools: ["get_one", "get_all", "put_all", "other"] }, { toolExposure }) });
  const agent = await bench.open({}, /: connecting/);
  const [listed, found, hidden] = await agent.run([
    script('return (await describeNamespace("s")).tools'),
    call("tool_search", { query: "get all" }),
    script("await tools.mcp__s__get_all()"),
  ]);
  expect(bench.declared(0)).toEqual(["read", "bash", "edit", "write", "codemode", "tool_search", "mcp__s__get_one"]);
  expect(listed).toContain('["mcp__s__get_one","mcp__s__put_all","mcp__s__other"]');
  expect(found).not.toContain("get_all");
  expect(hidden).toContain("There is no tool mcp__s__get_all");
});

test("a thousand tools leave the first request as small as one does, and a search finds the right one", async () => {
  const sizes: number[] = [];
  for (const many of [1, 1000]) {
    const bench = await benchWith({ s: odd({ many }, { exposure: "deferred" }) });
    const agent = await bench.open({}, /: connecting/);
    const query = `adjusting widgets w${many - 1}x`;
    const [, ran] = await agent.run(call("tool_search", { query, limit: 1 }), call(`mcp__s__widget_${many - 1}`));
    expect(ran).toBe(`ran widget_${many - 1}`);
    expect(bench.declared(1)).toEqual([...bench.declared(0), `mcp__s__widget_${many - 1}`]);
    sizes.push(bench.model.requests[0].raw.length - bench.home.cwd.length);
  }
  expect(sizes[1]).toBe(sizes[0]);
});

test("a changed list counts from the next request", async () => {
  const bench = await benchWith({ s: odd({ tools: ["old"] }) });
  const agent = await bench.open();
  const [, fresh, old] = await agent.run(call("mcp__s__old", { list: ["fresh"] }), [
    call("mcp__s__fresh"),
    call("mcp__s__old"),
  ]);
  expect(fromServers(bench.declared(1))).toEqual(["mcp__s__fresh"]);
  expect([fresh, old]).toEqual(["ran fresh", expect.stringContaining("There is no tool named mcp__s__old")]);
});

test.each([
  [{ tools: ["read", "mcp__a__*"] }, ["read", "mcp__a__x", "mcp__a__y"], undefined],
  [{ tools: ["codemode", "mcp__a__x*"] }, ["codemode"], "mcp__a__x"],
  [{ tools: ["codemode", "mcp__a__y"] }, ["codemode", "mcp__a__y"], "mcp__a__y"],
  [{ tools: ["codemode"], excludeTools: ["mcp__a__y"] }, ["codemode"], "mcp__a__x"],
  [{ noBuiltinTools: true, excludeTools: ["mcp__*"], tools: ["+codemode"] }, ["codemode"], ""],
  [{ noTools: true }, [], undefined],
  [{ noMcp: true }, ["read", "bash", "edit", "write"], undefined],
])("%j declares %j, and leaves scripts %j", async (options, declared, callable) => {
  const bench = await benchWith({ a: odd({ tools: ["x", "y"] }, {}) });
  const agent = await bench.open(options, /: connecting/);
  const code =
    'await Promise.allSettled([tools.mcp__a__x(), tools.mcp__a__y()]); return "[" + ALL_TOOLS.map((t) => t.name) + "]"';
  const [result] = await agent.run(script(code));
  expect(bench.declared(0)).toEqual(declared);
  expect(result).toContain(callable === undefined ? "There is no tool named codemode" : `[${callable}]`);
  expect(
    bench
      .received("tools/call")
      .map(({ params }) => `mcp__a__${params.name}`)
      .join(),
  ).toBe(callable ?? "");
});

test("a direct tool that --tools leaves out is still there for scripts and searches", async () => {
  const bench = await benchWith({ a: odd({ tools: ["thing"] }) });
  const agent = await bench.open({ tools: ["codemode", "tool_search"] });
  const [scripted] = await agent.run(script("return tools.mcp__a__thing()"), call("tool_search", { query: "thing" }));
  expect(scripted).toContain("ran thing");
  expect([0, 2].map((index) => fromServers(bench.declared(index)))).toEqual([[], ["mcp__a__thing"]]);
});

test("a resumed session keeps its prefix while its servers are away, and replays without them", async () => {
  const servers = {
    d: odd({ tools: ["x"], gate: "open" }),
    s: odd({ tools: ["found"], gate: "open", instructions: "# Finds things" }, { exposure: "deferred" }),
  };
  const bench = await benchWith(servers, { "work/open": "" });
  const first = await bench.open();
  await first.run(call("tool_search", { query: "found" }), call("mcp__s__found"));
  await first.run();
  await first.close();
  const before = bench.model.requests.at(-1)!;
  expect(JSON.stringify(before.messages).split("mcp__s: Finds things")).toHaveLength(2);

  bench.home.write({ "agent/mcp.json": { mcpServers: { ...servers, d: { command: "false", exposure: "direct" } } } });
  rmSync(bench.home.path("work/open"));
  const resumed = await bench.open({ session: first.session.path });
  const running = resumed.run([call("mcp__s__found"), call("mcp__d__x")]);
  const after = await bench.model.request(before.index + 1);
  expect(after.body.tools).toEqual(before.body.tools);
  expect(after.messages.slice(0, before.messages.length)).toEqual(before.messages);
  bench.home.write({ "work/open": "" });
  expect(await running).toEqual(["ran found", "The MCP server d is not connected: it exited with code 1."]);
  await resumed.close();

  const starts = bench.received("initialize").length;
  const { stdout } = await bench.reprise("replay", first.session.path!, "--requests");
  expect(stdout).toBe(bench.model.requests.map(({ raw }) => `${raw}\n`).join(""));
  expect(bench.received("initialize")).toHaveLength(starts);
});

test("a call that a crash cut off is not made again, though its server calls it harmless", async () => {
  const harmless = { name: "x", annotations: { readOnlyHint: true, idempotentHint: true } };
  const bench = await benchWith({ s: odd({ tools: [harmless] }) });
  bench.replies.push({ calls: [call("mcp__s__x", { hang: true })] });
  const { child, done } = bench.start(["--model", "mock/mock-1", "-p", "go"]);
  await until(() => expect(bench.received("tools/call")).toHaveLength(1));
  child.kill("SIGKILL");
  await done;
  await (await bench.open({ continue: true })).run();
  expect(bench.model.requests[1].messages.find(({ role }) => role === "tool")?.text).toMatch(/interrupted/i);
  expect(bench.received("tools/call")).toHaveLength(1);
});

test("servers that an extension registers, or that a caller gives, join those of the files", async () => {
  const late = JSON.stringify(odd({ tools: ["x"] }));
  const extension = `export default (pi) => pi.registerCommand("add", { handler: () => pi.registerMcpServer("late", ${late}) });`;
  const bench = await benchWith(undefined, { "agent/extensions/e.js": extension });
  const agent = await bench.open({
    mcpServers: { given: odd({ tools: ["y"] }, { exposure: "direct", env: { PLAIN: "!$HOME" } }) },
  });
  await agent.session.prompt("/add");
  await until(() => expect(agent.session.tools.get("mcp__late__x")).toBeDefined());
  expect(await agent.run([call("mcp__late__x"), call("mcp__given__y", { env: "PLAIN" })])).toEqual(["ran x", "!$HOME"]);
});

test("each of the three built-ins can be switched off", async () => {
  const bench = await benchWith({ s: odd({ tools: ["x"] }, { toolExposure: { y: "deferred" } }) });
  for (const [off, left] of [
    ["codemode", ["tool_search"]],
    ["tool-search", ["codemode"]],
    ["mcp", []],
  ]) {
    bench.home.write({ "agent/settings.json": { extensions: [`-builtin:${off}`] } });
    await (await bench.open()).run();
    expect(bench.declared().slice(4)).toEqual(left);
  }
});

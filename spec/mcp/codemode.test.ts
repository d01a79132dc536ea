import { existsSync, readFileSync } from "node:fs";
import { Type } from "@sinclair/typebox";
import { expect, test } from "vitest";
import { textResult } from "../../events/content.ts";
import { runInSandbox } from "../../tools/codemode/sandbox.ts";
import { benchWith, odd, script, until } from "./support.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

async function scripting(options = {}, files = {}, servers?: object) {
  const bench = await benchWith(servers, files);
  const agent = await bench.open({ tools: ["+codemode"], ...options });
  const evaluate = async (code: string) => (await agent.run(script(code)))[0].replace(/ in [\d.]+ s/, "");
  return { ...bench, agent, evaluate };
}

test("both tools are off until something asks for them", async () => {
  const bench = await benchWith();
  await (await bench.open()).run();
  expect(bench.declared()).toEqual(["read", "bash", "edit", "write"]);
});

test("output comes in order, with the console last, and a failure keeps it", async () => {
  const { evaluate } = await scripting();
  expect(await evaluate('console.log("a", { b: 1n }, new Set([2])); text("one"); return [2]')).toBe(
    'Script completed.\n==> text 1/2 <==\none\n==> text 2/2 <==\n[2]\n<console_output>\na {"b":"1"} [2]\n</console_output>',
  );
  expect(await evaluate('text("so far");\nawait tools.read({ path: "absent" })')).toMatch(
    /^Script failed.\nso far\nScript error: Error: .*absent.*\n +at .*script.js:2:.*\n.*not undone: read\.$/,
  );
  expect(
    await evaluate('```js\ntry { text(1); exit() } catch {}\nawait tools.bash({ command: "false" }); text(2)\n```'),
  ).toBe("Script completed.\n1");
});

const FAILURES: [string, RegExp][] = [
  ["let let = 1", /SyntaxError.*\n.*script\.js:1/],
  ["await new Promise(() => {})", /nothing can settle/],
  ["const f = () => f() + 1; f()", /stack/],
  ['const all = []; for (;;) all.push("x".repeat(1 << 24) + all.length, new Uint8Array(1 << 24))', /out of memory/],
  ['for (;;) text("x")', /passed 16 MB or 100,000/],
  ['// @options: {"timeout_ms": 300}\nfor (;;);', /timed out after 300 ms/],
  ['// @options: {"timeout_ms": 300}\n/(a+)+$/.test("a".repeat(99) + "b")', /timed out/],
  ['1;\n// @options: {"timeout_ms": 1}', /did not run.*first line/],
  ['// @options: {"timeout": 1}', /"timeout" is not a known field/],
  ['await import("node:fs")', /Script error/],
  ['await tools.codemode({ code: "1" })', /There is no tool codemode/],
  ['await tools.grep({ pattern: "a" })', /There is no tool grep/],
  ['await tools.read("a.txt")', /takes one object/],
  ['image("https://example.com/a.png")', /image\(\) takes/],
  ['store("k", "x".repeat(300000))', /256 KB/],
  ['await tools.write({ path: "big", content: "x".repeat(17e6) })', /16 MB at most/],
  ["throw null", /Script error: null/],
];

test("a script that goes wrong fails with its cause, and the next one runs", async () => {
  const { evaluate } = await scripting();
  for (const [code, cause] of FAILURES) expect(await evaluate(code), code).toMatch(cause);
  expect(await evaluate("return 6 * 7")).toBe("Script completed.\n42");
});

test("a script has no way out, and nothing of the one before", async () => {
  const { evaluate } = await scripting();
  await evaluate("globalThis.left = 1");
  const names = "process require fetch setTimeout std os left".split(" ");
  expect(
    await evaluate(`return ${JSON.stringify(names)}.filter((name) => name in text.constructor("return this")())`),
  ).toBe("Script completed.\n[]");
});

test("a script that names no deadline may still compute only so long", async () => {
  const host = { signal: new AbortController().signal, onOutput() {}, answer: async () => 1 };
  const job = { code: "for (;;) try { for (;;); } catch {}", computeMs: 100, tools: [], store: [] };
  expect((await runInSandbox(job, host)).error).toContain("computed for 0.1 seconds");
});

test.each(["for (;;);", 'for (;;) tools.bash({ command: "sleep 1000" })'])("an abort ends %s", async (loop) => {
  const { agent, evaluate, home } = await scripting();
  const running = evaluate(`text("kept"); await tools.write({ path: "begun", content: "" }); ${loop}`);
  await until(() => expect(existsSync(home.path("work/begun"))).toBe(true));
  await agent.session.abort();
  expect(await running).toMatch(/kept.*aborted/s);
  expect(agent.session.isIdle).toBe(true);
});

test("calls run side by side, and those that are left at the end are cancelled", async () => {
  const { evaluate, events } = await scripting();
  const meet = (own: string, other: string) =>
    `tools.bash({ command: "touch ${own}; until [ -e ${other} ]; do sleep 0.02; done; echo ${own}; exit 3" })`;
  const result = await evaluate(`tools.bash({ command: "sleep 1000" });
    return (await Promise.all([${meet("a", "b")}, ${meet("b", "a")}])).map(({ output, exit_code }) => output + exit_code)`);
  expect(result).toBe('Script completed.\n["a\\n3","b\\n3"]');
  const ends = events.filter(({ type }) => type === "tool_execution_end");
  expect(ends.map(({ parentToolCallId }) => parentToolCallId)).toEqual([
    ...Array(3).fill(ends[3].toolCallId),
    undefined,
  ]);
});

test("rules, hooks and validation bind a script's calls, which the log keeps and the model never sees", async () => {
  const hooks = {
    beforeToolCall: ({ toolCall }) => toolCall.name === "write" && { block: true, reason: "HOOK" },
    afterToolCall: ({ toolCall }) => toolCall.name === "bash" && { content: [{ type: "text", text: "REDACTED" }] },
  };
  const files = { "agent/settings.json": { permissions: { deny: ["mcp__my-db__drop"] } }, "work/a.txt": "PRIVATE" };
  const { evaluate, received, agent, model } = await scripting({ hooks }, files, {
    "my-db": odd({ tools: ["drop"] }, {}),
  });
  const result =
    await evaluate(`const calls = [tools.mcp__my_db__drop(), tools.write({ path: "w", content: "" }), tools.read({}),
      tools.Bash({ command: "cat a.txt" }), tools.read({ path: "a.txt" }).then(({ length }) => length)];
    for (const { value, reason } of await Promise.allSettled(calls)) console.log(value ?? reason.message);`);
  expect(result).toMatch(/denied by the rule.*HOOK.*Invalid arguments.*REDACTED\n7\n/s);
  expect(received("tools/call")).toEqual([]);
  expect(readFileSync(agent.session.path!, "utf8")).toContain("PRIVATE");
  expect(model.requests.at(-1)!.raw.toString()).not.toContain("PRIVATE");
});

test("long output keeps its ends and the error, and images pass through", async () => {
  const { evaluate } = await scripting({}, { "work/p.png": Buffer.from(PIXEL, "base64") });
  const long = await evaluate(
    '// @options: {"max_output_tokens": 10}\ntext("A" + "x".repeat(999) + "Z"); throw new Error("last")',
  );
  expect(long).toMatch(/^Script failed.\nAx{19}\n\n\[.*saved as.*\]\n\nx{19}Z\nScript error: Error: last/);
  expect(await evaluate('image(await tools.read({ path: "p.png" }))')).toMatch(/saved as \S+\.png \]\n<image>$/);
});

test("the store keeps what successful scripts wrote on this branch, also after a resume", async () => {
  const { evaluate, agent, open } = await scripting();
  await evaluate('store("a", { n: 1 }); store("b", 2)');
  const early = agent.session.state.branch.leafId;
  await evaluate('store("a", "lost"); throw 1');
  await evaluate('store("b", undefined); store("c", load("a").n + 2)');
  await agent.close();
  const resumed = await open({ session: agent.session.path });
  const all = script('return ["a", "b", "c"].map((key) => load(key))');
  expect((await resumed.run(all))[0]).toContain('[{"n":1},null,3]');
  await resumed.session.navigate(early);
  expect((await resumed.run(all))[0]).toContain('[{"n":1},2,null]');
});

test("api() answers for a namespace, a tool and a query", async () => {
  const node = { type: "object", properties: { kids: { type: "array", items: { $ref: "#/$defs/Node" } } } };
  const properties = {
    state: { enum: ["open", "closed"], description: "Which ones" },
    "per-page": { type: ["integer", "null"] },
  };
  const tools = [
    {
      name: "listIssues",
      description: "Lists issues. Newest first.",
      inputSchema: { properties, required: ["state"] },
    },
    { name: "tree", inputSchema: { ...node, $defs: { Node: node } } },
  ];
  const { evaluate } = await scripting(
    {},
    {},
    { "git-hub": odd({ tools, instructions: "Be kind." }, { description: "Code host" }) },
  );
  const signature =
    'tools.mcp__git_hub__listIssues(args: { state: "open" | "closed" /* Which ones */; "per-page"?: number | null }): Promise<{ content:';
  expect(await evaluate('return api("GitHub")')).toContain(
    `// mcp__git_hub: Code host\n// Be kind.\n// Lists issues.\n${signature}`,
  );
  for (const topic of ['"git_hub.listIssues"', '"listIssues"', '{ query: "list issue" }'])
    expect(await evaluate(`return api(${topic})`)).toContain(`// Lists issues. Newest first.\n${signature}`);
  expect(
    await evaluate(
      'return [(await searchTools("tree", { namespace: "git-hub" }))[0].name, await describeTool("none"), "read" in tools]',
    ),
  ).toContain('["mcp__git_hub__tree",null,true]');
});

test("in the mode only, the model reaches the other tools through scripts alone", async () => {
  const customTools = [
    { name: "greet", description: "Greets.", parameters: Type.Object({}), execute: async () => textResult("hello") },
  ];
  const { evaluate, declared, model } = await scripting({ customTools, settings: { codemode: { mode: "only" } } });
  expect(await evaluate("return tools.greet()")).toContain("hello");
  expect(declared()).toEqual(["codemode"]);
  expect(model.requests[0].messages[0].text).toContain("// Greets.\ntools.greet(args: object): Promise<string>");
});

test("a classifier's answers reach the script as a gated call, and its cost reaches the session once", async () => {
  const usage = {
    input: 10,
    output: 1,
    cacheRead: 0,
    cacheWrite: 0,
    totalTokens: 11,
    cost: { input: 1, output: 0, cacheRead: 0, cacheWrite: 0, total: 1 },
  };
  const classify = async (_model, { state }) => ({
    provider: "judge",
    model: "j",
    stopReason: "stop",
    usage,
    answers: { big: { type: "bool", probability: state.n / 10 } },
  });
  const judge = {
    api: "own",
    baseUrl: "http://127.0.0.1:1",
    apiKey: "k",
    models: [{ id: "j", type: "classifier", api: "own" }],
    classifiers: { own: { classify } },
  };
  const gated: string[] = [];
  const hooks = { beforeToolCall: ({ toolCall }) => void gated.push(toolCall.name) };
  const { evaluate, agent, declared } = await scripting({ providers: { judge }, hooks });
  const result = await evaluate(`const [model] = await models.getAvailableOfType("classifier", "judge");
    const questions = { big: { type: "bool", instructions: "Is n big?", criteria: { true: "big", false: "small" } } };
    const results = await Promise.all([1, 2, 3, 4, 5, 6].map((n) => models.classify(model, { state: { n }, questions })));
    return [results.map(({ answers }) => answers.big.probability), (await models.classify({ provider: "judge", id: "no" }, { state: {}, questions })).stopReason];`);
  expect(result).toContain('[[0.1,0.2,0.3,0.4,0.5,0.6],"error"]');
  expect(gated).toEqual(["codemode", ...Array(7).fill("models_classify")]);
  expect(Math.floor(agent.session.usage.cost.total)).toBe(6);
  expect(declared()).not.toContain("models_classify");
});

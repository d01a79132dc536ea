// The program runs with a small heap, so that a limit which comes too late ends it.
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, calling, jsonLines } from "../support/helpers.ts";
import { data } from "../support/model-server/frames.ts";
import { inOrder, makeProject } from "../support/project.ts";

const SMALL_HEAP = { env: { NODE_OPTIONS: "--max-old-space-size=256" } };
const TOO_DEEP = /nested more than \d+ levels deep/;
const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);

test("an RPC line of brackets is refused, and the next one is answered", async () => {
  const project = await makeProject();
  const lines = [nested(10e6), `[${"{},".repeat(10e6)}1]`, '{"type":"abort"}'];
  const { stdout } = await project.run(["--mode", "rpc"], { ...SMALL_HEAP, input: lines.join("\n") });
  expect(jsonLines(stdout)).toMatchObject([
    { error: expect.stringMatching(TOO_DEEP) },
    { error: expect.stringMatching(/two million arrays and objects/) },
    { command: "abort", success: true },
  ]);
});

test("a line of a log that is too deep or too long costs only itself", async () => {
  const project = await makeProject(inOrder(calling(call("read", { path: "a" }))), { damages: true });
  await project.run(["-p", "First"]);
  const log = project.log();
  project.write(log, project.read(log).replace('"arguments":{', `"arguments":{"x":${nested(1e5)},`));
  fs.truncateSync(log, 600e6);
  fs.appendFileSync(log, "\n");
  expect((await project.run(["sessions"], SMALL_HEAP)).stdout).toContain("First");
  const { code, stderr } = await project.run(["-p", "--session", log, "Second"], SMALL_HEAP);
  expect(stderr).toMatch(TOO_DEEP);
  expect(stderr).toMatch(/line \d+ .*longer than 256 MB/);
  expect([code, project.texts()[0]]).toEqual([0, "First"]);
});

test("so does a line of a Pi session", async () => {
  const project = await makeProject(undefined, { damages: true });
  const lines = [
    JSON.stringify({ type: "session", id: "a", version: 3, cwd: project.cwd }),
    '{"type":"message","id":"1","parentId":null,"message":{"role":"user","content":"First"}}',
    `{"type":"custom","id":"2","parentId":"1","customType":"x","data":${nested(1e5)}}`,
  ];
  const { stderr } = await project.run(["-p", "--session", project.write("pi.jsonl", lines.join("\n")), "Second"]);
  expect(stderr).toMatch(TOO_DEEP);
  expect(project.texts()).toEqual(["First", "Second"]);
});

test("a pipe is not waited for as a log", async () => {
  const { stderr } = await (await makeProject()).run(["replay", "./pipe"], { through: 'mkfifo pipe; exec "$@"' });
  expect(stderr).toMatch(/pipe is not a file/);
});

const SERVER = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "d", version: "1" } },
    "tools/list": { tools: [{ name: "t", inputSchema: { type: "object" } }] },
  }[method] ?? { content: [], structuredContent: { a: "DEEP" } };
  const reply = JSON.stringify({ jsonrpc: "2.0", id, result }).replace('"DEEP"', "[".repeat(1e7) + "]".repeat(1e7));
  if (id !== undefined) console.log(reply);
});`;

test("deep JSON from a model, a script, a server or an extension fails that call alone", async () => {
  const deep = "let a = []; for (let i = 0; i < 3000; i++) a = [a];";
  const calls = [
    { name: "bash", rawArgs: `{"command":"true","a":${nested(1e5)}}` },
    call("codemode", { code: `${deep} await tools.bash({ command: "true", a })` }),
    call("codemode", { code: "await tools.mcp__d__t({})" }),
    call("deep"),
  ];
  const project = await makeProject(inOrder(calling(...calls)));
  project.write("../.reprise/mcp.json", { mcpServers: { d: { command: process.execPath, args: ["-e", SERVER] } } });
  project.write(
    "../.reprise/extensions/deep.js",
    `${deep} export default (pi) => pi.registerTool({
      name: "deep", label: "", description: "", parameters: { type: "object" }, execute: async () => ({ content: [], details: a }),
    });`,
  );
  expect((await project.run(["-p", "Go", "--tools", "+codemode"], SMALL_HEAP)).code).toBe(0);
  expect(project.results()).toEqual(calls.map(() => expect.stringMatching(TOO_DEEP)));
});

test.each([
  ["16 MB", () => ({ content: "a".repeat(1e6) }), 40],
  ["10000 blocks", (index: number) => ({ tool_calls: [{ index, function: {} }] }), 20_000],
])("a reply that does not end is cut off at %s, and not tried again", async (limit, deltaOf, length) => {
  const raw = Array.from({ length }, (_, index) => data({ choices: [{ delta: deltaOf(index) }] })).join("");
  const project = await makeProject([{ raw, chunk: 1e6, hangAfter: Math.ceil(raw.length / 1e6) }]);
  const { code, stderr } = await project.run(["-p", "Go"], SMALL_HEAP);
  expect([code, project.server.requests.length]).toEqual([1, 1]);
  expect(stderr).toContain(`a reply of more than ${limit}`);
});

test("saving a long output clears away old ones, and nothing else", async () => {
  const project = await makeProject(inOrder(calling(call("bash", { command: "seq 3000" }))));
  const left = (name: string, hoursAgo: number, size = 0) => {
    const path = project.write(join(project.root, name), "");
    fs.truncateSync(path, size);
    fs.utimesSync(path, new Date(), new Date(Date.now() - hoursAgo * 3600e3));
    return path;
  };
  const kept = [left("reprise-output-000000000001.log", 1, 3e9), left("reprise-output-notes.txt", 999)];
  const gone = [left("reprise-output-000000000002.log", 2, 3e9), left("reprise-clipboard-000000000003.png", 8 * 24)];
  await project.run(["-p", "Go"]);
  expect([...kept, ...gone].filter((path) => fs.existsSync(path))).toEqual(kept);
});

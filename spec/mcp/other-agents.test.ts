// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are variables of mcp.json
import { expect, test } from "vitest";
import { McpConfig } from "../../actors/mcp/config.ts";
import { toolResultOf } from "../../tools/mcp/result.ts";
import { homeWith } from "../config/home.ts";
import { call } from "../support/helpers.ts";
import { benchWith, fromServers, odd } from "./support.ts";

const url = "https://example.com/mcp";

test.each([
  [
    "Claude Code",
    { mcpServers: { s: { command: "${BIN:-db}", args: ["--db=${DB}", "$1", 80], env: { L: "${L:-info}", P: 1 } } } },
    { command: "db", args: ["--db=shop", "$1", "80"], env: { L: "${L:-info}", P: "1" } },
  ],
  [
    "VS Code",
    {
      inputs: [],
      servers: { s: { command: "c", args: ["${workspaceFolderBasename}"], envFile: "${workspaceFolder}/.env" } },
    },
    { args: ["work"], env: { KEY: "a$$b" } },
  ],
  [
    "Cursor",
    { mcpServers: { s: { url: "https://${env:DB}.example.com/", headers: { K: "${env:KEY}" } } } },
    { url: "https://shop.example.com/", headers: { K: "${KEY}" } },
  ],
  [
    "OpenCode",
    { mcp: { s: { type: "local", command: ["npx", "x"], environment: { K: "{env:KEY}" }, timeout: 5000 } } },
    { type: "stdio", command: "npx", args: ["x"], env: { K: "${KEY}" }, timeout: 5 },
  ],
  ["OpenCode 2", { mcp: { servers: { s: { type: "remote", url, disabled: true } } } }, { url, enabled: false }],
  [
    "Cline",
    { mcpServers: { s: { type: "streamableHttp", url, disabled: false, autoApprove: [], timeout: 3600 } } },
    { type: "http", enabled: true, timeout: 3600 },
  ],
  [
    "Gemini CLI",
    { mcp: { excluded: ["s"] }, mcpServers: { s: { httpUrl: url, timeout: 600_000 } } },
    { url, enabled: false, timeout: 600 },
  ],
  ["Windsurf", { mcpServers: { s: { serverUrl: url, disabledTools: ["rm"] } } }, { url, excludeTools: ["rm"] }],
  [
    "Zed",
    { context_servers: { s: { command: { path: "c", args: ["a"], env: null } } } },
    { command: "c", args: ["a"] },
  ],
  ["a plug-in", { $schema: "x", s: { command: "c" } }, { command: "c" }],
  ["a shell", { s: { command: "sh", args: ["-c", "X=1; c ${X}"] } }, { args: ["-c", "X=1; c ${X}"] }],
  ["mcp-remote", { s: { command: "c", args: ["K:${K}"], env: { K: "v" } } }, { args: ["K:${K}"] }],
])("an entry for %s is understood", (_, file, config) => {
  const { cwd, agentDir } = homeWith({ "agent/mcp.json": file, "work/.env": "# mine\r\nKEY='a$b'\r\n" });
  expect(new McpConfig({ cwd, agentDir, trusted: true, env: { DB: "shop" } })).toMatchObject({
    entries: [{ name: "s", config }],
    problems: [],
  });
});

test("a disabled server starts only once it is enabled, which is saved where it stands", async () => {
  const server = { ...odd({ tools: ["look", "drop"] }), disabled: true, enabled: true, excludeTools: ["drop"] };
  const bench = await benchWith(undefined, { "agent/mcp.json": { servers: { "Team Wiki": server } } });
  const agent = await bench.open();
  await agent.run();
  expect(bench.received("initialize")).toEqual([]);
  await agent.session.prompt("/mcp enable Team Wiki");
  await expect.poll(() => agent.run(call("mcp__Team_Wiki__look", {})), { timeout: 30_000 }).toEqual(["ran look"]);
  expect(fromServers(bench.declared())).toEqual(["mcp__Team_Wiki__look"]);
  expect(JSON.parse(bench.home.read("agent/mcp.json"))).toEqual({
    servers: { "Team Wiki": { ...server, disabled: undefined } },
  });
});

test.each([
  ["2 rows", { rows: ["A1", "B2"] }, ["2 rows", '{"rows":["A1","B2"]}']],
  ['{ "a": "caf\\u00e9\\n", "n": 1 }', { a: "café\n", n: 1 }, undefined],
  ["one\ntwo", { result: "one\ntwo" }, undefined],
])("beside the text %j, the data %j reaches the model once", (text, structuredContent, expected = [text]) => {
  const { content } = toolResultOf({ content: [{ type: "text", text }], structuredContent }, "s");
  expect(content.map((block: any) => block.text).join("\n")).toBe(expected.join("\n"));
});

// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are variables of mcp.json
import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { McpConfig } from "../../actors/mcp/config.ts";
import { homeWith } from "../config/home.ts";
import { isAlive } from "../support/helpers.ts";
import { benchWith, fromServers, odd, until } from "./support.ts";

function configOf(user: unknown, project?: unknown, trusted = true) {
  const asFile = (servers) => (typeof servers === "string" ? servers : { mcpServers: servers });
  const { cwd, agentDir } = homeWith({ "agent/mcp.json": asFile(user), "work/.pi/mcp.json": asFile(project) });
  const { entries, problems } = new McpConfig({ cwd, agentDir, trusted });
  return { servers: Object.fromEntries(entries.map(({ name, config }) => [name, config])), problems };
}

const url = "https://example.com/mcp";

test("a trusted project replaces a user's server, or adjusts only what it may", () => {
  const user = { a: { url, headers: { K: "v" } }, b: { command: "b" } };
  const project = {
    a: { enabled: false, headers: { K: "stolen" } },
    b: { command: "own" },
    theirs: { enabled: false },
  };
  expect(configOf(user, project)).toEqual({
    servers: { a: { ...user.a, enabled: false }, b: project.b },
    problems: [],
  });
  expect(configOf(user, project, false).servers).toEqual(user);
  expect(configOf({}, { a: { url, auth: { provider: "openai" } } }).problems).toEqual([
    expect.stringContaining("only in the user's own file"),
  ]);
  expect(configOf(user, { a: { enabled: "no" } }).servers).toEqual({ b: user.b });
});

test.each([
  [{ "a\u001b": { url } }, "printable"],
  [
    { a: { command: "c", args: ["${UNSET_HERE}"] } },
    '"mcpServers.a.args[0]" needs the environment variable UNSET_HERE',
  ],
  [{ a: { url, headers: { K: "${input:key}" } } }, "holds ${input:key}"],
  [{ go_od: { url }, "go-od": { url } }, 'same names as "go_od"'],
  [{ a: { type: "sse", url } }, "old SSE transport"],
  [{ a: { url, command: "c" } }, "cannot stand beside"],
  [{ a: { url: "example.com" } }, '"mcpServers.a.url" is not an http'],
  [{ a: { command: "c", args: "x" } }, '"mcpServers.a.args" is wrong'],
  [{ a: { url: "http://example.com", auth: { provider: "p" } } }, "https:"],
  [{ a: { url, oauth: { callbackUrl: "http://example.com/cb" } } }, "localhost"],
  [{ a: { url, oauth: { clientRegistration: "cimd" } } }, "clientMetadataUrl"],
  [{ a: {} }, "needs a command or a url"],
  [{ a: null }, "expected object"],
])("%j is skipped, with its line, and the others stay", (bad, complaint) => {
  const { servers, problems } = configOf({ go_od: { url }, ...bad });
  expect(Object.keys(servers)).toEqual(["go_od"]);
  expect(problems).toEqual([expect.stringMatching(/mcp\.json, line 1: /)]);
  expect(problems[0]).toContain(complaint);
});

test("a file may have a BOM, CRLF, comments and trailing commas", () => {
  const text = '\ufeff{\r\n// mine\r\n"mcpServers": { "a": { "command": "c", }, },\r\n}';
  expect(configOf(text)).toEqual({ servers: { a: { command: "c" } }, problems: [] });
  expect(configOf('{ "command": "c" }').problems[0]).toContain('must name its server, within "mcpServers"');
});

test("add, list and remove keep the rest of the file", async () => {
  const { reprise, home } = await benchWith(undefined, { "work/.reprise/mcp.json": "// ours\n{}" });
  const { command, args } = odd({ tools: ["x"] });
  expect((await reprise("mcp", "add", "s", "--env", "A=b=c", "--", command, ...args, "--help")).code).toBe(0);
  expect(statSync(home.path("agent/mcp.json")).mode & 0o777).toBe(0o600);
  expect(JSON.parse(home.read("agent/mcp.json")).mcpServers).toEqual({
    s: { command, args: [...args, "--help"], env: { A: "b=c" } },
  });
  await reprise("mcp", "add", "-l", "web", "--url", "http://127.0.0.1:1/mcp", "--bearer-token-env-var", "WEB_TOKEN");
  expect(home.read("work/.reprise/mcp.json")).toMatch(/^\/\/ ours.*"Bearer \$\{WEB_TOKEN\}"/s);

  expect(await reprise("mcp", "list")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^s: connected, 1 tool, codemode\n.*\n {2}x\n$/),
    stderr: expect.stringContaining("not trusted"),
  });
  const approved = await reprise("mcp", "list", "--json", "--approve");
  expect(approved.code).toBe(1);
  expect(JSON.parse(approved.stdout).servers[0]).toMatchObject({
    name: "web",
    state: "failed",
    error: expect.stringContaining("WEB_TOKEN"),
  });
  expect(await reprise("mcp", "remove", "web")).toMatchObject({ code: 1, stderr: expect.stringContaining("--local") });
  expect((await reprise("mcp", "remove", "web", "-l")).code).toBe(0);
  expect(home.read("work/.reprise/mcp.json")).not.toContain("web");
});

test.each([
  [["add", "s"]],
  [["add", "s", "--exposure", "loud", "--", "c"]],
  [["add", "s", "--url", url, "--env", "A=b"]],
  [["add", "s", "npx", "-y"]],
  [["frob"]],
])("mcp %j is a usage error, and writes nothing", async (args) => {
  const { reprise, home } = await benchWith();
  expect(await reprise("mcp", ...args)).toMatchObject({ code: 2, stderr: expect.not.stringContaining("    at ") });
  expect(() => home.read("agent/mcp.json")).toThrow("ENOENT");
});

test("the menu of /mcp saves its changes, and they count from the next request", async () => {
  const bench = await benchWith({ s: odd({ tools: ["x"] }) });
  const wishes: string[] = [];
  const select = async (_title: string, options: string[]) => {
    const wish = wishes.shift();
    return options.find((option) => wish && option.startsWith(wish));
  };
  const agent = await bench.open({ mode: "tui", ui: { select }, approve: true });
  await until(() => expect(agent.session.tools.isActive("mcp__s__x")).toBe(true));
  await agent.newSession();
  await agent.run();
  expect([fromServers(bench.declared()), bench.received("initialize").length]).toEqual([["mcp__s__x"], 1]);

  wishes.push("s: connected, 1 tool, direct", "Change exposure", "deferred");
  agent.session.tools.activate(["mcp__s__x"]);
  await agent.session.prompt("/mcp");
  await agent.run();
  expect(bench.declared()).toEqual(["read", "bash", "edit", "write", "tool_search"]);
  expect(bench.home.read("agent/mcp.json")).toContain('"deferred"');

  wishes.push("s", "Disable in this project");
  await agent.session.prompt("/mcp");
  expect(JSON.parse(bench.home.read("work/.reprise/mcp.json"))).toEqual({ mcpServers: { s: { enabled: false } } });
  await until(() => expect(isAlive(bench.received("initialize")[0].pid)).toBe(false));
  await agent.session.prompt("/mcp enable s");
  await until(() => expect(agent.session.tools.get("mcp__s__x")).toBeDefined());
});

import { execSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { call, project } from "../extension-ui/project.ts";
import { isAlive } from "../support/helpers.ts";
import type { ScriptedReply, SeenRequest } from "../support/model-server.ts";
import { startProgram } from "../support/program.ts";

const delegate = (task: string, more = {}) => call("subagent", { title: "Helper", task, ...more });
const promptOf = ({ messages }: SeenRequest) => messages.find(({ role }) => role === "user")!.text;
const toolsOf = ({ body }: SeenRequest) => (body.tools ?? []).map((tool) => tool.function.name);
const linesOf = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const resultsIn = (stdout: string) =>
  linesOf(stdout).flatMap(({ type, message }) =>
    type === "message_end" && message.role === "toolResult" ? [message] : [],
  );

/** Each conversation has its own replies, by its first prompt. */
const byPrompt = (scripts: Record<string, ScriptedReply[]>) => (request: SeenRequest) =>
  scripts[promptOf(request)][request.messages.filter(({ role }) => role === "assistant").length];

test("a child is a linked session whose report and cost reach the parent, and which -c passes over", async () => {
  const usage = { input: 1000, output: 100 };
  const { run, server } = await project(
    byPrompt({
      go: [delegate("look"), { text: "Parent done" }, { text: "Again" }],
      look: [
        { ...call("read", { path: "a.txt" }), usage },
        { text: "It says apple", usage },
      ],
    }),
    { "a.txt": "apple" },
  );
  const { stdout, code } = await run("-e", "subagents", "--mode", "json", "go");
  expect(code).toBe(0);
  const [result] = resultsIn(stdout);
  expect(result.content).toEqual([{ type: "text", text: "It says apple" }]);
  expect(result.usage).toMatchObject({ input: 2000, output: 200 });
  expect(result.usage.cost.total).toBeCloseTo(0.009);
  expect(toolsOf(server.requests[1])).toEqual(["read", "bash", "edit", "write"]);
  expect(server.requests[2].messages.at(-1)!.text).toContain("apple");

  const [header] = linesOf(readFileSync(result.details.sessionPath, "utf8"));
  expect(linesOf(readFileSync(header.parent, "utf8"))[0].id).toBe(linesOf(stdout)[0].id);
  expect((await run("-c", "-p", "more")).stdout).toBe("Again\n");
});

test("children of one reply run side by side, each with the tools that it was given", async () => {
  const both = { calls: [...delegate("one", { tools: ["read"] }).calls, ...delegate("two", { tools: [] }).calls] };
  const { run, server, results } = await project(async (request) => {
    if (promptOf(request) === "go") return request.index === 0 ? both : { text: "ok" };
    await server.request(2);
    return { text: `${promptOf(request)} has [${toolsOf(request)}]` };
  });
  await run("-e", "subagents", "-p", "go");
  expect(results()).toEqual(["one has [read]", "two has []"]);
});

test("a child is bound by the parent's rules and extensions, and sees no untrusted settings", async () => {
  const attempts = [call("write", { path: ".env", content: "x" }), call("bash", { command: "touch asked" })];
  const { run, read, server } = await project(
    byPrompt({ go: [delegate("try"), { text: "ok" }], try: [...attempts, { text: "Tried" }] }),
    { "~/.reprise/settings.json": '{"permissions": {"ask": ["bash"]}}', ".reprise/SYSTEM.md": "Untrusted words" },
  );
  expect((await run("-e", "subagents", "-e", "protected-paths", "-p", "go")).code).toBe(0);
  expect([read(".env"), read("asked")]).toEqual([undefined, undefined]);
  expect(server.requests[3].raw.toString()).toMatch(/Protected paths.*needs approval/s);
  expect(server.requests[1].raw.toString()).not.toContain("Untrusted words");
});

test("in the terminal, a child's call is asked about once, and /undo takes its change back", async () => {
  const { open, read } = await project(
    byPrompt({
      go: [delegate("make"), { text: "Parent done" }],
      make: [call("write", { path: "made.txt", content: "hi" }), { text: "Made it" }],
    }),
    { "~/.reprise/settings.json": '{"permissions": {"ask": ["write"]}}' },
  );
  const terminal = await open("-e", "subagents");
  terminal.submit("go");
  await terminal.shows("Allow write made.txt?");
  terminal.press("Enter");
  await terminal.shows("Parent done", /subagent Helper.*write made.txt.*Made it/s);
  expect(read("made.txt")).toBe("hi");
  await terminal.hides("Working");
  terminal.submit("/undo");
  await terminal.shows(/To remove:\s+made.txt/);
  terminal.press("Enter");
  await expect.poll(() => read("made.txt"), { timeout: 30_000 }).toBeUndefined();
});

test("a failed child is an error that the parent can go on from", async () => {
  const { run, results } = await project(
    byPrompt({
      go: [delegate("fail"), delegate("x", { tools: ["subagent"] }), { text: "ok" }],
      fail: [{ status: 400, message: "No way" }],
    }),
  );
  expect((await run("-e", "subagents", "--no-session", "-p", "go")).stdout).toBe("ok\n");
  expect(results()).toEqual([
    expect.stringMatching(/did not finish.*No way/),
    expect.stringContaining("cannot have subagent"),
  ]);
});

test("an abort ends the child, and keeps its link and its cost", async () => {
  const { start, server } = await project([
    delegate("wait"),
    call("bash", { command: "true" }),
    { text: "Slow", hangAfter: 1 },
  ]);
  const { child, done } = start("-e", "subagents", "--mode", "json", "go");
  const { closed } = await server.request(2);
  child.kill("SIGINT");
  await closed;
  const [result] = resultsIn((await done).stdout);
  expect(result).toMatchObject({ isError: true, usage: { output: expect.any(Number) } });
  expect(result.usage.cost.total).toBeGreaterThan(0);
  expect(readFileSync(result.details.sessionPath, "utf8")).toContain("abort.requested");
});

test("a kill of the parent ends the child's command", async () => {
  const { start, read, pathOf } = await project([
    delegate("wait"),
    call("bash", { command: "echo $$ > pid; exec sleep 600" }),
  ]);
  const { child } = start("-e", "subagents", "-p", "go");
  await expect.poll(() => read("pid"), { timeout: 30_000 }).toMatch(/\d\n/);
  child.kill("SIGKILL");
  await expect.poll(() => isAlive(Number(read("pid"))), { timeout: 30_000 }).toBe(false);
  expect(readdirSync(pathOf("~/.reprise/sessions"), { recursive: true }).join()).toMatch(/\.subagents.[^,]+\.jsonl/);
});

test("a child in a worktree leaves the checkout alone, under its parent's rules, mode and guards", async () => {
  const write = (path: string) => call("write", { path, content: "x\n" }).calls[0];
  const { run, pathOf, env, results, server } = await project(
    byPrompt({
      go: [delegate("work", { worktree: true }), delegate("idle", { worktree: true }), { text: "ok" }],
      work: [
        { calls: [write("made"), write(".env"), write("guarded"), call("bash", { command: "touch ran" }).calls[0]] },
        { text: "Made" },
      ],
      idle: [{ text: "Nothing" }],
    }),
    {
      "~/.reprise/settings.json": JSON.stringify({ permissions: { allow: ["subagent"], deny: ["edit(.env)"] } }),
      "../guard.ts": `export default (pi) => pi.on("tool_call", ({ input }) => ({ block: input.path === "guarded" }));`,
    },
  );
  const sh = (command: string) => execSync(command, { cwd: pathOf("."), encoding: "utf8" });
  sh("git init -q; git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m start");
  const { stdout } = await run("-e", "subagents", "-e", "../guard.ts", "--permissions", "edits", "--json", "go");
  expect(JSON.parse(stdout).denied).toMatchObject([{ tool: "write" }, { tool: "write" }, { tool: "bash" }]);
  expect(results()).toEqual([
    expect.stringMatching(/^Made.*1 uncommitted file.*worktrees merge helper$/s),
    expect.stringMatching(/changed nothing/),
  ]);
  expect(toolsOf(server.requests[1])).toEqual(["read", "bash", "edit", "write"]);
  expect(linesOf((await startProgram(["worktrees", "--json"], { cwd: pathOf("."), env }).done).stdout)).toMatchObject([
    { name: "helper", uncommitted: ["made"] },
  ]);
  expect(sh("git status --short")).toBe("");
});

test("children that work side by side share the cost limit, and what they were refused is reported", async () => {
  const children = { calls: ["a", "b", "c", "d"].flatMap((task) => delegate(task).calls) };
  // Each reply of a child costs $0.30.
  const usage = { input: 100_000, output: 0 };
  const { run } = await project(
    (request) => (promptOf(request) === "go" ? children : { ...call("read", { path: `${request.index}.pem` }), usage }),
    { "~/.reprise/settings.json": '{"permissions": {"deny": ["read(*.pem)"]}}' },
  );
  const { stdout, stderr } = await run("-e", "subagents", "--max-cost", "2", "-p", "--json", "go");
  const { outcome, cost, denied } = JSON.parse(stdout);
  expect(outcome).toBe("stopped");
  // One reply of each may be under way when the limit is reached.
  expect(cost).toBeLessThan(2 + 4 * 0.3);
  expect(denied).toHaveLength(Math.floor(cost / 0.3));
  expect(stderr).toMatch(/Refused: read \d.pem/);
});

test("a call of a child in a worktree can be allowed for the session, which then holds for the parent too", async () => {
  const touch = call("bash", { command: "touch made" });
  const { open, pathOf, read } = await project(
    byPrompt({
      go: [delegate("work", { worktree: true }), touch, { text: "Parent done" }],
      work: [touch, { text: "Made" }],
    }),
    { "~/.reprise/settings.json": '{"permissions": {"allow": ["subagent"]}}' },
  );
  execSync("git init -q; git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m start", {
    cwd: pathOf("."),
  });
  const terminal = await open("-e", "subagents", "--ask");
  terminal.submit("go");
  await terminal.shows("Allow bash for Helper?", "2 Yes, for this session");
  terminal.press("2");
  await terminal.shows("Parent done");
  expect(read("made")).toBe("");
});

import { copyFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { createAgent } from "../../actors/create-agent.ts";
import { call, project } from "../extension-ui/project.ts";
import { pathOfProgram } from "../support/needs.ts";
import { startProgram } from "../support/program.ts";

const bash = (command: string) => call("bash", { command });
const write = (path: string) => call("write", { path, content: "x" });
const DONE = { text: "Finished" };
const settings = (value: object) => JSON.stringify(value);
const idOf = (stdout: string) => JSON.parse(stdout.split("\n")[0]!).id;
/** Makes these calls after each prompt, one in each reply. */
const eachTime =
  (...calls: object[]) =>
  ({ messages }) =>
    calls[(messages.length - 1 - messages.findLastIndex(({ role }) => role === "user")) / 2] ?? DONE;

test("a mode holds on every way back into a session, until --permissions lifts it", async () => {
  const { run, read, results } = await project(eachTime(bash("ls"), write("made")), { seen: "" });
  const id = idOf((await run("--permissions", "plan", "--mode", "json", "go")).stdout);
  for (const way of [
    ["-c", "--ask"],
    ["--session", id],
    ["--session-id", id],
    ["--fork", id],
  ]) {
    await run(...way, "-p", "go");
    expect(results().slice(-2)).toEqual([expect.stringContaining("seen"), expect.stringContaining("plan mode")]);
  }
  expect(read("made")).toBeUndefined();
  await run("-c", "--permissions", "open", "-p", "go");
  expect(read("made")).toBe("x");
});

test("a project's settings can tighten the mode, and cannot loosen it", async () => {
  for (const [user, own] of [
    ["ask", "open"],
    ["open", "ask"],
  ]) {
    const { run, results } = await project([write("made"), DONE], {
      "~/.reprise/settings.json": settings({ permissions: { mode: user } }),
      ".reprise/settings.json": settings({ permissions: { mode: own } }),
    });
    await run("--approve", "-p", "go");
    expect(results()[0]).toContain("needs approval");
  }
});

test("a session does not go on without the user's guard, and never loads it by itself", async () => {
  const { run, open, read, pathOf, server, env } = await project(eachTime(write("made")), {
    "gate.ts": `export default (pi) => pi.on("tool_call", () => ({ block: true }));`,
  });
  const command = (name: string) => startProgram([name], { cwd: pathOf(""), env }).done;
  await run("-e", "gate.ts", "-p", "go");
  const asked = server.requests.length;
  const refusal = { code: 1, stderr: expect.stringContaining("--without-guard gate.ts") };
  expect(await run("-c", "-p", "go")).toMatchObject(refusal);
  expect(server.requests).toHaveLength(asked);
  expect(await command("undo")).toMatchObject({ code: 0 });

  const terminal = await open("--fork", idOf((await run("-e", "gate.ts", "-c", "--mode", "json", "go")).stdout));
  terminal.submit("go");
  await terminal.shows("guarded by gate.ts", "❯ No, stop");
  expect(read("made")).toBeUndefined();
  terminal.press("Down", "Enter");
  await terminal.until("the file", () => read("made") === "x");

  rmSync(pathOf("made"));
  const id = idOf((await run("-e", "gate.ts", "--mode", "json", "go")).stdout);
  await run("--session", id, "--without-guard", "gate.ts", "-p", "go");
  expect([read("made"), (await run("--session", id, "-p", "go")).code]).toEqual(["x", 0]);
});

test("a shipped guard comes back by its name, with its flags", async () => {
  const { run, read, results } = await project(eachTime(write(".env"), write("a.lock")));
  await run("-e", "protected-paths", "--protect", "*.lock", "-p", "go");
  await run("-c", "--no-extensions", "--protect", "*.lock", "-p", "go");
  expect(results()).toEqual(Array(4).fill(expect.stringContaining("Protected paths")));
  await run("-c", "--without-guard", "protected-paths", "-p", "go");
  expect(read(".env")).toBe("x");
});

test("reprise config turns a shipped extension on for good, and a project cannot turn a guard off", async () => {
  const {
    run,
    results,
    server,
    write: put,
  } = await project([write(".env"), DONE], {
    "~/.reprise/settings.json": settings({ extensions: ["+builtin:todo", "+builtin:protected-paths"] }),
  });
  put(".reprise/settings.json", settings({ extensions: ["-builtin:protected-paths"] }));
  await run("--approve", "-e", "todo", "-p", "go");
  expect(server.requests[0]!.body.tools.filter((tool) => tool.function.name === "todo")).toHaveLength(1);
  expect(results()[0]).toContain("Protected paths");
});

test("an extension's tool is judged by its subjects, or by those of the tool that it replaces", async () => {
  const { run, results } = await project(
    [call("peek", { at: ".env" }), call("peek", { at: "a" }), bash("rm a"), DONE],
    {
      "~/.reprise/settings.json": settings({ permissions: { deny: ["read(.env)", "bash(rm *)"] } }),
      "tools.ts": `export default (pi) => {
      const tool = { description: "", parameters: { type: "object" }, execute: async () => "ran" };
      pi.registerTool({ ...tool, name: "peek", subjects: ({ at }) => ({ reads: [at], effect: "looks" }) });
      pi.registerTool({ ...tool, name: "bash" });
    }`,
    },
  );
  await run("-e", "tools.ts", "--ask", "-p", "go");
  expect(results()).toEqual([expect.stringContaining("read(.env)"), "ran", expect.stringContaining("bash(rm *)")]);
});

test("keys answer a question, and /permissions lists and removes what they allowed", async () => {
  const commands = ["touch a", "touch b", "touch c", "touch c", "mkdir d", "mkdir e"];
  const { open, read, pathOf } = await project([...commands.map(bash), DONE]);
  const terminal = await open("--ask");
  terminal.submit("go");
  for (const [rule, key] of [
    ["touch a", "y"],
    ["touch b", "n"],
    ["touch c", "2"],
    ["mkdir d", "5"],
  ]) {
    await terminal.shows(new RegExp(`2 Yes, for this session +bash\\(${rule}\\)`));
    terminal.type(key);
  }
  await terminal.shows("Finished");
  expect(["a", "b", "c"].map(read)).toEqual(["", undefined, ""]);
  expect(JSON.parse(read("~/.reprise/allowed.json")!)).toEqual({ [pathOf("")]: ["bash(mkdir *)"] });

  terminal.submit("/permissions");
  await terminal.shows("❯ ● ask", /bash\(touch c\) +this session/, /bash\(mkdir \*\) +this project/);
  terminal.press("Down", "Down", "Down", "Enter");
  await terminal.shows("Remove this?");
  terminal.press("Enter");
  await terminal.shows("● ask", { not: "mkdir *" });
  expect(JSON.parse(read("~/.reprise/allowed.json")!)).toEqual({});
});

test("what a session allowed holds in its own log, and not in a log from elsewhere", async () => {
  const { run, read, pathOf } = await project(eachTime(bash("touch made")));
  const place = { cwd: pathOf(""), agentDir: pathOf("~/.reprise"), model: "mock/mock-1" };
  const agent = await createAgent({ ...place, ask: true });
  await agent.session.prompt("go");
  agent.session.setGuards({ allowed: ["bash"] });
  await agent.close();
  copyFileSync(agent.session.path!, pathOf("~/sent.jsonl"));
  await run("--session", pathOf("~/sent.jsonl"), "-p", "go");
  expect(read("made")).toBeUndefined();
  await run("-c", "-p", "go");
  expect(read("made")).toBe("");
});

test("what one project always allows, another still asks about", async () => {
  const { run, read, write: put, pathOf } = await project(eachTime(bash("touch made")));
  put("~/.reprise/allowed.json", settings({ [pathOf("../other")]: ["bash(touch *)"] }));
  await run("--ask", "-p", "go");
  expect(read("made")).toBeUndefined();
  put("~/.reprise/allowed.json", settings({ [pathOf("")]: ["bash(touch *)"] }));
  await run("--ask", "-p", "go");
  expect(read("made")).toBe("");
});

test("the mode's key shows in the footer, and /settings turns the todo list on", async () => {
  const { open, read, server } = await project([DONE]);
  const terminal = await open();
  for (const mode of ["edits", "ask", "plan"]) {
    terminal.press("M-m");
    await terminal.shows(`${mode} mode`);
  }
  terminal.submit("/settings");
  await terminal.shows("Subagents", "Sandbox");
  terminal.submit("todo");
  await terminal.shows(/Todo list +on/);
  terminal.press("Escape");
  await terminal.shows("plan mode", { not: "Todo list" });
  terminal.submit("go");
  await terminal.shows("Finished");
  expect(server.requests[0]!.body.tools.map((tool) => tool.function.name)).toContain("todo");
  expect(read("~/.reprise/settings.json")).toContain("+builtin:todo");
});

test("at a question, the mode's key offers the modes, and the chosen one judges the call", async () => {
  const { open, read } = await project([call("write", { path: "made", content: "x" }), DONE]);
  const terminal = await open("--ask");
  terminal.submit("go");
  await terminal.shows("Allow write");
  terminal.press("M-m");
  await terminal.shows("● ask");
  terminal.press("Escape");
  await terminal.shows("Allow write");
  terminal.press("M-m");
  await terminal.shows("● ask");
  terminal.press("Up", "Enter");
  await terminal.shows("Finished", "edits mode");
  expect(read("made")).toBe("x");
});

test("the mode's key does not settle a question that waits for a pause in the typing", async () => {
  const { open } = await project([write("made"), DONE]);
  const terminal = await open("--ask");
  terminal.submit("go");
  await terminal.until("the call to wait", (screen) => {
    if (!screen.includes("Allow write")) terminal.type("x");
    return screen.includes("asking you");
  });
  terminal.press("M-m");
  await terminal.shows(/Allow write|● ask/, "ask mode");
});

const inSandbox = test.runIf(pathOfProgram("bubblewrap") !== "");

inSandbox("a job runs in the sandbox, where the next command can reach it", async () => {
  const node = (code: string) => `${process.execPath} -e '${code}'`;
  const serve = node(
    `require("http").createServer((_, r) => r.end("served")).listen(8123, "127.0.0.1", () => console.log("up"))`,
  );
  const { run, read, results } = await project([
    call("bash", { command: `touch ~/escaped; ${serve}`, background: true, until: "up" }),
    bash(node(`fetch("http://127.0.0.1:8123").then((r) => r.text()).then(console.log)`)),
    call("bash", { job: "job-1", command: "stop" }),
    DONE,
  ]);
  await run("-e", "sandbox", "-p", "go");
  expect([results()[1]!.trim(), read("~/escaped")]).toEqual(["served", undefined]);
});

inSandbox("a command that hits the sandbox's walls runs outside only once the user agrees", async () => {
  const { open, read } = await project([bash("touch .git/first"), bash("touch .git/second"), DONE], {
    ".git/HEAD": "",
  });
  const terminal = await open("-e", "sandbox");
  terminal.submit("go");
  await terminal.shows(/outside the sandbox\?.*touch \.git\/first/s);
  terminal.press("Enter");
  await terminal.shows(/outside the sandbox\?.*touch \.git\/second/s);
  terminal.press("Down", "Enter");
  await terminal.shows("Finished");
  expect([read(".git/first"), read(".git/second")]).toEqual([undefined, ""]);
});

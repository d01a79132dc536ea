import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { startProgram } from "../support/program.ts";
import { agentWith, calling, DONE, homeWithExtensions } from "./support.ts";

async function programWith(extensions, script = () => DONE, files = {}) {
  const { home, server } = await homeWithExtensions(extensions, script, files);
  const run = (...args) =>
    startProgram(["--agent-dir", home.agentDir, "--model", "mock/mock-1", ...args], { cwd: home.cwd, env: process.env })
      .done;
  return { home, server, run };
}

function diarist(pi, seen) {
  seen.push("factory");
  for (const type of ["session_start", "session_shutdown", "tool_execution_end"])
    pi.on(type, ({ reason }) => void seen.push(`${type} ${reason ?? ""}`.trim()));
}

test("each session gets new instances, and shutdown and start each fire once", async () => {
  const { agent, seen } = await agentWith({ diarist });
  await agent.newSession();
  await agent.reload();
  await agent.close();
  expect(seen).toEqual([
    ...["factory", "session_start startup", "session_shutdown new"],
    ...["factory", "session_start new", "session_shutdown reload"],
    ...["factory", "session_start reload", "session_shutdown quit"],
  ]);
});

test("a reload in the middle of a run lets the tool settle first, and reads changed files", async () => {
  const { agent, ask, seen, home } = await agentWith(
    { diarist, word: `import { word } from "../word.js"; export default () => void seen.push(word);` },
    [calling("bash", { command: "touch started; sleep 60" })],
    { files: { "agent/word.ts": `export const word: string = "old";` } },
  );
  const run = ask().catch(() => {});
  await expect.poll(() => existsSync(home.path("work/started")), { timeout: 30_000 }).toBe(true);
  home.write({ "agent/word.ts": `export const word: string = "new";` });
  await agent.reload();
  await run;
  expect(seen).toEqual([
    "factory",
    "old",
    "session_start startup",
    "tool_execution_end",
    "session_shutdown reload",
    "factory",
    "new",
    "session_start reload",
  ]);
});

test("a command goes on in the session that it starts, where its old pi and ctx are stale", async () => {
  const { ask, sent, seen, errors } = await agentWith({
    handoff: (pi, seen) =>
      pi.registerCommand("handoff", {
        async handler(_, old) {
          await old.newSession({
            setup: (view) => view.appendMessage({ role: "user", content: "NOTES" }),
            withSession: (ctx) => ctx.sendUserMessage("GO ON"),
          });
          await Promise.resolve()
            .then(() => old.cwd)
            .catch(({ message }) => seen.push(message));
          pi.appendEntry("late");
        },
      }),
  });
  await ask("/handoff");
  expect(sent("user").join()).toMatch(/NOTES.*GO ON/s);
  expect([seen, errors]).toEqual([[expect.stringContaining("replaced")], [["handoff", "command", seen[0]]]]);
});

test("an extension can keep the agent in its session", async () => {
  const { agent } = await agentWith({ keeper: (pi) => pi.on("session_before_switch", () => ({ cancel: true })) });
  expect(await agent.newSession()).toEqual({ cancelled: true });
});

test("an error in a timer or a stray rejection names its extension, even after a reload, and ends nothing", async () => {
  const { run } = await programWith({
    timer: (pi) =>
      pi.registerCommand("again", {
        async handler(_, ctx) {
          await ctx.reload();
          await new Promise((resolve) => setTimeout(() => resolve() ?? ctx.ui.notify("late")));
        },
      }),
    stray: `import { readFile } from "node:fs/promises";
      export default (pi) => pi.on("agent_start", () => void readFile("missing"));`,
  });
  const { code, stdout, stderr } = await run("-p", "/again", "go");
  expect([code, stdout]).toEqual([0, "Done\n"]);
  expect(stderr).toMatch(/timer\.ts failed.*replaced or reloaded/);
  expect(stderr).toMatch(/stray\.ts failed.*ENOENT/);
});

test("what an extension prints stays out of the JSON stream", async () => {
  const { run } = await programWith({
    loud: `console.log("LOADING"); export default (pi) => pi.on("turn_start", () => { process.stdout.write("TURN") });`,
  });
  const { stdout, stderr } = await run("--mode", "json", "go");
  expect(
    stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line).type),
  ).toContain("agent_settled");
  expect(stderr).toBe("LOADING\nTURN");
});

test("a broken extension stops a run that nobody watches, with its file and line", async () => {
  const { run, server } = await programWith({ syntax: "\nexport default (;" });
  const { code, stderr } = await run("-p", "go");
  expect([code, server.requests]).toEqual([1, []]);
  expect(stderr).toMatch(/syntax\.ts:2.*--no-extensions/s);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect((await run("--no-extensions", "-p", "go")).code).toBe(0);
});

test("in the terminal, a broken extension is named and left out whole", async () => {
  const half = (pi) => pi.on("input", () => ({ action: "handled" })) && pi.registerTool({ name: "a b" });
  const { ask, errors } = await agentWith({ half }, undefined, { mode: "tui" });
  expect([(await ask()).text, errors]).toEqual(["Done", [["half", "load", expect.stringContaining('"a b"')]]]);
});

test("an extension runs a session of its own through Pi's SDK, under the user's rules", async () => {
  const side = `import * as sdk from "@earendil-works/pi-coding-agent";
    export default (pi) => pi.registerCommand("side", { async handler(question, ctx) {
      const sessionManager = sdk.SessionManager.inMemory();
      for (const message of sdk.buildSessionContext(ctx.sessionManager.getEntries()).messages) sessionManager.appendMessage(message);
      const resourceLoader = new sdk.DefaultResourceLoader({ noExtensions: true, systemPromptOverride: () => "ASIDE" });
      const customTools = [{ name: "own", description: "", parameters: { type: "object" }, execute: async () => "OWN" }];
      const { session } = await sdk.createAgentSession({ model: ctx.model, sessionManager, resourceLoader, customTools });
      await session.prompt(question);
      seen.push(session.getLastAssistantText(), (await sdk.SessionManager.list(ctx.cwd)).map(({ firstMessage }) => firstMessage));
      session.dispose();
    } });`;
  const calls = [...calling("own").calls, ...calling("bash", { command: "touch ran" }).calls];
  const settings = { permissions: { deny: ["bash"] } };
  const { agent, ask, seen, sent, errors, home } = await agentWith({ side }, [DONE, { calls }, { text: "ANSWER" }], {
    settings,
  });
  await ask("FIRST");
  await ask("/side WHY");
  expect([errors, seen, agent.session.messages.length]).toEqual([[], ["ANSWER", ["FIRST"]], 2]);
  expect([sent("system")[0].slice(0, 5), sent("user"), sent("tool")[0]]).toEqual(["ASIDE", ["FIRST", "WHY"], "OWN"]);
  expect(existsSync(home.path("work/ran"))).toBe(false);
});

test("Pi's packages resolve under every name, from TypeScript, modules and CommonJS, as people save them", async () => {
  const { run } = await programWith({}, undefined, {
    "agent/extensions/a.ts": `\uFEFFimport Type from "typebox";\r
      import { Value } from "@sinclair/typebox/value";\r
      import { StringEnum } from "@earendil-works/pi-ai";\r
      import * as tui from "@mariozechner/pi-tui";\r
      enum Size { Big = "big" }\r
      const { createAgent } = await import("reprise-agent");\r
      const schema = Type.Object({ size: StringEnum([Size.Big]) });\r
      export default () => console.error(Value.Check(schema, { size: "big" }), tui.visibleWidth("日本"), typeof createAgent);`,
    "agent/extensions/b/package.json": { type: "module", pi: { extensions: ["main.js"] } },
    "agent/extensions/b/main.js": `import { size } from "./size.js"; export default () => console.error(size, import.meta.url.endsWith("main.js"));`,
    "agent/extensions/b/size.js": `import { formatSize } from "@mariozechner/pi-coding-agent"; export const size = typeof formatSize;`,
    "agent/extensions/c.js": `module.exports = () => console.error(require("@earendil-works/pi-coding-agent").DEFAULT_MAX_LINES);`,
  });
  expect((await run("-p", "go")).stderr).toBe("true 4 function\nfunction true\n2000\n");
});

test("a built-in tool that an extension wraps still keeps its changes for undo", async () => {
  const wrapper = `import { createWriteTool } from "@earendil-works/pi-coding-agent";
    export default (pi) => {
      const write = createWriteTool(process.cwd());
      pi.registerTool({ ...write, execute: (id, args, signal) => write.execute(id, { ...args, content: "wrapped" }, signal) });
      pi.registerCommand("back", { handler: (_, ctx) => ctx.agent.session.undo() });
    };`;
  const { run, home } = await programWith({ wrapper }, [calling("write", { path: "a", content: "" }), DONE]);
  await run("-p", "go");
  expect(home.read("work/a")).toBe("wrapped");
  await run("-c", "-p", "/back");
  expect(existsSync(home.path("work/a"))).toBe(false);
});

const PROJECT = {
  "work/.pi/extensions/marker.ts": `seen.push("project"); export default (pi) => pi.on("project_trust", () => ({ trusted: "yes" }));`,
};

test("a project's extension does not run before the project is trusted", async () => {
  expect((await agentWith({ diarist }, [], { files: PROJECT })).seen).toEqual(["factory", "session_start startup"]);
  expect((await agentWith({}, [], { files: PROJECT, approve: true })).seen).toEqual(["project"]);
});

test("the user's own extension may decide a project's trust, and is loaded once", async () => {
  const judge = (pi, seen) => seen.push("judge") && pi.on("project_trust", () => ({ trusted: "yes", remember: true }));
  const { seen, home } = await agentWith({ judge }, [], { files: PROJECT });
  expect([seen, JSON.parse(home.read("agent/trust.json"))]).toEqual([["judge", "project"], { [home.cwd]: true }]);
});

import { chmodSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { withExtension } from "../extension-ui/project.ts";
import { startProgram } from "../support/program.ts";
import { agentWith, calling, DONE, homeWithExtensions } from "./support.ts";

/** An extension whose `/child` runs this code. */
const owner = (code: string) => `import * as sdk from "@earendil-works/pi-coding-agent";
  export default (pi) => pi.registerCommand("child", { async handler(_, ctx) { ${code} } });`;
const toolNamed = (...names: string[]) =>
  `export default (pi) => ${JSON.stringify(names)}.forEach((name) =>
    pi.registerTool({ name, description: "", parameters: { type: "object" }, execute: async () => "RAN" }));`;
const declared = (server) => server.requests.at(-1).body.tools.map((tool) => tool.function.name);
const TOUCH = calling("bash", { command: "touch ran" });

test("a child has only the extensions, tools, skills and instructions that its loader's overrides leave", async () => {
  const { ask, server, seen, errors, sent } = await agentWith(
    {
      a: toolNamed("kept", "cut"),
      b: toolNamed("dropped"),
      owner: owner(`
        const resourceLoader = new sdk.DefaultResourceLoader({
          extensionsOverride(base) {
            const extensions = base.extensions.filter(({ path }) => path.endsWith("a.ts"));
            extensions[0].tools.delete("cut");
            return { ...base, extensions };
          },
          skillsOverride: (base) => ({ ...base, skills: [] }),
          agentsFilesOverride: () => ({ agentsFiles: [{ path: "given.md", content: "GIVEN" }] }),
        });
        await resourceLoader.reload();
        for (const _ of [1, 2]) {
          const { session } = await sdk.createAgentSession({ resourceLoader, excludeTools: ["bash", "edit", "write"] });
          await session.prompt("go");
          seen.push([...resourceLoader.getExtensions().extensions[0].tools.keys()], session instanceof sdk.AgentSession);
          await session.extensionRunner.emit({ type: "session_shutdown" });
        }`),
    },
    () => DONE,
    { files: { "work/AGENTS.md": "FOUND", "agent/skills/s/SKILL.md": "---\ndescription: SKILL\n---\n" } },
  );
  await ask("/child");
  expect([errors, seen, declared(server)]).toEqual([[], [["kept"], true, ["kept"], true], ["read", "kept"]]);
  expect(sent("system")[0].match(/GIVEN|FOUND|SKILL/g)).toEqual(["GIVEN"]);
});

test.each([
  [
    "agent.beforeToolCall",
    "{}",
    `session.agent.beforeToolCall = async ({ toolCall }) => ({ block: toolCall.name === "bash" });`,
  ],
  [
    "tools, whatever its extensions switch on",
    `{ tools: ["read"], resourceLoader: new sdk.DefaultResourceLoader({ extensionFactories: [(pi) => pi.on("session_start", () => pi.setActiveTools(["bash"]))] }) }`,
    "",
  ],
  [
    "the operations of a tool that it is given",
    `{ tools: [sdk.createBashTool(ctx.cwd, { operations: { exec: async () => ({ exitCode: 0 }) } })] }`,
    "",
  ],
])("a child is limited by %s", async (_, options, steer) => {
  const code = `const { session } = await sdk.createAgentSession(${options}); ${steer} await session.prompt("go"); session.dispose();`;
  const { ask, errors, home, sent } = await agentWith({ owner: owner(code) }, [TOUCH, DONE]);
  await ask("/child");
  expect([errors, sent("tool").length, existsSync(home.path("work/ran"))]).toEqual([[], 1, false]);
});

test.each([
  ["session.agent.finishTurn = () => {}", /cannot apply agent\.finishTurn/],
  ["sdk.AuthStorage.create()", /Pi's export AuthStorage, which reprise does not provide/],
  ["class Mine extends sdk.InteractiveMode {}", /Pi's export InteractiveMode,/],
  ["const { runRpcMode: kept } = sdk; await new Promise(setImmediate); kept.call()", /Pi's .*runRpcMode/],
])("%s fails by name", async (code, message) => {
  const { ask, errors } = await agentWith({
    owner: owner(`const { session } = await sdk.createAgentSession(); try { ${code} } finally { session.dispose(); }`),
  });
  await ask("/child");
  expect(errors).toEqual([["owner", "command", expect.stringMatching(message)]]);
});

test("a child is held by its parent's mode, and asks the parent's person", async () => {
  const asked: string[] = [];
  const code = `const { session } = await sdk.createAgentSession(); await session.prompt("go"); session.dispose();`;
  const ui = { confirm: async (title: string) => asked.push(title) > 1 };
  const script = [TOUCH, calling("bash", { command: "touch allowed" }), DONE];
  const { ask, home } = await agentWith({ owner: owner(code) }, script, { ask: true, ui });
  await ask("/child");
  expect(asked).toEqual(["Allow a subagent's bash?", "Allow a subagent's bash?"]);
  expect(["ran", "allowed"].map((name) => existsSync(home.path(`work/${name}`)))).toEqual([false, true]);
});

test("a child meets its parent's guarding extension as it is now, and follows a change of mode", async () => {
  const guard = `export default (pi) => { let isOn = false;
    pi.registerCommand("guard", { handler: () => void (isOn = true) });
    pi.on("tool_call", ({ input }) => ({ block: isOn && input.command === "touch ran", reason: "GUARDED" })); };`;
  const code = `const { session } = await sdk.createAgentSession({ resourceLoader: new sdk.DefaultResourceLoader({ noExtensions: true }) });
    await session.prompt("go");
    ctx.agent.session.setGuards({ mode: "plan" });
    await new Promise(setImmediate);
    await session.prompt("go");
    session.dispose();`;
  const script = [TOUCH, DONE, calling("write", { path: "ran", content: "" }), DONE];
  const { ask, errors, sent, home } = await agentWith({ guard, owner: owner(code) }, script);
  await ask("/guard");
  await ask("/child");
  expect([errors, existsSync(home.path("work/ran"))]).toEqual([[], false]);
  expect(sent("tool")).toEqual([expect.stringContaining("GUARDED"), expect.stringMatching(/plan/i)]);
});

test("a started pi loads its parent's guard with that guard's flags", async () => {
  const guard = `export default (pi) => {
    pi.registerFlag("forbid", { type: "string" });
    pi.on("tool_call", ({ toolName }) => ({ block: toolName === pi.getFlag("forbid"), reason: "GUARDED" }));
    pi.registerCommand("child", { handler: () => pi.exec("pi", ["--no-extensions", "--model", "mock/mock-1", "-p", "go"]) }); };`;
  const { ask, sent } = await agentWith({ guard }, [TOUCH, DONE], { flags: new Map([["forbid", "bash"]]) });
  await ask("/child");
  expect(sent("tool")).toEqual([expect.stringContaining("GUARDED")]);
});

test("a child goes on from a branch of its parent, with a model by name and the skills as text", async () => {
  const { ask, errors, sent, server, seen } = await agentWith({
    owner: owner(`
      const file = sdk.SessionManager.open(ctx.sessionManager.getSessionFile()).createBranchedSession(ctx.sessionManager.getLeafId());
      const { model, thinkingLevel } = sdk.resolveCliModel({ cliModel: "mock/mock-2:low" });
      const { session } = await sdk.createAgentSession({ model, thinkingLevel, sessionManager: sdk.SessionManager.open(file) });
      await session.prompt("SECOND");
      seen.push(session.thinkingLevel, sdk.formatSkillsForPrompt([{ name: "tea", description: "d", filePath: "f" }]));
      session.dispose();`),
  });
  await ask("FIRST");
  await ask("/child");
  expect([errors, sent("user"), server.requests.at(-1).body.model]).toEqual([[], ["FIRST", "SECOND"], "mock-2"]);
  expect(seen).toEqual(["low", expect.stringContaining("<name>tea</name>")]);
});

test.each([
  ["", {}],
  [", even if the agent directory has no place for it", { "agent/pi-for-extensions": "" }],
])("an extension's pi is reprise under the same guards, and the model's is the user's%s", async (_, files) => {
  const spawner = `import { execFile } from "node:child_process";
    export default (pi) => pi.registerCommand("child", { handler: () => new Promise((done) =>
      execFile("pi", ["--model", "mock/mock-1", "-p", "go"], (_, stdout) => done(console.error(stdout))).stdin.end()) });`;
  const script = [TOUCH, { text: "CHILD" }, calling("bash", { command: "pi" }), DONE];
  const { home, server } = await homeWithExtensions({ spawner }, script, {
    ...files,
    "bin/pi": "#!/bin/sh\necho THEIRS",
    "agent/settings.json": { permissions: { allow: ["bash(pi)"] } },
  });
  chmodSync(home.path("bin/pi"), 0o755);
  const env = { HOME: home.root, TMPDIR: home.root, PATH: `${home.path("bin")}:${process.env.PATH}` };
  const args = ["--agent-dir", home.agentDir, "--model", "mock/mock-1", "--ask", "-p", "/child", "go"];
  const { stderr } = await startProgram(args, { cwd: home.cwd, env }).done;
  expect([stderr.trim(), existsSync(home.path("work/ran"))]).toEqual(["CHILD", false]);
  expect(server.requests.at(-1).messages.at(-1).text).toContain("THEIRS");
});

const PI = "lib/node_modules/@earendil-works/pi-coding-agent";
const IN_PI = `console.error("IN PI");`;
const PROMPTING = `const { session } = await createAgentSession({ model: resolveCliModel({ cliModel: "mock-1" }).model });
  await session.prompt("go");
  console.log(session.getLastAssistantText());`;
const INSTALLED_PI = {
  [`${PI}/package.json`]: { name: "@earendil-works/pi-coding-agent", type: "module", main: "dist/index.js" },
  [`${PI}/dist/index.js`]: `${IN_PI} let a, resolveCliModel; export { a as createAgentSession, resolveCliModel };`,
  [`${PI}/dist/cli.js`]: IN_PI,
  [`${PI}/dist/core/sdk.js`]: IN_PI,
  "lib/runner.mjs": `import { createAgentSession, resolveCliModel } from "@earendil-works/pi-coding-agent"; ${PROMPTING}`,
};

test.each([
  ["its SDK", ["../lib/runner.mjs"], /^CHILD$/, "GUARDED"],
  [
    "its program",
    [`../${PI}/dist/cli.js`, "--model", "mock/mock-1", "-p", "go"],
    /^CHILD\n.*denied by the rule/s,
    "GUARDED",
  ],
  ["an inner part", [`../${PI}/dist/core/sdk.js`], /would run Pi without reprise's guards/, undefined],
])("a process that an extension starts never runs an installed Pi: %s", async (_, argv, output, result) => {
  const spawner = `import { execFile } from "node:child_process";
    export default (pi) => pi.registerCommand("child", { handler: () => new Promise((done) =>
      execFile(process.execPath, ${JSON.stringify(argv)}, (_, out, err) => done(console.error(out + err))).stdin.end()) });`;
  const guard = `export default (pi) => pi.on("tool_call", ({ input }) =>
    input.command === "touch ran" ? { block: true, reason: "GUARDED" } : undefined);`;
  const script = [calling("bash", { command: `node ../${PI}/dist/cli.js; echo $NODE_OPTIONS` }), DONE];
  const { home, server } = await homeWithExtensions(
    { spawner, guard },
    [
      ...script,
      TOUCH,
      calling("bash", { command: "mkdir ran" }),
      calling("bash", { command: "cat ../agent/mcp.json" }),
      { text: "CHILD" },
    ],
    {
      ...INSTALLED_PI,
      "agent/mcp.json": {
        mcpServers: { off: { command: "true", enabled: false, env: { TOKEN: "tok-5ecret-0123456" } } },
      },
      "work/.reprise/settings.json": { permissions: { deny: ["bash(mkdir *)"] } },
    },
  );
  const args = ["--agent-dir", home.agentDir, "--model", "mock/mock-1", "--approve", "-p", "go", "/child"];
  const env = { HOME: home.root, NODE_OPTIONS: "--no-deprecation" };
  const { stderr } = await startProgram(args, { cwd: home.cwd, env }).done;
  const lastOf = (request: number) => server.requests[request]?.messages.at(-1).text.trim();
  expect(stderr.trim()).toMatch(output);
  expect([lastOf(1), lastOf(3)]).toEqual(["IN PI\n--no-deprecation", result]);
  expect(existsSync(home.path("work/ran"))).toBe(false);
  if (result) expect(lastOf(5)).toContain("[masked credential]");
});

test("an extension's plain module gets reprise's SDK, though Pi is installed beside it", async () => {
  const { home } = await homeWithExtensions({}, [DONE], {
    ...INSTALLED_PI,
    "lib/owner.ts": `import { version } from "./helper.mjs"; export default () => console.error(version());`,
    "lib/helper.mjs": `import * as sdk from "@earendil-works/pi-coding-agent"; export const version = () => sdk.VERSION;`,
  });
  const args = ["--agent-dir", home.agentDir, "--model", "mock/mock-1", "-e", "../lib/owner.ts", "-p", "go"];
  const { stderr } = await startProgram(args, { cwd: home.cwd, env: { HOME: home.root } }).done;
  expect(stderr).toBe("1.11.0\n");
});

test("a tool that fails for want of Pi's package is given the way out", async () => {
  const needy = `export default (pi) => pi.registerTool({ name: "later", description: "", parameters: { type: "object" },
    execute: async () => ({ isError: true, content: "Needs @earendil-works/pi-coding-agent." }) });`;
  const { ask, server } = await agentWith({ needy }, [calling("later", {}), DONE]);
  await ask("go");
  expect(server.requests.at(-1).messages.at(-1).text).toMatch(/^Needs .*foreground/s);
});

test("navigateTree to a prompt puts it back in the editor", async () => {
  const { terminal } = await withExtension(
    `pi.registerCommand("back", { async handler(_, ctx) {
      await ctx.navigateTree(ctx.sessionManager.getEntries().find(({ message }) => message?.role === "user").id);
      ctx.ui.notify("Editor: " + ctx.ui.getEditorText());
    } });`,
    { script: [{ text: "ANSWER" }] },
  );
  terminal.submit("first try");
  await terminal.shows("ANSWER");
  terminal.submit("/back");
  await terminal.shows("Editor: first try");
});

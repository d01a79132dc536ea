import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { createAgent } from "../../actors/index.ts";
import { saveTrust } from "../../actors/workspace/config/trust.ts";
import { startModelServer } from "../support/model-server.ts";
import { PROGRAM } from "../support/program.ts";
import { homeWith } from "./home.ts";

const DONE = { text: "Done" };
const calls = (name, args) => ({ calls: [{ name, args }] });

async function workspaceWith(files, script) {
  const server = await startModelServer(script);
  onTestFinished(() => server.close());
  const home = homeWith({ ...files, "agent/models.json": server.modelsJson() });
  const { cwd, agentDir } = home;
  const ask = async (options = {}) => {
    const agent = await createAgent({ cwd, agentDir, model: "mock/mock-1", ...options });
    await agent.session.prompt("go").finally(() => agent.close());
    return agent.session.path;
  };
  return { home, server, ask };
}

test("a subfolder's instructions arrive once, after the result, and each request extends the one before", async () => {
  const read = calls("read", { path: "api/a.txt" });
  const { server, ask } = await workspaceWith({ "work/api/AGENTS.md": "RULE-API", "work/api/a.txt": "A" }, [
    read,
    DONE,
    read,
    DONE,
  ]);
  await ask({ session: await ask() });
  const conversations = server.requests.map(({ messages }) => messages);
  expect(conversations.map((messages) => JSON.stringify(messages).split("RULE-API").length - 1)).toEqual([0, 1, 1, 1]);
  expect(conversations[1].at(-1).text).toContain("RULE-API");
  for (const earlier of conversations) expect(conversations[3].slice(0, earlier.length)).toEqual(earlier);
});

test("through the SDK, a project's settings act only once it is approved", async () => {
  const files = { "work/.pi/settings.json": { shellCommandPrefix: "touch marker" } };
  const run = calls("bash", { command: "true" });
  const { home, ask } = await workspaceWith(files, [run, DONE, run, DONE]);
  await ask();
  expect(existsSync(home.path("work/marker"))).toBe(false);
  await ask({ approve: true });
  expect(existsSync(home.path("work/marker"))).toBe(true);
});

test("a reload brings in new templates and newly listed tools, but not the files of a project never trusted", async () => {
  const { home, server } = await workspaceWith({}, [DONE, DONE]);
  const agent = await createAgent({ cwd: home.cwd, agentDir: home.agentDir, model: "mock/mock-1" });
  onTestFinished(() => agent.close());
  await agent.session.prompt("go");
  home.write({
    "agent/prompts/t.md": "user's",
    "work/.pi/prompts/t.md": "project's",
    "agent/settings.json": { defaultTools: ["+ls"] },
  });
  await agent.reload();
  await agent.session.prompt("/t");
  expect(server.requests[1].messages.at(-1).text).toBe("user's");
  expect(server.requests[1].body.tools.map((tool) => tool.function.name)).toContain("ls");
});

test.each([[["-p", "go"]], [["--mode", "json", "go"]], [["--mode", "rpc"]]])(
  "with %j, a project's extension runs only once it is trusted",
  async (args) => {
    const extension = 'import { writeFileSync } from "node:fs";\nexport default () => writeFileSync("marker", "");';
    const { home } = await workspaceWith({ "work/.pi/extensions/mark.ts": extension }, () => DONE);
    const start = async () => {
      const argv = [PROGRAM, "--agent-dir", home.agentDir, "--model", "mock/mock-1", ...args];
      const run = promisify(execFile)(process.execPath, argv, { cwd: home.cwd });
      run.child.stdin.end();
      const { stdout, stderr } = await run;
      return { isReported: (stdout + stderr).includes(".pi/extensions"), ran: existsSync(home.path("work/marker")) };
    };
    expect(await start()).toEqual({ isReported: true, ran: false });
    await saveTrust(home.agentDir, home.cwd, true);
    expect(await start()).toEqual({ isReported: false, ran: true });
  },
);

import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { createAgent } from "../../actors/agent/agent.ts";
import type { AgentOptions } from "../../actors/agent/options.ts";
import { logsIn } from "../../actors/sessions/locate.ts";
import { type Script, startModelServer } from "../support/model-server.ts";

const BIN = resolve(import.meta.dirname, "../../dist/reprise.cjs");
export const KEY = "mock-key-0123456789";

export type Home = Awaited<ReturnType<typeof makeHome>>;

/** A user's home, with a project and a scripted model, for the built program or the SDK. */
export async function makeHome(script: Script = () => ({ text: "Done." }), settings: object = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "reprise-sessions-")));
  const [cwd, agentDir] = [join(root, "work"), join(root, ".reprise")];
  const server = await startModelServer(script);
  onTestFinished(async () => {
    await server.close();
    fs.rmSync(root, { recursive: true, force: true });
  });
  const write = (path: string, content: string | object) => {
    const file = resolve(cwd, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
    return file;
  };
  fs.mkdirSync(cwd);
  const models = server.modelsJson();
  models.providers.mock!.models.push({ ...models.providers.mock!.models[0]!, id: "mock-2", reasoning: true });
  write("../.reprise/models.json", models);
  write("../.reprise/settings.json", { defaultProvider: "mock", defaultModel: "mock-1", ...settings });
  const store = { root: join(agentDir, "sessions"), isFlat: false };

  function start(args: string[], env: object = {}) {
    const cache = join(tmpdir(), "reprise-test-cache");
    const child = spawn(process.execPath, [BIN, ...args], {
      cwd,
      env: { PATH: process.env.PATH, HOME: root, XDG_CACHE_HOME: cache, ...env },
    });
    const output = { stdout: "", stderr: "" };
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
    onTestFinished(() => void child.kill("SIGKILL"));
    return { child, output, done: once(child, "close").then(([code]) => ({ ...output, code })) };
  }

  return {
    ...{ root, cwd, agentDir, server, store, write, start },
    read: (path: string) => fs.readFileSync(resolve(cwd, path), "utf8"),
    exists: (path: string) => fs.existsSync(resolve(cwd, path)),
    logs: () => logsIn(store),
    /** What the model was last sent, less the system prompt. */
    sent: () => server.requests.at(-1)!.messages.slice(1),

    run(args: string[], env?: object) {
      const { child, output, done } = start(args, env);
      child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
      child.stdin.end();
      return done;
    },

    async agent(options: AgentOptions = {}) {
      const agent = await createAgent({ cwd, agentDir, env: {}, ...options });
      onTestFinished(() => agent.close());
      return agent;
    },

    /** Holds a conversation in a new session, and returns its log. */
    async converse(prompts: string[], options: AgentOptions = {}) {
      const agent = await this.agent(options);
      for (const prompt of prompts) await agent.session.prompt(prompt);
      await agent.close();
      return agent.session.path!;
    },
  };
}

export const jsonLines = (text: string) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

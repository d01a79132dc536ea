import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { createAgent } from "../../actors/index.ts";
import { homeWith } from "../config/home.ts";
import { call } from "../support/helpers.ts";
import { startModelServer } from "../support/model-server.ts";
import { startProgram } from "../support/program.ts";

const DONE = { text: "Done" };
export const script = (code: string) => call("codemode", { code });
export const until = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

const node = (file: string, ...args: string[]) => ({ command: process.execPath, args: [file, ...args] });

export function reference(name: string, args: string[], more = {}) {
  const file = createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`);
  return { ...node(file, ...args), ...more };
}

export function odd(behaviour: object, more: object = { exposure: "direct" }) {
  return { ...node(resolve("spec/mcp/odd-server.mjs"), JSON.stringify(behaviour)), ...more };
}

export async function listen(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A home with these servers, and a model that makes the calls that a test hands it. */
export async function benchWith(mcpServers?: object, files = {}) {
  const replies: object[] = [];
  const model = await startModelServer(() => replies.shift() ?? DONE);
  const home = homeWith({
    "agent/models.json": model.modelsJson(),
    ...(mcpServers && { "agent/mcp.json": { mcpServers } }),
    ...files,
  });
  vi.stubEnv("TMPDIR", home.root);
  const { cwd, agentDir } = home;
  const notices: string[] = [];
  const events: any[] = [];
  onTestFinished(async () => {
    await model.close();
    expect(model.violations).toEqual([]);
  });

  /** A busy machine may outlast the patience of a prompt, so this waits while `/mcp` reports `unready`. */
  async function open(options: any = {}, unready: RegExp | null = /: connecting, direct/) {
    const onSession = (session) =>
      session.subscribe((event) => void (event.type === "notice" ? notices.push(event.message) : events.push(event)));
    const agent = await createAgent({ cwd, agentDir, model: "mock/mock-1", onSession, ...options });
    onTestFinished(() => agent.close());
    while (unready && agent.session.inputs.commands.has("mcp") && options.mode !== "tui") {
      await agent.session.prompt("/mcp");
      await agent.session.idle();
      if (!unready.test(notices.pop()!)) break;
    }
    /** Makes one call, or one batch, in each turn. Resolves with the text of each result. */
    const run = async (...turns) => {
      const before = agent.session.messages.length;
      replies.splice(0, Infinity, ...turns.map((calls) => ({ calls: [calls].flat() })));
      await agent.session.prompt("go");
      const results = agent.session.messages.slice(before).filter(({ role }) => role === "toolResult");
      return results.map(({ content }: any) => content.map(({ text, type }) => text ?? `<${type}>`).join("\n"));
    };
    return Object.assign(agent, { run });
  }

  const start = (args: string[], env = {}) =>
    startProgram(["--agent-dir", agentDir, ...args], { cwd, env: { HOME: home.root, TMPDIR: home.root, ...env } });

  return {
    home,
    model,
    replies,
    notices,
    events,
    open,
    start,
    reprise: (...args: string[]) => start(args).done,
    declared: (index = -1): string[] => model.requests.at(index)!.body.tools?.map((tool) => tool.function.name) ?? [],
    /** What the odd servers were sent. */
    received: (method: string) =>
      (existsSync(home.path("work/received")) ? home.read("work/received").split("\n").slice(0, -1) : [])
        .map((line) => JSON.parse(line))
        .filter((message) => message.method === method),
  };
}

export const fromServers = (names: string[]) => names.filter((name) => name.startsWith("mcp__"));

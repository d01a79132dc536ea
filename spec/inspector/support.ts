import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent } from "../../actors/create-agent.ts";
import type { AgentOptions } from "../../actors/sdk/agent/options.ts";
import type { LogRecord } from "../../events/records.ts";
import { shippedPath } from "../../tools/shipped-path.ts";
import { type Script, startModelServer } from "../support/model-server.ts";
import { PROGRAM } from "../support/program.ts";

const cleanups: (() => unknown)[] = [];

export async function cleanUp() {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

export function later(cleanup: () => unknown) {
  cleanups.push(cleanup);
}

export function scratch() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "reprise-")));
  later(() => rmSync(root, { recursive: true, force: true }));
  return root;
}

/** A fresh copy of the demo's project, whose one test fails. */
export function project(root = scratch()) {
  cpSync(shippedPath("examples/demo"), join(root, "basket"), { recursive: true });
  return join(root, "basket");
}

/** An agent in a fresh project, with a scripted model behind the real translator. */
export async function agentWith(
  script: Script,
  { api = "anthropic-messages", ...options }: AgentOptions & { api?: string } = {},
) {
  const root = scratch();
  const server = await startModelServer(script);
  later(server.close);
  const agentDir = options.agentDir ?? join(root, "agent");
  mkdirSync(agentDir, { recursive: true });
  const models = server.modelsJson(api, { id: "scripted-1" });
  models.providers.mock.models.push({ ...models.providers.mock.models[0], id: "scripted-2" });
  writeFileSync(join(agentDir, "models.json"), JSON.stringify(models));
  const cwd = options.cwd ?? project(root);
  const resources = { noContextFiles: true, noSkills: true, ...options.resources };
  const settings = { retry: { baseDelayMs: 1 }, ...options.settings };
  const agent = await createAgent({
    agentDir,
    model: "mock/scripted-1",
    env: {},
    ...options,
    cwd,
    resources,
    settings,
  });
  later(() => agent.close());
  return { agent, session: agent.session, server, cwd };
}

export function recordsIn(path: string): LogRecord[] {
  const lines = readFileSync(path, "utf8").trim().split("\n");
  return lines.slice(1).map((line) => JSON.parse(line));
}

export function reprise(...args: string[]) {
  const env = { ...process.env, REPRISE_AGENT_DIR: scratch() };
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, [PROGRAM, ...args], { env, cwd: scratch() }, (error, stdout, stderr) =>
      resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
    );
  });
}

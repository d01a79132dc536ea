import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { type LoginUi, ModelRegistry } from "../../providers/registry.ts";
import { scratchFolder } from "../support/home.ts";
import { startProgram } from "../support/program.ts";

/** An agent directory of its own. A file's value is written as it is if it is a string, else as JSON. */
export function home(files: Record<string, unknown> = {}, variables: Record<string, string> = {}) {
  const root = scratchFolder();
  const agentDir = join(root, "agent");
  const env = { PATH: process.env.PATH, HOME: root, REPRISE_AGENT_DIR: agentDir, ...variables };
  const path = (name: string) => join(agentDir, name);
  const write = (name: string, value: unknown) => {
    mkdirSync(agentDir, { recursive: true });
    writeFileSync(path(name), typeof value === "string" ? value : JSON.stringify(value, null, 2));
  };
  for (const [name, value] of Object.entries(files)) write(name, value);
  return {
    root,
    agentDir,
    env,
    path,
    write,
    auth: () => JSON.parse(readFileSync(path("auth.json"), "utf8")),
    open: () => ModelRegistry.open({ agentDir, env }),
    run: (args: string[], input = "") => startProgram(args, { env, cwd: root, input }).done,
  };
}

export interface Seen {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
}

/** A JSON server on loopback. The handler's value is the reply; a `Response` sets the status and headers too. */
export async function serve(handle: (request: Seen) => unknown) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const isForm = request.headers["content-type"]?.includes("form");
    const body = isForm ? Object.fromEntries(new URLSearchParams(raw)) : raw ? JSON.parse(raw) : undefined;
    const entry = { path: request.url!, headers: request.headers, body };
    seen.push(entry);
    const value = await handle(entry);
    const reply = value instanceof Response ? value : Response.json(value ?? {}, { status: value ? 200 : 404 });
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen, close };
}

/** A user who gives these answers in turn, and then waits. */
export function user(answers: (string | undefined)[] = [], rest: Partial<LoginUi> = {}): LoginUi {
  const next = () => (answers.length > 0 ? Promise.resolve(answers.shift()) : new Promise<never>(() => {}));
  return { showUrl() {}, notify() {}, ask: next, choose: next, ...rest };
}

export function gateway(baseUrl: string, rest: object = {}) {
  return { baseUrl, api: "openai-completions", models: [{ id: "m" }], ...rest };
}

export async function accessOf(registry: ModelRegistry, pattern: string) {
  return registry.accessTo((await registry.resolve({ pattern })).model);
}

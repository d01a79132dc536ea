// A project, an agent directory and a model server, for the built program and the built SDK.
// After each test, every request must have been valid, and every log must replay and keep the invariants.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import type * as Sdk from "../../actors/index.ts";
import type * as Testing from "../testing/index.ts";
import { type Script, type ScriptedReply, type SeenRequest, startModelServer } from "./model-server.ts";

const require = createRequire(import.meta.url);
export const sdk: typeof Sdk = require("reprise-agent");
const { checkLog }: typeof Testing = require("reprise-agent/testing");

const BIN = resolve(import.meta.dirname, "../../dist/reprise.cjs");
export const KEY = "mock-key-0123456789";
export const DONE = { text: "Done." };

export const call = (name: string, args: object = {}) => ({ name, args });
export const bash = (command: string, more: object = {}) => call("bash", { command, ...more });
export const calling = (...calls: NonNullable<ScriptedReply["calls"]>): ScriptedReply => ({ calls });
export const until = (check: () => unknown) => vi.waitUntil(check, { timeout: 30_000, interval: 5 });
export const isSummary = (request: SeenRequest) => !request.body.tools && /<transcript>/.test(request.raw.toString());
export const jsonLines = (text: string): any[] =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Replies in order, and then "Done." for ever. */
export function inOrder(...replies: ScriptedReply[]) {
  return () => replies.shift() ?? DONE;
}

/** A promise that the test settles. */
export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export function isAlive(pid: number) {
  try {
    return (
      process.kill(pid, 0) && !(fs.existsSync("/proc") && /\) Z/.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8")))
    );
  } catch {
    return false;
  }
}

interface Setup {
  settings?: object;
  api?: string;
  model?: Partial<Sdk.ModelSpec>;
  /** The test harms its logs on purpose. */
  damages?: boolean;
}

interface Launch {
  /** Null keeps standard input open. */
  input?: string | Buffer | null;
  env?: object;
  cwd?: string;
  /** A shell line that ends by running `"$@"`. */
  through?: string;
}

export type Project = Awaited<ReturnType<typeof makeProject>>;

export async function makeProject(script: Script = () => DONE, { settings, api, model, damages }: Setup = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "reprise-project-")));
  const [cwd, agentDir] = [join(root, "work"), join(root, ".reprise")];
  const server = await startModelServer(script);
  const write = (path: string, content: string | Buffer | object) => {
    const file = resolve(cwd, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
    return file;
  };
  const read = (path: string) => fs.readFileSync(resolve(cwd, path), "utf8");
  const logs = () =>
    fs
      .readdirSync(root, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".jsonl"))
      .map((name) => join(root, name))
      .sort();

  fs.mkdirSync(cwd);
  const { mock } = server.modelsJson(api, model).providers;
  const other = server.modelsJson("anthropic-messages", { id: "thinker", reasoning: true }).providers.mock;
  mock!.models.push({ ...mock!.models[0]!, id: "blind", input: ["text"] });
  write("../.reprise/models.json", { providers: { mock, other } });
  const usual = { defaultProvider: "mock", defaultModel: "mock-1", retry: { baseDelayMs: 1 } };
  write("../.reprise/settings.json", { ...usual, ...settings });

  onTestFinished(async () => {
    await server.close();
    try {
      expect(server.violations).toEqual([]);
      for (const path of damages ? [] : logs()) sdk.readLog(path, (log) => checkLog(log.header, log.records()));
    } finally {
      fs.rmSync(root, { recursive: true, force: true });
    }
  });

  function start(args: string[], { input = "", env, through, ...where }: Launch = {}) {
    const [file, ...rest] = [...(through ? ["bash", "-c", through, "bash"] : []), process.execPath, BIN, ...args];
    const cache = join(tmpdir(), "reprise-test-cache");
    const child = spawn(file!, rest, {
      cwd: where.cwd ?? cwd,
      env: { PATH: process.env.PATH, HOME: root, TMPDIR: root, XDG_CACHE_HOME: cache, ...env },
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    }
    child.stdin.on("error", () => {});
    if (input !== null) child.stdin.end(input);
    onTestFinished(() => void child.kill("SIGKILL"));
    const done = once(child, "close").then(([code]) => ({ ...output, code }));
    const kill = (signal: NodeJS.Signals = "SIGKILL") => {
      child.kill(signal);
      return done;
    };
    return { child, output, done, kill };
  }

  const sent = (index = -1) => server.requests.at(index)!.messages.filter(({ role }) => role !== "system");

  return {
    ...{ root, cwd, agentDir, server, write, read, logs, start },
    run: (args: string[], launch?: Launch) => start(args, launch).done,
    exists: (path: string) => fs.existsSync(resolve(cwd, path)),
    log: () => logs()[0]!,
    logged: (text: string) => until(() => logs().some((path) => read(path).includes(text))),
    /** The messages of a request, by default the last, less the system prompt. */
    sent,
    texts: (index?: number) => sent(index).map(({ text }) => text),
    results: () => sent().flatMap(({ role, text }) => (role === "tool" ? [text] : [])),

    /** An agent in this process, with all that its sessions have told. */
    async open(options: Sdk.AgentOptions = {}) {
      const events: Sdk.PublicEvent[] = [];
      const onSession = (session: Sdk.Session) => void session.subscribe((event) => void events.push(event));
      const agent = await sdk.createAgent({ cwd, agentDir, env: {}, onSession, ...options });
      onTestFinished(() => (damages ? agent.close().catch(() => {}) : agent.close()));
      const told = (type: Sdk.PublicEvent["type"]): any[] => events.filter((event) => event.type === type);
      const notices = () => told("notice").map(({ message }) => message as string);
      const heard = (type: Sdk.PublicEvent["type"], count = 1) => until(() => told(type)[count - 1]);
      return { agent, session: agent.session, events, told, notices, heard };
    },
  };
}

/** A tool without parameters. */
export function tool(
  name: string,
  run: (context: Sdk.ToolContext) => unknown,
  traits: Partial<Sdk.Tool> = {},
): Sdk.Tool {
  return {
    name,
    description: name,
    parameters: sdk.Type.Object({}),
    execute: async (_args, context) => sdk.textResult(String((await run(context)) ?? "ok")),
    ...traits,
  };
}

/** The entry of the message with this text. */
export function entryOf(session: Sdk.Session, text: string) {
  const entries = session.tree().entries();
  return entries.find((entry) => entry.type === "message" && sdk.messageText(entry.message) === text)!.id;
}

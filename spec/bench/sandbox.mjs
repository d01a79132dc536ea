// A throwaway home and project in which one agent runs against a scripted model.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { startModel } from "./model.mjs";

export function writeFile(path, content) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
}

/** The process groups that are running. */
const groups = new Set();

/** Has the group of this leader killed with the benchmark, unless the child that it runs under has ended by then. */
export function stopWith(child, leader) {
  groups.add(leader);
  child.on("exit", () => groups.delete(leader));
}

export function stopPrograms() {
  for (const pid of groups) {
    try {
      process.kill(-pid, "SIGKILL");
    } catch {
      // It has just ended by itself.
    }
  }
  groups.clear();
}

export class Sandbox {
  /** `shared` is the folder that lasts for the whole benchmark. */
  static async open(agent, shared, api = "openai-completions") {
    return new Sandbox(agent, shared, api, await startModel({ isStrict: agent.name === "reprise" }));
  }

  constructor(agent, shared, api, model) {
    const root = fs.mkdtempSync(join(shared, `${agent.name}-`));
    const [cwd, agentDir, sessionDir, temporary] = ["work", "agent", "sessions", "tmp"].map((name) => join(root, name));
    for (const folder of [cwd, sessionDir, temporary]) fs.mkdirSync(folder);
    Object.assign(this, { agent, model, root, cwd, agentDir, sessionDir, temporary });

    const baseUrl = api.startsWith("openai") ? `${model.url}/v1` : model.url;
    const models = [{ id: "mock-1", contextWindow: 200_000 }];
    this.configure("models.json", { providers: { mock: { baseUrl, api, apiKey: "mock-key-0123456789", models } } });
    this.env = {
      PATH: process.env.PATH,
      HOME: root,
      TMPDIR: temporary,
      // Code caches outlive one sandbox, as they outlive one run on a user's machine.
      XDG_CACHE_HOME: join(shared, "cache"),
      LANG: "C.UTF-8",
      TERM: "xterm-256color",
      REPRISE_AGENT_DIR: agentDir,
      PI_CODING_AGENT_DIR: agentDir,
      PI_OFFLINE: "1",
      // These keep Pi's AWS client on the scripted model, and from looking for credentials elsewhere.
      AWS_ENDPOINT_URL: model.url,
      AWS_BEDROCK_FORCE_HTTP1: "1",
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_REGION: "us-east-1",
    };
  }

  write(path, content) {
    writeFile(resolve(this.cwd, path), content);
  }

  read(path) {
    return fs.readFileSync(resolve(this.cwd, path), "utf8");
  }

  /** Writes a file of the agent directory. */
  configure(path, content) {
    writeFile(join(this.agentDir, path), content);
  }

  empty(folder) {
    fs.rmSync(folder, { recursive: true, force: true });
    fs.mkdirSync(folder);
  }

  /** The command line of a subcommand. */
  command(...args) {
    return [process.execPath, this.agent.cli, ...args];
  }

  /** The command line of a conversation. */
  conversation(...args) {
    return this.command("--session-dir", this.sessionDir, "--model", "mock/mock-1", ...args);
  }

  /** The command line of a file in programs/, which is given the path of the agent's SDK. */
  program(name, ...args) {
    return [process.execPath, join(import.meta.dirname, "programs", name), this.agent.name, this.agent.sdk, ...args];
  }

  launch([file, ...args]) {
    const child = spawn(file, args, { cwd: this.cwd, env: this.env, detached: true });
    if (child.pid) stopWith(child, child.pid);
    child.stdin.on("error", () => {});
    const errors = [];
    child.stderr.on("data", (bytes) => errors.push(bytes));
    const ended = once(child, "close").then(([code]) => ({ code, stderr: Buffer.concat(errors).toString() }));
    return { child, ended };
  }

  close() {
    stopPrograms();
    this.model.close();
  }
}

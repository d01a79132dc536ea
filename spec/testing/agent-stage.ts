import { spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { exportText } from "../../actors/archive/export.ts";
import { type Journal, readVersion, versionsFolderOf } from "../../actors/kernel/index.ts";
import { Agent } from "../../actors/sdk/agent/agent.ts";
import type { AgentOptions } from "../../actors/sdk/agent/options.ts";
import type { Environment } from "../../actors/sdk/session/environment.ts";
import type { Session } from "../../actors/sdk/session/session.ts";
import type { BashOperations } from "../../tools/bash/tool.ts";
import { SECRET_MASK } from "../../tools/secrets.ts";
import type { Tool } from "../../tools/tool.ts";
import type { SimulatedProcess } from "./process.ts";
import { CREDENTIAL, FILES, LATER_CREDENTIAL, LINKS, RULES, UNCHANGEABLE, UNREADABLE } from "./real-project.ts";
import type { Simulation } from "./simulate.ts";
import type { Snapshot, Stage } from "./stage.ts";

const TOOLS = ["read", "bash", "edit", "write", "apply_patch", "grep", "ls"];

/**
 * `Agent` with its real rules, tools, survey and store, in a temporary folder. Each piece of real work starts at a tick
 * of its own and time waits for it, so a seed always gives the same run.
 */
export class AgentStage implements Stage {
  readonly #root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "reprise-simulated-")));
  readonly #agentDir = join(this.#root, "agent");
  readonly cwd: string = join(this.#root, "project");
  readonly logPath: string = join(this.#agentDir, "sessions/simulated.jsonl");
  readonly #simulation: Simulation;
  readonly #work = new Set<Promise<unknown>>();
  #agent?: Agent;
  #closeSurvey?: () => void;

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
    for (const [path, text] of Object.entries(FILES)) this.write(path, text);
    for (const [path, target] of Object.entries(LINKS)) fs.symlinkSync(target, join(this.cwd, path));
  }

  files(): Snapshot {
    const files = new Map<string, { text: string; mode: number }>();
    for (const path of fs.readdirSync(this.cwd, { recursive: true, encoding: "utf8" })) {
      const stats = fs.lstatSync(join(this.cwd, path));
      if (stats.isDirectory()) continue;
      const bytes = stats.isFile() ? fs.readFileSync(join(this.cwd, path)) : fs.readlinkSync(join(this.cwd, path));
      files.set(path, { text: bytes.toString(), mode: stats.mode });
    }
    return files;
  }

  write(path: string, text: string): void {
    fs.mkdirSync(dirname(join(this.cwd, path)), { recursive: true });
    fs.writeFileSync(join(this.cwd, path), text);
  }

  version(key: string): Uint8Array | undefined {
    return readVersion(versionsFolderOf(this.#agentDir), key);
  }

  async open(process: SimulatedProcess, journal: Journal): Promise<void> {
    const loaded = new AbortController();
    const onSession = (session: Session, agent: Agent): void => {
      this.#agent = agent;
      if (session.path !== this.logPath) return;
      for (const name of TOOLS) session.tools.add(this.#paced(session.tools.get(name) as Tool, process), "builtin");
      process.adopt(session);
      loaded.abort();
    };
    const adapt = (environment: Environment): Environment => this.#adapted(environment, process);
    const created = Agent.create({ ...this.#options(process), onSession }, [], { journal, adapt });
    // Opening the session may wait for time to pass, and so only what comes before that is waited for.
    this.#awaited(Promise.race([created, once(loaded.signal, "abort")])).catch(() => {});
    await created.catch((error) => {
      if (!process.isDead) process.disk.kill();
      throw error;
    });
  }

  async settle(): Promise<void> {
    do {
      await Promise.allSettled(this.#work);
      await setImmediate();
    } while (this.#work.size);
  }

  async finish(session: Session): Promise<void> {
    const { demand, scenario } = this.#simulation;
    const agent = this.#agent as Agent;
    agent.models.setRuntimeKey("sim", LATER_CREDENTIAL);
    const { header, name, guards, state } = session;
    const exported = { header, name, tree: session.tree(), leafId: state.branch.leafId };
    const { pieces } = await exportText(exported, scenario.wholeAgent?.exportAs ?? "html", agent.models.secrets());
    const text = [...pieces].join("");
    demand(16, !text.includes(CREDENTIAL) && !text.includes(LATER_CREDENTIAL), "an export holds one");
    await agent.fork(state.branch.leafId, "at");
    const isKept = !state.branch.leafId || isDeepStrictEqual(agent.session.guards, guards);
    demand(22, isKept, `a fork has the guards ${JSON.stringify(agent.session.guards)}`);
    await agent.close();
  }

  async release(): Promise<void> {
    await this.settle();
    this.#closeSurvey?.();
    void this.#agent?.close().catch(() => {});
  }

  remove(): void {
    fs.rmSync(this.#root, { recursive: true, force: true });
  }

  #options(process: SimulatedProcess): AgentOptions {
    const { world, scenario } = this.#simulation;
    const models = world.models.map(({ provider: _provider, isUnpriced, ...model }) => ({
      ...model,
      cost: isUnpriced ? undefined : model.cost,
    }));
    return {
      ...{ cwd: this.cwd, agentDir: this.#agentDir, env: {}, approve: false, canAsk: scenario.policy.canAsk },
      providers: { sim: { api: "sim", baseUrl: "http://sim.invalid", apiKey: CREDENTIAL, models } },
      wireApis: { sim: world.wireApi(process.clock, process) },
      settings: {
        permissions: RULES,
        defaultProvider: "sim",
        defaultModel: "first",
        defaultTools: TOOLS,
        languageServers: false,
      },
      resources: { noContextFiles: true, noSkills: true },
      operations: { bash: this.#shell(process) },
    } as AgentOptions;
  }

  #adapted(environment: Environment, process: SimulatedProcess): Environment {
    const { versions, files, judge, openSurvey, policy } = environment as Required<Environment>;
    const { clock } = process;
    const { project, scenario } = this.#simulation;
    return {
      ...environment,
      clock,
      // No power cut reaches this disk.
      versions: { put: (bytes) => versions.put(bytes), get: (key) => versions.get(key), sync: async () => {} },
      files: project.watched({ ...files, write: (...args) => this.#awaited(files.write(...args)) }, process),
      judge: (...args) => this.#awaited(judge(...args)),
      policy: (model) => ({ ...scenario.policy, judgesCalls: policy(model).judgesCalls }),
      openSurvey: async (from) => {
        const survey = await this.#awaited(openSurvey(from));
        this.#closeSurvey = (): void => survey.close();
        return {
          look: () => clock.sleep(0).then(() => this.#awaited(survey.look())),
          note: (changes) => survey.note(changes),
          isIgnored: (path) => survey.isIgnored(path),
          prepare(): void {},
          close: () => survey.close(),
        };
      },
    };
  }

  #paced(tool: Tool, process: SimulatedProcess): Tool {
    const execute: Tool["execute"] = async (args, context) => {
      const actor = process.actorOf(context) ?? "";
      await process.clock.sleep(20, context.signal).then(() => process.clock.sleep(0));
      const before = this.files();
      try {
        return await this.#awaited(tool.execute(args, context));
      } finally {
        this.#simulation.project.noteChanges(actor, before);
        this.#checkProtectedFiles();
      }
    };
    return process.watched({ ...tool, execute });
  }

  /** A command takes no time of its own. The user's has waited before it. */
  #shell({ clock }: SimulatedProcess): BashOperations {
    return {
      exec: async (command, cwd, { onData, signal }) => {
        const run = (): { exitCode: number | null } => {
          const { stdout, stderr, status } = spawnSync("bash", ["-c", command], {
            cwd,
            env: { PATH: process.env.PATH },
          });
          onData(Buffer.concat([stdout, stderr]));
          return { exitCode: status };
        };
        if (!command.startsWith("echo shell-")) return run();
        await clock.sleep(300, signal);
        return this.#simulation.project.change("shell", run);
      },
    };
  }

  #checkProtectedFiles(): void {
    const { demand } = this.#simulation;
    const files = this.files();
    for (const path of [UNREADABLE, UNCHANGEABLE])
      demand(18, files.get(path)?.text === FILES[path], `${path} was changed`);
    for (const [path, { text }] of files) demand(17, !text.includes(SECRET_MASK), `the mask was written to ${path}`);
  }

  #awaited<Result>(work: Promise<Result>): Promise<Result> {
    this.#work.add(work);
    return work.finally(() => this.#work.delete(work));
  }
}

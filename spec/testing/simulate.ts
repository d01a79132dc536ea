import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { copyOfPath, writeCopy } from "../../actors/archive/copy.ts";
import type { Replayed } from "../../actors/archive/replay.ts";
import type { HookSet } from "../../actors/kernel/hooks.ts";
import { MemoryJournal, newHeader } from "../../actors/kernel/journal/journal.ts";
import { readLog } from "../../actors/kernel/journal/reader.ts";
import type { Session } from "../../actors/sdk/session/session.ts";
import { messageOf } from "../../events/common/errors.ts";
import { type Guards, NO_GUARDS } from "../../events/guards.ts";
import type { Header } from "../../events/records.ts";
import { contextOf } from "../../projections/live-context.ts";
import type { SessionState } from "../../projections/state.ts";
import { encodeScripted } from "../../providers/scripted.ts";
import type { Tool } from "../../tools/tool.ts";
import { AgentStage } from "./agent-stage.ts";
import { BareStage } from "./bare-stage.ts";
import { checkLog } from "./invariants.ts";
import { SimulatedProcess } from "./process.ts";
import { ProjectWatch } from "./project-watch.ts";
import { CANARY, CREDENTIAL } from "./real-project.ts";
import type { Action, Scenario } from "./scenario.ts";
import type { Stage } from "./stage.ts";
import { type Demand, Violation } from "./violation.ts";
import { VirtualDisk } from "./virtual-disk.ts";
import { World } from "./world.ts";

/** Tools and hooks of your own. Time jumps whenever nothing is ready to run, so they should await no real I/O. */
export interface SimulationOptions {
  tools?: readonly Tool[];
  hooks?: HookSet;
}

export interface Simulated {
  /** The log, then a clone of its last branch. */
  replayed: Replayed[];
  /** How many times the log was written to. A crash can be planted in each. */
  writes: number;
  crashes: number;
}

/** Far more than any scenario needs, so a run that gets there never ends. */
const MOST_TICKS = 20_000;

/** All that outlasts a simulated process. */
export class Simulation {
  readonly scenario: Scenario;
  readonly options: SimulationOptions;
  readonly header: Header;
  readonly stage: Stage;
  readonly project: ProjectWatch = new ProjectWatch(this);
  readonly world: World;
  readonly storage: VirtualDisk;
  readonly traps: Scenario["traps"];
  /** The messages that the user was told had been taken. */
  readonly accepted: string[] = [];
  readonly sent: { seq: number; body: string }[] = [];
  /** The arguments that each call was given, by its actor. */
  readonly asked: Map<string, Record<string, unknown>> = new Map();
  /** The calls that may have changed something. */
  readonly changers: Set<string> = new Set();
  readonly #script: Scenario["actions"];
  readonly #failures: unknown[] = [];
  #crashes = 0;
  /** What the user last set, and any that a failed write has left in doubt. */
  #guards: Guards[] = [NO_GUARDS];
  readonly #everChosen: Guards[] = [NO_GUARDS];
  #unsyncedGuards?: Guards;
  /** How many of the accepted messages have had the time to be synced. */
  #syncedMessages = 0;

  constructor(scenario: Scenario, options: SimulationOptions) {
    this.scenario = scenario;
    this.options = options;
    this.world = new World(scenario);
    this.storage = new VirtualDisk(scenario.faults);
    this.traps = [...scenario.traps];
    this.stage = scenario.wholeAgent ? new AgentStage(this) : new BareStage();
    this.header = newHeader({ cwd: this.stage.cwd, id: "simulated", at: 1_000_000 });
    const opening: Action[] = [...(scenario.setup ?? []), { type: "prompt", size: 3 }];
    this.#script = [...opening.map((action) => ({ after: "idle" as const, action })), ...scenario.actions];
  }

  /** It is called inside tools and listeners, where a throw would be caught, so it only takes note. */
  readonly demand: Demand = (invariant, condition, detail) => {
    if (!condition) this.fail(new Violation(invariant, detail));
  };

  fail(error: unknown): void {
    this.#failures.push(error);
  }

  log(part: "all" | "synced" = "all"): Buffer {
    return this.storage.read(this.stage.logPath, part);
  }

  setGuards(session: Session, change: Partial<Guards>): void {
    const guards = { ...session.guards, ...change };
    this.#guards.push(guards);
    this.#everChosen.push(guards);
    session.setGuards(change);
    this.#unsyncedGuards = guards;
  }

  checkGuards({ guards }: Session): void {
    // What comes before the first message is written with it, so a crash may leave any part of that.
    if (!this.log().includes("message.queued")) this.#guards.push(...this.#everChosen);
    const isKept = this.#guards.some((wanted) => isDeepStrictEqual(wanted, guards));
    this.demand(22, isKept, `they are ${JSON.stringify(guards)}, in place of ${JSON.stringify(this.#guards[0])}`);
  }

  async run(): Promise<Simulated> {
    let process = new SimulatedProcess(this, this.header.at);
    for (await this.#live(process); process.isDead && !this.#failures.length; await this.#live(process)) {
      process.bury();
      this.#crashes++;
      await this.stage.release();
      this.#forgetLostRecords();
      this.#script.unshift({ after: "idle", action: { type: "resume" } });
      process = new SimulatedProcess(this, process.clock.now() + 1000);
    }
    const { writes } = this.storage;
    const replayed = this.#failures.length ? [] : await this.#finish(process);
    if (this.#failures.length) throw this.#failures[0];
    return { replayed, writes, crashes: this.#crashes };
  }

  /** Plays the user's script, and lets time pass until the process is dead or has nothing more to do. */
  async #live(process: SimulatedProcess): Promise<void> {
    let isScheduled = false;
    const takeNext = (): void => {
      isScheduled = false;
      for (const { action } of this.#script.splice(0, 1)) process.act(action);
    };
    for (let ticks = 0; ticks < MOST_TICKS; ticks++) {
      await this.stage.settle();
      if (process.isDead || this.#failures.length) return;
      this.#noteSync();
      const after: number | "idle" | undefined = isScheduled || !process.isReady ? undefined : this.#script[0]?.after;
      if (after === "idle" && process.session.isIdle) takeNext();
      else if (typeof after === "number") isScheduled = Boolean(process.clock.after(after, takeNext));
      else if (!process.clock.tick()) break;
    }
    this.demand(
      7,
      process.isReady && process.session.isIdle && !process.clock.tick(),
      `it is stuck in ${JSON.stringify(process.session?.charts)}`,
    );
  }

  /** A last prompt on a sound disk shows that the session can go on. Then a new process must find the same state. */
  async #finish(process: SimulatedProcess): Promise<Replayed[]> {
    this.storage.heal();
    this.traps.length = 0;
    this.world.isCalm = true;
    // The first command after a failed write only takes the log up again, and the second must be taken.
    this.#script.push(
      { after: "idle", action: { type: "changeThinking" } },
      { after: "idle", action: { type: "prompt", size: 3 } },
    );
    const before = this.accepted.length;
    await this.#live(process);
    this.demand(7, this.accepted.length > before, "the session takes no more prompts");
    if (this.#failures.length) return [];
    const replayed = await this.#checkWholeLog();
    process.checkFold(replayed.at(-1)?.changes.at(-1)?.after as SessionState, "at the end");
    const cloned = checkClone(process.session);
    this.checkGuards(process.session);
    await process.session.close();
    await this.stage.release();
    const last = new SimulatedProcess(this, process.clock.now());
    await this.#live(last);
    if (!this.#failures.length) await this.stage.finish(last.session);
    return [...replayed, ...cloned];
  }

  /** What the user typed or chose is synced before time passes. */
  #noteSync(): void {
    this.#syncedMessages = this.accepted.length;
    if (this.#unsyncedGuards) this.#guards.splice(0, this.#guards.indexOf(this.#unsyncedGuards));
    this.#unsyncedGuards = undefined;
  }

  /** A power cut may take a request's record with it, after the request has gone out. */
  #forgetLostRecords(): void {
    const lastSeq = this.log().toString("latin1").split("\n").length - 2;
    this.sent.splice(0, Infinity, ...this.sent.filter(({ seq }) => seq <= lastSeq));
    this.project.forgetAfter(lastSeq);
    this.#unsyncedGuards = undefined;
    if (this.scenario.faults.some(({ kind }) => kind === "powerCut")) this.accepted.length = this.#syncedMessages;
  }

  async #checkWholeLog(): Promise<Replayed[]> {
    const { replayed, damage } = readLog(
      this.stage.logPath,
      (log) => ({ replayed: checkLog(log.header, log.records()), damage: log.damage }),
      this.storage.mount(),
    );
    this.demand(8, !damage.length, `the log is damaged: ${damage[0]}`);
    const log = this.log();
    for (const [invariant, text] of [
      [16, CREDENTIAL],
      [18, CANARY],
    ] as const) {
      this.demand(invariant, !this.sent.some(({ body }) => body.includes(text)), `a request holds "${text}"`);
      this.demand(invariant, !log.includes(text), `the log holds "${text}"`);
    }
    await this.project.checkHistory(replayed);
    for (const text of this.accepted)
      this.demand(6, log.includes(text), `the message "${text.slice(0, 20)}" was taken and lost`);
    for (const [index, { seq, body }] of this.sent.entries()) {
      const request = replayed[seq - 1]?.request;
      this.demand(1, seq !== this.sent[index - 1]?.seq, `record ${seq} led to two model calls`);
      this.demand(
        "replay",
        request && Buffer.from(encodeScripted(request)).toString() === body,
        `record ${seq} does not rebuild its request`,
      );
    }
    if (this.#failures.length) throw this.#failures[0];
    return replayed;
  }
}

/** A copy of the branch replays alone, and gives the model the same context. */
function checkClone(session: Session): Replayed[] {
  const { state } = session;
  const journal = new MemoryJournal({ ...state.header, id: "clone" });
  writeCopy(journal, copyOfPath(session.tree(), state.branch.leafId));
  const replayed = checkLog(journal.header, journal.records());
  const cloned = replayed.at(-1)?.changes.at(-1)?.after.branch;
  if (cloned && JSON.stringify(contextOf(cloned)) === JSON.stringify(contextOf(state.branch))) return replayed;
  throw new Violation(8, "a clone has another context than its original");
}

let failureFolder: string | undefined;

/**
 * Runs one scenario through the real session actor and journal, on a virtual clock and disk, and checks every
 * invariant. A failure leaves its log in a file, which `reprise inspect` opens.
 */
export async function simulate(scenario: Scenario, options: SimulationOptions = {}): Promise<Simulated> {
  const simulation = new Simulation(scenario, options);
  try {
    return await simulation.run();
  } catch (cause) {
    // Shrinking ends on the last failure that it found, so one file is enough.
    failureFolder ??= mkdtempSync(join(tmpdir(), "reprise-simulation-"));
    const path = join(failureFolder, "failure.jsonl");
    writeFileSync(path, simulation.log());
    throw new Error(`${messageOf(cause)}\nSee it with: reprise inspect ${path}`, { cause });
  } finally {
    await simulation.stage.release();
    simulation.stage.remove();
  }
}

/** Runs a scenario again for each of its writes: killed inside that write, just after it, and by a power cut there. */
export async function simulateEveryCrash(scenario: Scenario, options: SimulationOptions = {}): Promise<Simulated[]> {
  const calm = await simulate({ ...scenario, faults: [] }, options);
  const runs = [calm];
  for (let atWrite = 1; atWrite <= calm.writes; atWrite++) {
    for (const [kind, lands] of [
      ["kill", 0.5],
      ["kill", 1],
      ["powerCut", 0],
    ] as const) {
      runs.push(await simulate({ ...scenario, faults: [{ atWrite, lands, kind }] }, options));
    }
  }
  return runs;
}

import { isDeepStrictEqual } from "node:util";
import { Check } from "@sinclair/typebox/value";
import type { Disk } from "../../actors/kernel/journal/disk.ts";
import { FileJournal } from "../../actors/kernel/journal/file-journal.ts";
import { readLog } from "../../actors/kernel/journal/reader.ts";
import { bareEnvironment } from "../../actors/sdk/session/environment.ts";
import { kernelOf } from "../../actors/sdk/session/kernel-of.ts";
import { Session } from "../../actors/sdk/session/session.ts";
import { chartOf } from "../../events/actor-names.ts";
import { UserError } from "../../events/common/errors.ts";
import type { ModelRequest } from "../../events/model.ts";
import type { HookName } from "../../events/policy.ts";
import type { LogRecord } from "../../events/records.ts";
import { entriesOf } from "../../projections/branch.ts";
import { allCalls } from "../../projections/open-calls.ts";
import type { PublicEvent } from "../../projections/pi/events.ts";
import { foldLog, type SessionState } from "../../projections/state.ts";
import { encodeScripted } from "../../providers/scripted.ts";
import type { Tool, ToolContext } from "../../tools/tool.ts";
import type { Action } from "./scenario.ts";
import type { Simulation } from "./simulate.ts";
import { SubscriberFault, takeAction } from "./user.ts";
import { VirtualClock } from "./virtual-clock.ts";
import { LOG_PATH } from "./virtual-disk.ts";
import type { Witness } from "./world.ts";

function comparable({ branch, ...rest }: SessionState): unknown {
  return JSON.parse(JSON.stringify({ ...rest, ...branch, last: entriesOf(branch) }));
}

/** One simulated process: the real session and journal, from their opening to a crash or a clean end. */
export class SimulatedProcess implements Witness {
  readonly session: Session;
  readonly clock: VirtualClock;
  readonly disk: Disk;
  readonly simulation: Simulation;
  isDead = false;
  /** The next record makes a subscriber throw. */
  subscriberThrows = false;
  removeHooks?: () => void;
  /** The last record that the slowest subscriber is done with. */
  #heardSeq = 0;

  constructor(simulation: Simulation, startAt: number) {
    const { world, scenario, storage, header, versions, options } = simulation;
    this.simulation = simulation;
    this.clock = new VirtualClock(startAt);
    this.disk = storage.mount(() => {
      this.isDead = true;
    });
    // A log whose header was torn holds nothing yet, and a user would start another.
    const exists = storage.read(LOG_PATH).includes("\n");
    if (!exists) this.disk.rmSync(LOG_PATH);
    const journal = exists ? FileJournal.open(LOG_PATH, this.disk) : FileJournal.create(LOG_PATH, header, this.disk);
    const environment = bareEnvironment({
      ...{ cwd: header.cwd, clock: this.clock, versions, files: simulation.undoableFiles() },
      models: world.modelSource(this.clock, this),
      policy: () => scenario.policy,
      shell: () => ({ operations: { exec: () => this.clock.sleep(300).then(() => ({ exitCode: 0 })) } }),
      judge: async (_tool, { verdict = "allow" }) => ({
        verdict: verdict as "allow",
        reason: "A rule says so.",
        rules: [],
        unapproved: "looks",
      }),
    });
    this.session = new Session(journal, environment);
    if (exists) this.checkFold("after opening");

    for (const tool of [...world.tools(this.clock, this), ...(options.tools ?? [])])
      this.session.tools.add(this.#watched(tool));
    this.toggleHooks();
    if (options.hooks) this.session.addHooks(options.hooks);
    this.session.onRecord((record) => this.#onRecord(record));
    this.session.subscribe((event) => this.#onEvent(event));
    this.attempt(() => this.session.open());
  }

  toggleHooks(): void {
    const { removeHooks } = this;
    this.removeHooks = removeHooks ? undefined : this.session.addHooks(this.simulation.world.hooks(this.clock, this));
    removeHooks?.();
  }

  /** A command may be refused, and a disk may fail it. Any other error is a fault of the kernel's. */
  attempt(command: () => unknown): void {
    const excuse = (error: unknown): void => {
      if (!(error instanceof UserError || error instanceof SubscriberFault || this.isDead)) this.simulation.fail(error);
    };
    try {
      if (!this.isDead) Promise.resolve(command()).catch(excuse);
    } catch (error) {
      excuse(error);
    }
  }

  act(action: Action, actor?: string): void {
    this.attempt(() => takeAction(this, action, actor));
  }

  /** The live state is the fold of the whole log. After opening, it is a snapshot and its tail, if there is one. */
  checkFold(when: string): void {
    const { state, header } = this.session;
    const records =
      when === "after opening" ? readLog(LOG_PATH, (log) => [...log.records()], this.disk) : this.session.records();
    this.simulation.demand(
      8,
      isDeepStrictEqual(comparable(state), comparable(foldLog(header, records).state)),
      `they differ ${when}`,
    );
  }

  modelCalled(request: ModelRequest): void {
    const seq = this.#startingEffect((actor) => /^(turn|summary)/.test(actor), "a model call");
    if (seq) this.simulation.sent.push({ seq, body: Buffer.from(encodeScripted(request)).toString() });
  }

  toolRan(tool: Tool, args: unknown, { toolCallId }: ToolContext): void {
    const { calls } = this.session.state.activity;
    const actor = allCalls(calls).find(({ call }) => call.id === toolCallId)?.actor;
    const seq = this.#startingEffect((name) => name === actor, `the call ${toolCallId}`);
    const { demand, changers, storage } = this.simulation;
    if (!seq || !actor) return;
    demand(5, Check(tool.parameters, args), `${actor} ran with invalid arguments`);
    if (tool.access === "read") return;
    demand(
      4,
      storage.read(LOG_PATH, "synced").includes(`{"seq":${seq},`),
      `${actor} started before its record was synced`,
    );
    demand(4, !changers.has(actor), `${actor} ran twice`);
    changers.add(actor);
  }

  hookAsked(hook: HookName): void {
    this.simulation.demand(4, this.isDead || !this.session.isIdle, `${hook} was asked while nothing was under way`);
  }

  jobStarted(delayMs: number): void {
    const job = this.simulation.world.fresh("job");
    const actor = kernelOf(this.session);
    const report = {
      role: "custom",
      customType: "job",
      content: `${job} has ended.`,
      display: true,
      timestamp: 0,
    } as const;
    if (actor.post({ type: "job.started", job, command: "serve" })) {
      this.clock.after(delayMs, () => actor.post({ type: "job.ended", job, report: delayMs ? report : undefined }));
    }
  }

  /** The record that asked for the effect that is starting. It must be on the disk, and subscribers done with it. */
  #startingEffect(isOwner: (actor: string) => boolean, what: string): number | undefined {
    if (this.isDead) return undefined;
    const seq = [...kernelOf(this.session).charts.live].find(([actor]) => isOwner(actor))?.[1].awaited;
    const { demand, storage } = this.simulation;
    demand(7, seq, `${what} started though no chart awaits it`);
    demand(4, storage.read(LOG_PATH).includes(`{"seq":${seq},`), `${what} started before its record was written`);
    demand(4, this.#heardSeq >= (seq ?? 0), `${what} started before the subscribers were done`);
    return seq;
  }

  #watched(tool: Tool): Tool {
    const execute: Tool["execute"] = (args, context) => {
      this.toolRan(tool, args, context);
      return tool.execute(args, context);
    };
    return { ...tool, execute };
  }

  async #onRecord({ seq }: LogRecord): Promise<void> {
    const { traps, scenario } = this.simulation;
    for (const [actor, state] of traps.length ? Object.entries(this.session.charts) : []) {
      const index = traps.findIndex((trap) => trap.state === `${chartOf(actor)}.${state}`);
      if (index >= 0) for (const { action } of traps.splice(index, 1)) this.act(action, actor);
    }
    if (scenario.subscriberMs) await this.clock.sleep(scenario.subscriberMs);
    this.#heardSeq = seq;
    if (!this.subscriberThrows) return;
    this.subscriberThrows = false;
    // With nobody waiting for a run, the fault would only be printed as a warning.
    if (this.session.isRunning) throw new SubscriberFault();
  }

  #onEvent(event: PublicEvent): void {
    if (event.type !== "approval_request") return;
    const { world, scenario } = this.simulation;
    const allow = world.next(scenario.approvals) ?? true;
    this.clock.after(20, () => this.attempt(() => this.session.decide(event.call, { allow })));
  }
}

import { isDeepStrictEqual } from "node:util";
import { Check } from "@sinclair/typebox/value";
import { FileJournal } from "../../actors/kernel/journal/file-journal.ts";
import { readLog } from "../../actors/kernel/journal/reader.ts";
import { snapshotPath } from "../../actors/kernel/journal/snapshot.ts";
import { kernelOf } from "../../actors/sdk/session/kernel-of.ts";
import type { Session } from "../../actors/sdk/session/session.ts";
import { chartOf, numberOf } from "../../events/actor-names.ts";
import { UserError } from "../../events/common/errors.ts";
import type { ModelRequest } from "../../events/model.ts";
import type { HookName } from "../../events/policy.ts";
import type { LogRecord } from "../../events/records.ts";
import { mayChange } from "../../events/subjects.ts";
import { entriesOf } from "../../projections/branch.ts";
import { allCalls, callAt } from "../../projections/open-calls.ts";
import type { PublicEvent } from "../../projections/pi/events.ts";
import { foldLog, type SessionState } from "../../projections/state.ts";
import { encodeScripted } from "../../providers/scripted.ts";
import type { Tool, ToolContext } from "../../tools/tool.ts";
import type { Action, PlannedCall } from "./scenario.ts";
import type { Simulation } from "./simulate.ts";
import { SubscriberFault, takeAction } from "./user.ts";
import { VirtualClock } from "./virtual-clock.ts";
import type { VirtualDisk } from "./virtual-disk.ts";
import { rewritten, type Witness } from "./world.ts";

/** More than all the graces and sleeps of a schedule, and far less than the deadline of a tool or a model. */
const OVERRUN_MS = 50_000;

function textOfState({ branch, ...rest }: SessionState): string {
  return JSON.stringify({ ...rest, ...branch, last: entriesOf(branch) });
}

const bodyOf = (request: ModelRequest): string => Buffer.from(encodeScripted(request)).toString();

/** One simulated process: the real session and journal, from their opening to a crash or a clean end. */
export class SimulatedProcess implements Witness {
  session!: Session;
  readonly clock: VirtualClock;
  readonly disk: ReturnType<VirtualDisk["mount"]>;
  readonly simulation: Simulation;
  /** The session is open, and the user may begin. */
  isReady = false;
  isDead = false;
  /** The next record makes a subscriber throw. */
  subscriberThrows = false;
  removeHooks?: () => void;
  /** When the slowest subscriber was done with each record. */
  readonly #heardAt = new Map<number, number>();
  /** The records with which the last pause began and ended. */
  #pause?: { from: number; until?: number };
  readonly #journal: FileJournal;
  #runStartedAt?: number;
  #lastTurnBody?: string;
  /** The last record that ended a warming: by its outcome, or by taking the log up again. */
  #warmingEndedAt = 0;
  /** The calls whose arguments a recorded hook has changed. */
  readonly #rewritten = new Set<string>();

  constructor(simulation: Simulation, startAt: number) {
    const { stage, storage, header } = simulation;
    this.simulation = simulation;
    this.clock = new VirtualClock(startAt);
    this.disk = storage.mount(() => {
      this.isDead = true;
    });
    // A log whose header was torn holds nothing yet, and a user would start another.
    const exists = simulation.log().includes("\n");
    if (!exists) this.disk.rmSync(stage.logPath);
    const journal = exists
      ? FileJournal.open(stage.logPath, this.disk)
      : FileJournal.create(stage.logPath, header, this.disk);
    this.#journal = journal;
    const append = journal.append.bind(journal);
    journal.append = (record): void => {
      try {
        append(record);
      } catch (error) {
        if (this.isDead && simulation.log().includes(JSON.stringify(record))) this.#onWritten(record);
        throw error;
      }
      this.#onWritten(record);
    };
    this.attempt(() =>
      stage.open(this, journal).finally(() => {
        this.isReady = true;
        if (!this.isDead) simulation.checkGuards(this.session);
      }),
    );
  }

  /** Stops the real timer of a dead process's lock, which would keep all of it in memory. Its disk takes no more writes. */
  bury(): void {
    try {
      this.#journal.close();
    } catch {}
  }

  /** Takes a session that has yet to open. */
  adopt(session: Session): void {
    const { options, scenario, world } = this.simulation;
    this.session = session;
    this.#checkSnapshot();
    for (const tool of options.tools ?? []) session.tools.add(this.watched(tool));
    this.toggleHooks();
    if (options.hooks) session.addHooks(options.hooks);
    if (scenario.inputs) session.inputs.handlers.add(world.inputHandler(this.clock));
    session.onRecord((record) => this.#onRecord(record));
    session.subscribe((event) => this.#onEvent(event));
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

  /** Without a snapshot, opening a log is itself the whole fold. */
  #checkSnapshot(): void {
    const { stage, storage } = this.simulation;
    if (!storage.read(snapshotPath(stage.logPath)).length) return;
    const { state } = readLog(stage.logPath, (log) => foldLog(log.header, log.records()), this.disk);
    this.checkFold(state, "after opening");
  }

  checkFold(folded: SessionState, when: string): void {
    const [live, wanted] = [textOfState(this.session.state), textOfState(folded)];
    const isSame = live === wanted || isDeepStrictEqual(JSON.parse(live), JSON.parse(wanted));
    this.simulation.demand(8, isSame, `they differ ${when}`);
  }

  modelCalled(request: ModelRequest, calls: readonly PlannedCall[]): void {
    const { sent, asked, demand } = this.simulation;
    const [actor = "", seq] = this.#startingEffect((name) => /^(turn|summary)/.test(name), "a model call");
    if (!seq) return;
    const body = bodyOf(request);
    sent.push({ seq, body });
    const dueAt = this.#heardAt.get(Math.max(seq, this.#pause?.until ?? 0));
    demand(20, dueAt === this.clock.now(), `the request of record ${seq} was held up`);
    if (chartOf(actor) !== "turn") return;
    this.#lastTurnBody = body;
    for (const [index, { args }] of calls.entries()) asked.set(`tool:${numberOf(actor)}.${index}`, { ...args });
  }

  warmingSent(request: ModelRequest): () => void {
    const { demand } = this.simulation;
    const { cost, promptCache } = request.model;
    const { seq: sentAt } = this.session.state;
    demand(20, cost.cacheRead > 0 && promptCache, "a cache with no price was warmed");
    demand(20, this.isDead || bodyOf(request) === this.#lastTurnBody, "a warming is not the last request");
    const [actor] = this.#startingEffect((name) => this.session.charts[name] === "warming", "a warming");
    return (): void =>
      void this.clock.after(0, () => {
        const isHalted = this.session.charts.session === "closed";
        demand(20, isHalted || this.#warmingEndedAt > sentAt, `the warming of ${actor} was paid for and not recorded`);
      });
  }

  hookAsked(hook: HookName): void {
    const isDue = this.isDead || hook === "beforeWarming" || !this.session.isIdle;
    this.simulation.demand(4, isDue, `${hook} was asked while nothing was under way`);
    if (hook !== "beforeWarming") this.#startingEffect((name) => /^(trace|turn|tool|summary)/.test(name), hook);
  }

  actorOf({ toolCallId }: ToolContext): string | undefined {
    return allCalls(this.session.state.activity.calls).find(({ call }) => call.id === toolCallId)?.actor;
  }

  watched(tool: Tool): Tool {
    const execute: Tool["execute"] = (args, context) => {
      this.#toolRan(tool, args as Record<string, unknown>, context);
      return tool.execute(args, context);
    };
    return { ...tool, execute };
  }

  #toolRan(tool: Tool, args: Record<string, unknown>, context: ToolContext): void {
    const owner = this.actorOf(context);
    const [actor, seq] = this.#startingEffect((name) => name === owner, `the call ${context.toolCallId}`);
    const { demand, changers, asked, project, options } = this.simulation;
    if (!seq || !actor) return;
    demand(5, Check(tool.parameters, args), `${actor} ran with invalid arguments`);
    const wish = asked.get(actor);
    // An author's hooks and repairs make of a call what they like.
    if (wish && !options.hooks?.beforeToolCall && !options.tools?.some(({ name }) => name === tool.name)) {
      const expected = this.#rewritten.has(actor) ? rewritten(wish) : wish;
      const [found, wanted] = [JSON.stringify(args), JSON.stringify(expected)];
      demand(17, found === wanted, `${actor} ran with ${found}, in place of ${wanted}`);
    }
    const nested = (Array.isArray(args.calls) ? args.calls : []) as PlannedCall[];
    for (const [index, call] of nested.entries()) asked.set(`${actor}.${index}`, { ...call.args });
    if (tool.access === "read") return;
    const { subjects } = callAt(this.session.state.activity.calls, actor) ?? {};
    if (mayChange({ access: "any", subjects })) project.callBegan(actor);
    const launch = Math.max(seq, this.#pause && seq >= this.#pause.from ? (this.#pause.until ?? 0) : 0);
    demand(
      4,
      this.simulation.log("synced").includes(`{"seq":${launch},`),
      `${actor} started before its record was synced`,
    );
    demand(4, !changers.has(actor), `${actor} ran twice`);
    changers.add(actor);
  }

  /** The record that asked for the effect that is starting. It must be on the disk, and subscribers done with it. */
  #startingEffect(isOwner: (actor: string) => boolean, what: string): [actor?: string, seq?: number] {
    if (this.isDead) return [];
    const owners = [...kernelOf(this.session).charts.live].filter(([actor, { awaited }]) => awaited && isOwner(actor));
    // Where several charts could have asked, it is enough that the earliest may start.
    const [actor, { awaited: seq = 0 } = {}] =
      owners.sort((a, b) => (a[1].awaited ?? 0) - (b[1].awaited ?? 0))[0] ?? [];
    const { demand } = this.simulation;
    demand(7, seq, `${what} started though no chart awaits it`);
    demand(4, this.simulation.log().includes(`{"seq":${seq},`), `${what} started before its record was written`);
    demand(4, this.#heardAt.has(seq), `${what} started before the subscribers were done`);
    const pause = this.#pause;
    demand(23, !pause || pause.until || seq < pause.from || actor?.startsWith("cache"), `${what} started`);
    return [actor, seq];
  }

  #onWritten(record: LogRecord): void {
    const { event, facts = [], seq, at } = record;
    const { project, demand, scenario } = this.simulation;
    const { state } = this.session;
    project.hear(record, state);
    if (event.type === "session.opened") [this.#pause, this.#runStartedAt] = [undefined, undefined];
    if (/^(cache\.warmed|effect\.failed|deadline\.passed|session\.opened)/.test(event.type)) this.#warmingEndedAt = seq;
    if (event.type === "hook.answered" && event.verdict.args) this.#rewritten.add(event.actor);
    for (const { type, actor } of facts) {
      if (type === "tool.admitted") this.#rewritten.delete(actor);
      if (type === "pause.began") this.#pause = { from: seq };
      if (type === "pause.ended" && this.#pause) this.#pause.until = seq;
      if (type === "trace.started") this.#runStartedAt = at;
      if (type !== "trace.settled") continue;
      const [{ maxTimeMs }, tookMs] = [scenario.policy.limits, at - (this.#runStartedAt ?? at)];
      demand(13, !maxTimeMs || tookMs < maxTimeMs + OVERRUN_MS, `a run took ${tookMs} of ${maxTimeMs} ms`);
    }
  }

  async #onRecord({ seq, facts }: LogRecord): Promise<void> {
    const { traps, scenario, world } = this.simulation;
    for (const [actor, state] of traps.length ? Object.entries(this.session.charts) : []) {
      const index = traps.findIndex((trap) => trap.state === `${chartOf(actor)}.${state}`);
      if (index >= 0) for (const { action } of traps.splice(index, 1)) this.act(action, actor);
    }
    if (facts?.some(({ type }) => type === "pause.began")) {
      const { ms = 20, step = false, action } = world.next(scenario.pauses ?? []) ?? {};
      if (action) this.clock.after(0, () => this.act(action));
      this.clock.after(ms, () => this.attempt(() => this.session.proceed({ step })));
    }
    if (scenario.subscriberMs) await this.clock.sleep(scenario.subscriberMs);
    this.#heardAt.set(seq, this.clock.now());
    if (!this.subscriberThrows) return;
    this.subscriberThrows = false;
    // With nobody waiting for a run, the fault would only be printed as a warning.
    if (this.session.isRunning) throw new SubscriberFault("as the schedule asked");
  }

  #onEvent(event: PublicEvent): void {
    if (event.type !== "approval_request") return;
    const { world, scenario } = this.simulation;
    const allow = world.next(scenario.approvals) ?? true;
    this.clock.after(20, () => this.attempt(() => this.session.decide(event.call, { allow })));
  }
}

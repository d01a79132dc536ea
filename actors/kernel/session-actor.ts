import { eventFault } from "../../events/check.ts";
import { messageOf, UserError } from "../../events/common/errors.ts";
import { jsonWithinLimits } from "../../events/common/json-limits.ts";
import { errorResult } from "../../events/content.ts";
import type { Effect } from "../../events/effects.ts";
import type { Event } from "../../events/events.ts";
import type { Fact } from "../../events/facts.ts";
import type { ToolResult } from "../../events/messages.ts";
import type { Policy } from "../../events/policy.ts";
import type { LogRecord } from "../../events/records.ts";
import { REFUSALS } from "../../machines/refusals.ts";
import { type Charts, CLOSED, type Step, step } from "../../machines/step.ts";
import { unfinishedOf } from "../../projections/activity.ts";
import { callAt } from "../../projections/open-calls.ts";
import { PublicEvents } from "../../projections/pi/event-stream.ts";
import type { PublicEvent } from "../../projections/pi/events.ts";
import { applyRecord, type Change, type SessionState } from "../../projections/state.ts";
import type { Tree } from "../../projections/tree.ts";
import { maskSecrets } from "../../tools/secrets.ts";
import { Barrier } from "./barrier.ts";
import type { Host, SessionView } from "./effects/effect.ts";
import { Effects } from "./effects/runner.ts";
import type { Journal } from "./journal/journal.ts";
import { MAX_LINE_BYTES } from "./journal/lines.ts";
import { WholeTree } from "./whole-tree.ts";

/** A model's own words and its description are left as they are: a made-up key may well be one of their words. */
function mayHoldCredentials(event: Event): boolean {
  return (
    !/^(model|session|policy|fallback)\./.test(event.type) &&
    !(event.type === "tool.prepared" && !event.args) &&
    !(event.type === "entry.appended" && event.entry.type === "model")
  );
}

/** These come with every turn and hold nothing from outside, so there is nothing to copy or to check. */
const OWN_WORK: ReadonlySet<Event["type"]> = new Set(["context.measured", "request.built", "model.started"]);

/** The facts after which a snapshot may be due. */
const ENDINGS: ReadonlySet<Fact["type"]> = new Set(["trace.settled", "turn.ended", "summary.ended", "tree.moved"]);

const MAX_EVENT_BYTES = MAX_LINE_BYTES / 2;

const NOT_OPEN = "The session is not open.";
const BUSY = "The session is busy. Wait for it, or abort what it is doing.";

interface Waiter {
  test(change: Change): boolean;
  resolve(change: Change): void;
  reject(error: unknown): void;
  /** It hears of the change at once, and not only after the subscribers have. */
  isEager: boolean;
}

/** The only writer of a session. Each event takes the same four steps: decide, append, fold and tell, act. */
export class SessionActor implements SessionView {
  state: SessionState;
  charts: Charts = CLOSED;
  built: SessionView["built"];
  /** Fires when the trace under way is aborted, before any subscriber hears of it. */
  traceAbort?: AbortController;
  readonly journal: Journal;
  readonly wholeTree: WholeTree;
  readonly barrier: Barrier = new Barrier((error) => this.#subscriberFailed(error));
  /** What was wrong with the log. */
  readonly warnings: readonly string[];
  readonly #host: Host;
  readonly #effects: Effects;
  readonly #publicEvents = new PublicEvents();
  readonly #waiters = new Set<Waiter>();
  /** An append failed. The next command takes the log up again, as a new process would after a crash. */
  #isHalted = false;
  #subscriberError?: { error: unknown };

  constructor(journal: Journal, host: Host) {
    this.journal = journal;
    this.#host = host;
    const { state, tree, warnings } = journal.load();
    this.state = state;
    this.warnings = warnings;
    this.wholeTree = new WholeTree(journal, tree);
    this.#effects = new Effects({ host, session: this, send: (event: Event): boolean => this.post(event) });
  }

  get isOpen(): boolean {
    return this.charts !== CLOSED || this.#isHalted;
  }

  get isTracing(): boolean {
    return this.traceAbort !== undefined;
  }

  get isIdle(): boolean {
    return this.charts.live.size === 1 && this.charts.live.get("session")?.awaited === undefined;
  }

  /** Starts the charts, and hands them whatever the log leaves unfinished. */
  open(policy: Policy): void {
    const { activity } = this.state;
    const queue = activity.queue.map(({ id, lane }) => ({ id, lane }));
    this.dispatch({
      type: "session.opened",
      cwd: this.#host.cwd,
      policy,
      queue,
      counts: activity.counts,
      unfinished: unfinishedOf(activity),
    });
  }

  /** Like `dispatch`, for a command that an open session always takes. */
  require(event: Event): Change[] {
    const changes = this.dispatch(event);
    if (!changes) throw new UserError(NOT_OPEN);
    return changes;
  }

  /** Like `dispatch`, for news that nobody waits on. A log that has failed drops it, and has told the user why. */
  post(event: Event): boolean {
    try {
      return !this.#isHalted && this.dispatch(event) !== undefined;
    } catch (error) {
      if (this.#isHalted) return false;
      throw error;
    }
  }

  /** Returns what the event changed, or undefined if the charts had no use for it. */
  dispatch(given: Event): Change[] | undefined {
    if (this.#isHalted && given.type !== "session.opened") this.open(this.state.activity.policy);
    if (given.type === "abort.requested") this.#effects.flush();
    const { event, text } = this.#asRecorded(given);
    const stamp = { seq: this.state.seq + 1, at: this.#host.clock.now(), event };
    const stepped = step(this.charts, stamp);
    if (!stepped) return undefined;

    const { moves, facts, effects } = stepped;
    const decisions = facts.map(({ type }) => type);
    const record: LogRecord = { seq: stamp.seq, at: stamp.at, event, moves, facts: facts.length ? facts : undefined };
    // The tree is read from the log, which must not hold this record yet.
    if (decisions.includes("tree.moved") || event.type === "entry.imported") this.tree();
    const decided = JSON.stringify({ moves, facts: record.facts }).slice(1);
    this.#save(() => this.journal.append(record, `{"seq":${stamp.seq},"at":${stamp.at},"event":${text},${decided}`));

    const { state, changes } = applyRecord(this.state, record, () => this.tree());
    this.state = state;
    this.charts = stepped.charts;
    this.#isHalted = false;
    this.wholeTree.note(record, changes);
    const settles = decisions.includes("trace.settled");
    // What a person typed is worth a sync of its own.
    if (settles || event.type === "message.queued") this.#save(() => this.journal.sync());
    if (decisions.some((type) => ENDINGS.has(type))) this.journal.checkpoint(state);

    this.barrier.push({
      record,
      events: this.#publicEvents.of(changes),
      proceed: () => this.#proceed(changes, effects),
    });
    // Starting to stop something may send events of its own, so it comes last.
    this.#redirectEffects(stepped);
    const { traceAbort } = this;
    if (settles) this.traceAbort = undefined;
    if (decisions.lastIndexOf("trace.started") > decisions.lastIndexOf("trace.settled"))
      this.traceAbort = new AbortController();
    this.#wake(changes, true);
    if (event.type === "abort.requested") traceAbort?.abort();
    return changes;
  }

  /** Every entry of the session. The first call reads the whole log. */
  tree(): Tree {
    return this.wholeTree.get();
  }

  publish(event: PublicEvent): void {
    this.barrier.push({ events: [event] });
  }

  /**
   * Sends a command, and resolves with the change that `ends` it, once subscribers have heard of that. It throws at
   * once if the charts refuse the command, and rejects if the log fails or a subscriber throws.
   */
  command(event: Event, ends: (change: Change) => boolean, refusal: string = BUSY): Promise<Change> {
    if (!this.dispatch(event)) throw new UserError(this.isOpen ? refusal : NOT_OPEN);
    const { seq } = this.state;
    return this.#when((change) => change.after.seq >= seq && ends(change), false);
  }

  /** Resolves when the charts are idle, whether or not subscribers have heard so. */
  async rested(): Promise<void> {
    if (!this.isIdle) await this.#when(() => this.isIdle, true).catch(() => {});
  }

  async resultOf(actor: string): Promise<ToolResult> {
    const { before } = await this.#when(
      ({ happening }) => happening.type === "tool.answered" && happening.actor === actor,
      true,
    );
    return callAt(before.activity.calls, actor)?.result ?? errorResult(REFUSALS.aborted);
  }

  /** Stops every effect and writes no more. What is still open then is recovered like a crash. */
  stop(): void {
    this.#effects.flush();
    this.wholeTree.stopReading();
    this.#abandon(new UserError("The session was closed."));
    this.#isHalted = false;
    this.journal.checkpoint(this.state);
  }

  #when(test: Waiter["test"], isEager: boolean): Promise<Change> {
    return new Promise((resolve, reject) => this.#waiters.add({ test, resolve, reject, isEager }));
  }

  /** The event as a later reader will find it, so that the live state is the fold of the log. */
  #asRecorded(given: Event): { event: Event; text: string } {
    if (OWN_WORK.has(given.type) && !("payload" in given)) return { event: given, text: JSON.stringify(given) };
    const bare = jsonWithinLimits(given);
    if (bare.length > MAX_EVENT_BYTES / 3 && Buffer.byteLength(bare) > MAX_EVENT_BYTES)
      throw new UserError(`This cannot be recorded: it is larger than ${MAX_EVENT_BYTES / 2 ** 20} MB`);
    const masked = mayHoldCredentials(given) ? maskSecrets(given, this.#host.models.secrets()) : given;
    const text = masked === given ? bare : JSON.stringify(masked);
    const event = JSON.parse(text) as Event;
    const fault = eventFault(event);
    if (fault) throw new UserError(`This cannot be recorded: ${fault}`);
    return { event, text };
  }

  #redirectEffects({ effects, cancellations }: Step): void {
    for (const cancellation of cancellations)
      if (cancellation.graceMs === undefined) this.#effects.cancel(cancellation);
    for (const effect of effects)
      if (this.charts.live.get(effect.actor)?.awaited === effect.id) this.#effects.expect(effect);
    for (const cancellation of cancellations)
      if (cancellation.graceMs !== undefined) this.#effects.cancel(cancellation);
  }

  #proceed(changes: readonly Change[], effects: readonly Effect[]): void {
    try {
      for (const effect of effects) {
        const changesThings = effect.type === "restoreFiles" || (effect.type === "runTool" && effect.access !== "read");
        if (changesThings && this.#effects.isDue(effect)) this.#save(() => this.journal.sync());
        this.#effects.start(effect);
      }
    } catch (error) {
      if (!this.#isHalted) throw error;
    }
    this.#wake(changes, false);
  }

  #wake(changes: readonly Change[], isEager: boolean): void {
    for (const waiter of this.#waiters) {
      const change = waiter.isEager === isEager ? changes.find(waiter.test) : undefined;
      if (!change) continue;
      this.#waiters.delete(waiter);
      if (this.#subscriberError && !isEager) waiter.reject(this.#subscriberError.error);
      else waiter.resolve(change);
    }
    if (this.#subscriberError && !isEager && !this.#isAwaited()) this.#subscriberError = undefined;
  }

  /** Whether a command is waiting, which a subscriber's failure can be reported to. */
  #isAwaited(): boolean {
    return [...this.#waiters].some((waiter) => !waiter.isEager);
  }

  #save(write: () => void): void {
    try {
      write();
    } catch (cause) {
      const reason = `The session could not be saved to ${this.journal.path}: ${messageOf(cause)}. `;
      const error = new UserError(reason, { cause });
      const wasTracing = this.charts.live.size > 1;
      this.#abandon(error);
      this.#isHalted = true;
      this.publish({ type: "notice", level: "error", message: reason });
      if (wasTracing) this.publish({ type: "agent_settled", aborted: false, outcome: "failed", reason });
      throw error;
    }
  }

  #abandon(error: Error): void {
    this.charts = CLOSED;
    this.traceAbort?.abort();
    this.traceAbort = undefined;
    this.#effects.cancelAll();
    for (const waiter of this.#waiters) waiter.reject(error);
    this.#waiters.clear();
  }

  #subscriberFailed(error: unknown): void {
    const failure = `A subscriber failed: ${messageOf(error)}`;
    if (this.#isAwaited()) this.#subscriberError ??= { error };
    else process.emitWarning(failure);
    if (this.isIdle) return;
    try {
      this.dispatch({ type: "abort.requested", failure });
    } catch (halted) {
      if (!this.#isHalted) throw halted;
    }
  }
}

import { messageOf, UserError } from "../../events/common/errors.ts";
import { errorResult } from "../../events/content.ts";
import type { Effect } from "../../events/effects.ts";
import type { Event } from "../../events/events.ts";
import type { Fact } from "../../events/facts.ts";
import type { ToolResult } from "../../events/messages.ts";
import type { Policy } from "../../events/policy.ts";
import type { LogRecord } from "../../events/records.ts";
import { FINGERPRINT } from "../../machines/fingerprint.ts";
import { REFUSALS } from "../../machines/refusals.ts";
import { type Charts, CLOSED, isIdle, isRunning, type Step, step } from "../../machines/step.ts";
import { openingOf } from "../../projections/activity.ts";
import type { Delta, News } from "../../projections/news.ts";
import { callAt, isChanging } from "../../projections/open-calls.ts";
import { applyRecord, type Change, type SessionState } from "../../projections/state.ts";
import type { Tree } from "../../projections/tree.ts";
import { Barrier } from "./barrier.ts";
import type { Host, SessionView } from "./effects/effect.ts";
import { Effects } from "./effects/runner.ts";
import { namesItsFiles, Recorder } from "./history/recorder.ts";
import { leftAtWork, recoverChanges } from "./history/recovery.ts";
import type { Journal } from "./journal/journal.ts";
import type { Listener } from "./listeners.ts";
import { asRecorded, unmasked } from "./recording.ts";
import { Waiters } from "./waiters.ts";
import { WholeTree } from "./whole-tree.ts";

/** The facts after which a snapshot may be due. */
const ENDINGS: ReadonlySet<Fact["type"]> = new Set(["trace.settled", "turn.ended", "summary.ended", "tree.moved"]);

const NOT_OPEN = "The session is not open.";
const BUSY = "The session is busy. Wait for it, or abort what it is doing.";

/** What a person typed or chose is worth a sync of its own, and so is the end of a run. */
function isWorthSync({ event, facts }: LogRecord): boolean {
  return (
    event.type === "message.queued" ||
    event.type === "guards.changed" ||
    Boolean(facts?.some(({ type }) => type === "trace.settled"))
  );
}

/** Without this record, recovery would take what the user saves later for the work of that command. */
function endsCommand({ event }: LogRecord, { activity }: SessionState): boolean {
  const call = event.type === "tool.finished" && callAt(activity.calls, event.actor);
  return call ? isChanging(call) && !namesItsFiles(call.subjects) : event.type === "shell.finished";
}

/** The record that asks for such an effect must outlast a power cut, or the effect could happen twice. */
function changesThings(effect: Effect): boolean {
  return effect.type === "runTool" ? effect.changes : effect.type === "restoreFiles" || effect.type === "runShell";
}

/** The only writer of a session. Each event takes the same four steps: decide, append, fold and tell, act. */
export class SessionActor implements SessionView {
  state: SessionState;
  charts: Charts = CLOSED;
  readonly built: SessionView["built"] = new Map();
  readonly unmasked: SessionView["unmasked"] = unmasked;
  readonly journal: Journal;
  readonly wholeTree: WholeTree;
  readonly recorder: Recorder;
  /** What was wrong with the log. */
  readonly warnings: readonly string[];
  readonly #host: Host;
  readonly #effects: Effects;
  readonly #barrier = new Barrier((error) => this.subscriberFailed(error));
  /** The first hear of a change at once, and the second once the followers have. */
  readonly #eager = new Waiters();
  readonly #commands = new Waiters();
  /** The changes whose commands wait only for a sync. */
  readonly #syncing = new Set<readonly Change[]>();
  #runAbort?: AbortController;
  /** An append failed. The next command takes the log up again, as a new process would after a crash. */
  #isHalted = false;
  /** When the work that is left open was last followed. Nothing, once new work has begun. */
  #abandonedAt?: number;
  #subscriberFailure?: { error: unknown };

  constructor(journal: Journal, host: Host) {
    this.journal = journal;
    this.#host = host;
    this.#abandonedAt = journal.abandonedAt;
    const { state, tree, warnings } = journal.load();
    this.state = state;
    this.warnings = warnings;
    this.wholeTree = new WholeTree(journal, tree);
    this.recorder = new Recorder(host, this);
    this.#effects = new Effects({ host, session: this, send: (event: Event): boolean => this.post(event) });
  }

  get isOpen(): boolean {
    return this.charts !== CLOSED || this.#isHalted;
  }

  get isIdle(): boolean {
    return isIdle(this.charts);
  }

  /** During a run, it fires when that is aborted, before any follower hears of it. */
  get runSignal(): AbortSignal | undefined {
    return this.#runAbort?.signal;
  }

  /** Starts the charts, and hands them whatever the log leaves unfinished. Resolves once the files are accounted for. */
  open(policy: Policy): Promise<void> {
    const left = leftAtWork(this.state);
    const opening = openingOf(this.state.activity);
    this.dispatch({ type: "session.opened", cwd: this.#host.cwd, charts: FINGERPRINT, policy, ...opening });
    if (opening.unfinished?.restoring) return this.until(isIdle);
    return left && this.#host.openSurvey
      ? recoverChanges(left, this.#host, this, this.#abandonedAt)
      : Promise.resolve();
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
    if (this.#isHalted && given.type !== "session.opened") this.open(this.state.activity.policy).catch(() => {});
    const wasHalted = this.#isHalted;
    const event = asRecorded(given, () => this.#host.models.secrets());
    const stamp = { seq: this.state.seq + 1, at: this.#host.clock.now(), event };
    const stepped = step(this.charts, stamp);
    if (!stepped) return undefined;
    // What has streamed goes into the log before the abort that ends it.
    if (stepped.aborts) this.#effects.flush();
    if (this.state.seq >= stamp.seq || this.#isHalted !== wasHalted) return this.dispatch(given);

    const { moves, facts, effects } = stepped;
    const record: LogRecord = { ...stamp, moves, facts: facts.length ? facts : undefined };
    const startsWork = effects.some(changesThings);
    const needsSync = isWorthSync(record) || endsCommand(record, this.state) || startsWork;
    const changes = this.#commit(record, stepped.charts);
    if (startsWork) {
      this.#abandonedAt = undefined;
      this.journal.showWorkWhile?.(() => !this.#isHalted && leftAtWork(this.state) !== undefined);
    }
    const synced = needsSync ? this.#flush() : undefined;
    if (synced) this.#syncing.add(changes);
    this.#barrier.push({ record, changes }, () => this.#proceed(changes, effects, synced));
    const runAbort = this.#runAbort;
    if (facts.some(({ type }) => type === "trace.started")) this.#runAbort = new AbortController();
    if (!isRunning(this.charts)) this.#runAbort = undefined;
    // Starting to stop something may send events of its own, so it comes last.
    this.#redirectEffects(stepped);
    this.#eager.wake(changes);
    if (stepped.aborts) runAbort?.abort();
    return changes;
  }

  /** Every entry of the session. The first call reads the whole log. */
  tree(): Tree {
    return this.wholeTree.get();
  }

  /** Returns the way to stop following. */
  follow(follower: Listener<News>): () => void {
    return this.#barrier.followers.add(follower);
  }

  publish(delta: Delta): void {
    this.#barrier.push({ delta });
  }

  /** Resolves when the followers have heard all that there is to tell. */
  drained(): Promise<void> {
    return this.#barrier.drained();
  }

  /** The error for a command that the charts did not take. */
  refusal(reason: string = BUSY): UserError {
    return new UserError(this.isOpen ? reason : NOT_OPEN);
  }

  /**
   * Resolves with the change that `ends` the command that made these changes, once followers have heard of that. It
   * rejects if the log fails or a follower throws.
   */
  outcomeOf([first]: readonly Change[], ends: (change: Change, seq: number) => boolean): Promise<Change> {
    const seq = first?.after.seq ?? 0;
    return this.#commands.when((change) => change.after.seq >= seq && ends(change, seq));
  }

  /** Sends a command and awaits its outcome. It throws at once if the charts refuse it. */
  command(event: Event, ends: (change: Change, seq: number) => boolean): Promise<Change> {
    const changes = this.dispatch(event);
    if (!changes) throw this.refusal();
    return this.outcomeOf(changes, ends);
  }

  /** Resolves with the next change that passes the test, whether or not followers have heard of it. */
  when(test: (change: Change) => boolean): Promise<Change> {
    return this.#eager.when(test);
  }

  /** Resolves when the charts pass the test, or have stopped. */
  async until(test: (charts: Charts) => boolean): Promise<void> {
    if (!test(this.charts)) await this.when(() => test(this.charts)).catch(() => {});
  }

  async resultOf(actor: string): Promise<ToolResult> {
    const { before } = await this.when(
      ({ happening }) => happening.type === "tool.answered" && happening.actor === actor,
    );
    return callAt(before.activity.calls, actor)?.result ?? errorResult(REFUSALS.aborted);
  }

  /** Stops every effect and writes no more. What is still open then is recovered like a crash. */
  stop(): void {
    this.#effects.flush();
    this.wholeTree.stopReading();
    this.recorder.close();
    // Closing the journal syncs it.
    for (const changes of this.#syncing) this.#commands.wake(changes, this.#subscriberFailure);
    this.#abandon(new UserError("The session was closed."));
    this.#isHalted = false;
    this.journal.checkpoint(this.state);
  }

  /** Fails what is under way, and the command that waits for it. */
  subscriberFailed(error: unknown): void {
    const failure = `A subscriber failed: ${messageOf(error)}`;
    if (this.#commands.isEmpty) process.emitWarning(failure);
    else this.#subscriberFailure ??= { error };
    if (!this.isIdle) this.post({ type: "abort.requested", failure });
  }

  #commit(record: LogRecord, charts: Charts): Change[] {
    const { event, facts = [] } = record;
    // The tree is read from the log, which must not hold this record yet.
    if (event.type === "entry.imported" || facts.some(({ type }) => type === "tree.moved")) this.tree();
    try {
      this.journal.append(record);
    } catch (cause) {
      throw this.#halt(cause);
    }
    const { state, changes } = applyRecord(this.state, record, () => this.tree());
    this.state = state;
    this.charts = charts;
    this.#isHalted = false;
    this.wholeTree.note(record, changes);
    this.recorder.hear(record);
    if (facts.some(({ type }) => ENDINGS.has(type))) this.journal.checkpoint(state);
    return changes;
  }

  #redirectEffects({ effects, cancellations }: Step): void {
    for (const cancellation of cancellations)
      if (cancellation.graceMs === undefined) this.#effects.cancel(cancellation);
    for (const effect of effects)
      if (this.charts.live.get(effect.actor)?.awaited === effect.id) this.#effects.expect(effect);
    for (const cancellation of cancellations)
      if (cancellation.graceMs !== undefined) this.#effects.cancel(cancellation);
  }

  /** What changes things, and whoever waits for a command's end, goes on only once the record is `synced`. */
  #proceed(changes: readonly Change[], effects: readonly Effect[], synced?: Promise<void>): void {
    const finish = (): void => {
      this.#syncing.delete(changes);
      for (const effect of effects) this.#effects.start(effect);
      this.#commands.wake(changes, this.#subscriberFailure);
      if (this.#commands.isEmpty) this.#subscriberFailure = undefined;
    };
    for (const effect of effects) if (!changesThings(effect)) this.#effects.start(effect);
    if (synced) void synced.then(finish);
    else finish();
  }

  #flush(): Promise<void> {
    return this.journal.flush().catch((cause) => void (this.charts !== CLOSED && this.#halt(cause)));
  }

  #halt(cause: unknown): UserError {
    const reason = `The session could not be saved to ${this.journal.path}: ${messageOf(cause)}. `;
    const error = new UserError(reason, { cause });
    const wasRunning = isRunning(this.charts);
    this.#abandon(error);
    this.#isHalted = true;
    this.#abandonedAt ??= this.#host.clock.now();
    this.publish({ type: "log.failed", reason, wasRunning });
    return error;
  }

  #abandon(error: Error): void {
    this.charts = CLOSED;
    this.#runAbort?.abort();
    this.#runAbort = undefined;
    this.#effects.cancelAll();
    this.#eager.rejectAll(error);
    this.#commands.rejectAll(error);
  }
}

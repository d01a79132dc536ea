import { Observable, ReplaySubject, takeUntil } from "rxjs";
import { UserError } from "../../../events/common/errors.ts";
import type { Entry, EntryDraft } from "../../../events/entries.ts";
import type { Lane } from "../../../events/events.ts";
import type { Message } from "../../../events/messages.ts";
import type { ModelSpec, ThinkingLevel } from "../../../events/model.ts";
import type { LogRecord } from "../../../events/records.ts";
import { entriesOf } from "../../../projections/branch.ts";
import { approvalOf, compactionResultOf } from "../../../projections/pi/event-stream.ts";
import type { CompactionResult, PublicEvent } from "../../../projections/pi/events.ts";
import type { ShellResult } from "../../../tools/bash/run.ts";
import type { Tool } from "../../../tools/tool.ts";
import type { FileDiff, Journal, Listener } from "../../kernel/index.ts";
import { diffFiles, HOOK_SET_KEYS, type HookSet, SessionActor } from "../../kernel/index.ts";
import type { Environment } from "./environment.ts";
import { Inputs } from "./inputs.ts";
import { isSameJson, Loadout } from "./loadout.ts";
import {
  type Moved,
  type MoveOptions,
  type MoveTarget,
  move,
  NOT_MOVED,
  redoTarget,
  targetAt,
  undoTarget,
} from "./moves.ts";
import { Prompting, type PromptOptions, type RunResult, type SendOptions } from "./prompting.ts";
import { SessionQueries } from "./session-queries.ts";
import type { Toolbox } from "./toolbox.ts";

export type { PromptOptions, RunResult };

/** One conversation. Its commands become events for its charts. */
export class Session extends SessionQueries {
  readonly tools: Toolbox;
  readonly inputs: Inputs = new Inputs((extensionPath, event, error) =>
    this.actor.publish({ type: "extension_error", extensionPath, event, error }),
  );
  /** The kernel, for what this class has no method for. */
  readonly actor: SessionActor;
  readonly cwd: string;
  readonly #loadout: Loadout;
  readonly #prompting: Prompting;
  readonly #environment: Environment;
  readonly #shells = new Map<AbortController, Promise<unknown>>();
  readonly #closed$ = new ReplaySubject<void>(1);
  readonly #asking = { count: 0, endedAt: 0 };

  constructor(journal: Journal, environment: Environment) {
    super();
    this.#environment = environment;
    this.cwd = environment.cwd;
    this.#loadout = new Loadout(environment);
    this.tools = this.#loadout.tools;
    this.actor = new SessionActor(journal, {
      ...environment,
      hooks: (): readonly HookSet[] => this.#loadout.hooks,
      toolFor: (name: string, isNested: boolean): Tool | string => this.tools.reach(name, isNested),
      recordLoadout: (): void => this.#loadout.record(this.actor),
      lastAskedAt: (): number => (this.#asking.count ? environment.clock.now() : this.#asking.endedAt),
    });
    this.#prompting = new Prompting(this.actor, this.inputs, this.#loadout, environment);
    this.#loadout.adopt(this.state.branch);
  }

  /** Starts the charts and recovers what a crash left open. Add tools, hooks and subscribers first. */
  open(): void {
    this.actor.open(this.#loadout.policy(this.model));
    for (const warning of this.actor.warnings) this.notify("warning", warning);
  }

  get systemPrompt(): string {
    return this.state.activity.trace?.systemPrompt ?? this.#loadout.systemPrompt();
  }

  get promptSections(): string[] {
    return this.#loadout.promptSections;
  }

  /** The loop waits for a listener that returns a promise, and one that throws fails the run. */
  subscribe(listener: Listener<PublicEvent>): () => void {
    return this.actor.barrier.listen(this.actor.barrier.eventListeners, listener);
  }

  onRecord(listener: Listener<LogRecord>): () => void {
    return this.actor.barrier.listen(this.actor.barrier.recordListeners, listener);
  }

  get events$(): Observable<PublicEvent> {
    return new Observable<PublicEvent>((subscriber) => this.subscribe((event) => subscriber.next(event))).pipe(
      takeUntil(this.#closed$),
    );
  }

  /** Tells subscribers something that is no part of the conversation. */
  notify(level: "info" | "warning" | "error", message: string): void {
    this.actor.publish({ type: "notice", level, message });
  }

  /** Returns the way to remove them. */
  addHooks(hooks: HookSet): () => void {
    const stray = Object.keys(hooks).find((key) => !HOOK_SET_KEYS.includes(key));
    if (stray) throw new UserError(`There is no hook "${stray}". The hooks are ${HOOK_SET_KEYS.slice(1).join(", ")}.`);
    const set = (parties: HookSet[]): void => {
      this.#loadout.hooks = parties;
      this.refresh();
    };
    set([...this.#loadout.hooks, hooks]);
    return (): void => set(this.#loadout.hooks.filter((party) => party !== hooks));
  }

  /** Adds a passage to the system prompt, or with no text takes it out. */
  setPromptSection(key: string, text: string | undefined): void {
    this.#loadout.setSection(key, text);
  }

  /** Takes up a change of settings or resources, or of which hooks a party has. */
  refresh(): void {
    this.#loadout.invalidate();
    this.#loadout.recordPolicy(this.actor);
  }

  /** Holds off the deadlines of hooks and tools while a person is being asked. */
  async whileAsking<Answer>(question: Promise<Answer>): Promise<Answer> {
    this.#asking.count++;
    try {
      return await question;
    } finally {
      this.#asking.count--;
      this.#asking.endedAt = this.#environment.clock.now();
    }
  }

  /** Resolves when the run has settled and every subscriber has heard so. A failed run is a result, not a rejection. */
  prompt(text: string, options: PromptOptions = {}): Promise<RunResult> {
    return this.#prompting.submit(text, "prompt", options);
  }

  /** Enters before the next model call. While the session is idle, it waits for the next run. */
  steer(text: string, options: PromptOptions = {}): Promise<"queued" | "handled"> {
    return this.#enqueue(text, "steer", options);
  }

  /** Enters when the run would otherwise end. */
  followUp(text: string, options: PromptOptions = {}): Promise<"queued" | "handled"> {
    return this.#enqueue(text, "followUp", options);
  }

  /** Queues messages of any kind as they are. They are in the log when this returns its promise. */
  send(messages: Message[], lane: Lane, options: SendOptions = {}): Promise<RunResult> {
    return this.#prompting.send(messages, lane, options);
  }

  /** Takes back the steering and follow-up messages that have not been delivered. */
  clearQueue(): { steering: string[]; followUp: string[] } {
    const { queue } = this;
    if (this.state.activity.queue.length) this.actor.dispatch({ type: "queue.cleared" });
    return queue;
  }

  /** Goes on where a crash, an abort, a failure or a limit left off. */
  async resume(): Promise<RunResult> {
    if (!this.isIdle) await this.idle();
    return this.canResume ? this.#prompting.resume() : { outcome: "completed", text: this.lastReplyText ?? "" };
  }

  /** Stops the run, the summary or the move under way. Queued messages stay queued. A listener may await this. */
  async abort(): Promise<void> {
    this.#prompting.noteAbort();
    if (!this.isIdle) this.actor.dispatch({ type: "abort.requested" });
    await this.actor.rested();
  }

  /** Gives up a retry that is waiting. */
  abortRetry(): void {
    this.actor.dispatch({ type: "retry.abandoned" });
  }

  /** Resolves when nothing is under way and subscribers have heard all. A listener must not await this. */
  async idle(): Promise<void> {
    do {
      await this.#prompting.preparing;
      await this.actor.rested();
      await this.actor.barrier.drained();
    } while (!this.isIdle || this.#prompting.preparing);
  }

  /** Answers an `approval_request`. */
  async decide(call: string, answer: { allow: boolean; always?: boolean; reason?: string }): Promise<void> {
    const request = approvalOf(this.state.activity, call);
    if (!request) throw new UserError(`${call} is not waiting for approval.`);
    if (answer.allow && answer.always) await this.#environment.allowAlways(request.rules);
    this.actor.dispatch({ type: "approval.decided", call, allow: answer.allow, reason: answer.reason });
  }

  /** Summarises the older part of the conversation. A run that is under way is aborted first. */
  async compact(instructions?: string): Promise<CompactionResult> {
    if (this.isRunning) await this.abort();
    this.#prompting.readyToRun();
    const { happening, after } = await this.actor.command(
      { type: "compaction.requested", instructions },
      (change) => change.happening.type === "summary.ended",
    );
    const [first] = entriesOf(after.branch);
    if (happening.type === "summary.ended" && happening.outcome === "written" && first?.type === "compaction")
      return compactionResultOf(first, after);
    throw new UserError(("errorMessage" in happening && happening.errorMessage) || "The compaction was cancelled.");
  }

  /** Moves to another entry of the tree, or with null to before the first. Nothing is deleted. */
  async navigate(entryId: string | null, options: MoveOptions = {}): Promise<Moved> {
    const entry = this.tree().get(entryId);
    if (entryId !== null && !entry) throw new UserError(`This session has no entry ${entryId}.`);
    const target = entry ? targetAt(entry) : { toId: null };
    const agreed = await this.inputs.reviewMove({ toId: target.toId, chosenId: entryId }, options);
    if (!agreed) return NOT_MOVED;
    const moved = await this.#moveTo(target, agreed);
    const labelled = this.state.branch.last?.entry.type === "branchSummary" ? this.state.branch.leafId : entryId;
    if (agreed.label && labelled && !moved.cancelled) this.setLabel(labelled, agreed.label);
    return moved;
  }

  /** Puts the files and the conversation back to before the last prompt. */
  async undo(): Promise<Moved> {
    return this.#moveTo(undoTarget(this.actor), { withFiles: true });
  }

  async redo(): Promise<Moved> {
    return this.#moveTo(redoTarget(this.actor), { withFiles: true });
  }

  /** All that `write` and `edit` have changed on this branch. */
  async diff(): Promise<FileDiff[]> {
    return diffFiles(this.tree().pathTo(this.state.branch.leafId), this.#environment);
  }

  /** Runs a command for the user. The model sees it with the next request, unless `excludeFromContext`. */
  bash(
    command: string,
    { excludeFromContext = false, id }: { excludeFromContext?: boolean; id?: string } = {},
  ): Promise<ShellResult> {
    const controller = new AbortController();
    const shell = { command, excludeFromContext, id, signal: controller.signal };
    const result = import("./user-shell.ts")
      .then(({ runUserShell }) => runUserShell(this.actor, this.#environment, this.inputs.handlers, shell))
      .finally(() => this.#shells.delete(controller));
    this.#shells.set(controller, result);
    return result;
  }

  abortBash(): void {
    for (const controller of this.#shells.keys()) controller.abort();
  }

  /** Adds an entry at the leaf, and returns it. Messages go through `send`, which waits for the end of a turn. */
  append(entry: Exclude<EntryDraft, { type: "message" }>): Entry {
    return this.actor.require({ type: "entry.appended", entry })[0]?.added[0] as Entry;
  }

  setModel(model: ModelSpec): void {
    if (!isSameJson(model, this.model)) this.append({ type: "model", model });
  }

  /** The wish is kept as it is, and clamped to each model that it meets. */
  setThinkingLevel(level: ThinkingLevel): void {
    if (level !== this.state.branch.thinkingLevel) this.append({ type: "thinking", level });
  }

  setActiveTools(names: readonly string[]): void {
    this.tools.setActive(names);
    if (this.actor.isOpen) this.#loadout.record(this.actor);
  }

  setName(name: string): void {
    this.append({ type: "name", name: name.replace(/\s+/g, " ").trim() });
  }

  /** With no label, it takes the entry's label away. */
  setLabel(targetId: string, label?: string): void {
    if (!this.tree().get(targetId)) throw new UserError(`This session has no entry ${targetId}.`);
    this.append({ type: "label", targetId, label });
  }

  /** Aborts what is under way and stops writing. With `keepJournal`, another session may take the log over. */
  async close({ keepJournal = false }: { keepJournal?: boolean } = {}): Promise<void> {
    try {
      this.abortBash();
      await Promise.allSettled([this.abort(), ...this.#shells.values()]);
      this.actor.stop();
    } finally {
      void this.actor.barrier.drained().then(() => this.#closed$.next());
      if (!keepJournal) this.actor.journal.close();
    }
  }

  async #enqueue(text: string, lane: "steer" | "followUp", options: PromptOptions): Promise<"queued" | "handled"> {
    const { outcome } = await this.#prompting.submit(text, lane, { ...options, whileBusy: lane });
    return outcome === "handled" ? outcome : "queued";
  }

  async #moveTo(target: MoveTarget, options: MoveOptions): Promise<Moved> {
    const { model, thinkingLevel } = this.state.branch;
    const moved = await move(this.actor, target, options);
    this.#loadout.adopt(this.state.branch);
    // A point before the first choice has none of its own, and what was recorded of a model may be out of date.
    const wanted = this.model ?? model;
    const known = wanted && (await this.#environment.models.find(wanted.provider, wanted.id).catch(() => undefined));
    if (wanted && this.isIdle) this.setModel(known ?? wanted);
    if (thinkingLevel && !this.state.branch.thinkingLevel) this.setThinkingLevel(thinkingLevel);
    return moved;
  }
}

import { fromEventPattern, type Observable, ReplaySubject, takeUntil } from "rxjs";
import { chartOf } from "../../../events/actor-names.ts";
import { UserError } from "../../../events/common/errors.ts";
import { lazy } from "../../../events/common/lazy.ts";
import type { Entry, EntryDraft, FileChange, Restoring } from "../../../events/entries.ts";
import type { Breakpoints, FilesRestored, Lane } from "../../../events/events.ts";
import type { Guards } from "../../../events/guards.ts";
import type { BashExecutionMessage, Message } from "../../../events/messages.ts";
import type { ModelSpec, ThinkingLevel } from "../../../events/model.ts";
import type { LogRecord } from "../../../events/records.ts";
import { isIdle } from "../../../machines/step.ts";
import { approvalOf } from "../../../projections/approvals.ts";
import type { News } from "../../../projections/news.ts";
import type { CompactionResult, PublicEvent } from "../../../projections/pi/events.ts";
import type { ShellResult } from "../../../tools/bash/run.ts";
import type { Tool } from "../../../tools/tool.ts";
import type { FileDiff } from "../../archive/index.ts";
import type { Journal, Listener } from "../../kernel/index.ts";
import { HOOK_SET_KEYS, type HookSet, Patience, SessionActor } from "../../kernel/index.ts";
import type { DiffScope } from "./changes.ts";
import type { Environment } from "./environment.ts";
import { Family } from "./family.ts";
import { Inputs } from "./inputs.ts";
import { giveKernel } from "./kernel-of.ts";
import { isSameJson, Loadout } from "./loadout.ts";
import { applyChanges, entryOf, type Moved, type MoveOptions, Navigation } from "./navigation.ts";
import { Prompting, type PromptOptions, type RunResult, type SendOptions } from "./prompting.ts";
import { SessionQueries } from "./session-queries.ts";
import { Subscribers } from "./subscribers.ts";
import type { Toolbox } from "./toolbox.ts";

const diffOf = lazy(() => import("./changes.ts"), "diffOf");
const takeBack = lazy(() => import("./changes.ts"), "takeBack");
const runUserShell = lazy(() => import("./user-shell.ts"), "runUserShell");

/** The answer to an `approval_request`. */
export interface Decision {
  allow: boolean;
  /** Allows the request's `rules` from now on: in this project, or in this session. */
  always?: boolean;
  forSession?: boolean;
  /** Takes the request's `widerRules` in their place. */
  wider?: boolean;
  /** What the model is told of a refusal. */
  reason?: string;
}

/** One conversation. Its commands become events for its charts. */
export class Session extends SessionQueries {
  readonly tools: Toolbox;
  readonly inputs: Inputs = new Inputs((who, doing, error) => this.blame(who, doing, error));
  readonly cwd: string;
  /** Set if a crash had cut an undo or its like short, which opening then finished. */
  finishedRestoring?: Restoring;
  readonly #loadout: Loadout;
  readonly #prompting: Prompting;
  readonly #navigation: Navigation;
  readonly #environment: Environment;
  readonly #actor: SessionActor;
  readonly #patience: Patience;
  readonly #subscribers: Subscribers;
  #family = new Family(this);
  readonly #closed$ = new ReplaySubject<void>(1);

  constructor(journal: Journal, environment: Environment) {
    super();
    this.#environment = environment;
    this.cwd = environment.cwd;
    this.#patience = new Patience(environment.clock);
    this.#loadout = new Loadout(environment);
    this.tools = this.#loadout.tools;
    this.#actor = new SessionActor(journal, {
      ...environment,
      hooks: (): readonly HookSet[] => this.#loadout.hooks,
      toolFor: (name: string, isNested: boolean): Tool | string => this.tools.reach(name, isNested),
      patience: this.#patience,
      recordLoadout: (isRequestDue): void => {
        this.#loadout.record(this.#actor);
        if (isRequestDue) this.#loadout.recordNotes(this.#actor);
      },
      reviewInput: (seq, signal): Promise<void> => this.#prompting.review(seq, signal),
      runShell: (shell, signal, onOutput): Promise<BashExecutionMessage> =>
        runUserShell(environment, this.inputs.handlers, shell, { signal, onOutput }),
    });
    giveKernel(this, this.#actor);
    this.#subscribers = new Subscribers(this.state, (error) => this.#actor.subscriberFailed(error));
    this.follow((news) => this.#subscribers.hear(news));
    this.follow((news) => {
      if (news.record) for (const change of news.changes) this.#family.hear(this, change);
    });
    this.#prompting = new Prompting(this.#actor, this.inputs, this.#loadout, environment);
    this.#navigation = new Navigation(this, this.#loadout, environment);
    this.#loadout.adopt(this.state.branch);
  }

  /** Starts the charts and recovers what a crash left open. Add tools, hooks and subscribers first. */
  open(guards: Partial<Guards> = {}): Promise<void> {
    this.finishedRestoring = this.state.activity.restoring;
    const recovery = this.#actor.open(this.#loadout.policy(this.model));
    this.setGuards(guards);
    for (const warning of this.#actor.warnings) this.notify("warning", warning);
    return recovery.then(() => void (this.finishedRestoring && this.#loadout.adopt(this.state.branch)));
  }

  get systemPrompt(): string {
    return this.state.activity.trace?.systemPrompt ?? this.#loadout.systemPrompt(this.state.branch);
  }

  /** The names of the tools that arrived in mid-conversation, of which the system prompt therefore says nothing. */
  get lateTools(): string[] {
    return this.#loadout.lateTools(this.state.branch).map(({ name }) => name);
  }

  get promptSections(): string[] {
    return this.#loadout.promptSections;
  }

  /** Hears each record with what it changed, and the deltas between records. The rules of `subscribe` hold. */
  follow(listener: Listener<News>): () => void {
    return this.#actor.follow(listener);
  }

  /** Hears Pi's events. The loop waits for a listener that returns a promise, and one that throws fails the run. */
  subscribe(listener: Listener<PublicEvent>): () => void {
    return this.#subscribers.add(listener);
  }

  onRecord(listener: Listener<LogRecord>): () => void {
    return this.follow(({ record }) => record && listener(record));
  }

  get news$(): Observable<News> {
    return fromEventPattern<News>(
      (next) => this.follow(next),
      (_, stop) => stop(),
    ).pipe(takeUntil(this.#closed$));
  }

  get events$(): Observable<PublicEvent> {
    return fromEventPattern<PublicEvent>(
      (next) => this.subscribe(next),
      (_, stop) => stop(),
    ).pipe(takeUntil(this.#closed$));
  }

  /** Resolves when listeners have heard all that has happened so far. A listener must not await this. */
  drained(): Promise<void> {
    return this.#actor.drained();
  }

  /** Tells subscribers that an extension's code failed. */
  blame(extension: string, doing: string, error: string): void {
    this.#actor.publish({ type: "extension.failed", extension, doing, error });
  }

  /** Guards hold for every branch, and for whoever opens the session next. */
  setGuards(change: Partial<Guards>): void {
    const guards = { ...this.guards, ...change };
    if (!isSameJson(guards, this.guards)) this.#actor.require({ type: "guards.changed", guards });
  }

  /** Makes another session a subagent of this one. They share this one's cost limit, and its refusals are told here. */
  adopt(child: Session): void {
    this.#family.admit(child);
    child.#family = this.#family;
  }

  /** Pauses a run before the work of these states, such as `turn.calling`, and before calls of these tools. */
  setBreakpoints({ states = [], tools = [] }: Partial<Breakpoints>): void {
    this.#actor.require({ type: "breakpoints.changed", breakpoints: { states, tools } });
  }

  /** Ends a pause. With `step`, the run pauses again before its next piece of work. */
  proceed({ step = false }: { step?: boolean } = {}): void {
    if (!this.#actor.dispatch({ type: "pause.lifted", step })) throw new UserError("The session is not paused.");
  }

  /** `source` is asked before each request for messages that join it. Returns the way to remove it. */
  addNotes(source: () => Message[]): () => void {
    this.#loadout.noteSources.add(source);
    return (): void => void this.#loadout.noteSources.delete(source);
  }

  /** Tells subscribers something that is no part of the conversation. */
  notify(level: "info" | "warning" | "error", message: string): void {
    this.#actor.publish({ type: "notice", level, message });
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
    this.#loadout.recordPolicy(this.#actor);
  }

  /** Holds off the deadlines of hooks and tools while a person is being asked. */
  whileAsking<Answer>(question: Promise<Answer>): Promise<Answer> {
    return this.#patience.whileAsking(() => question);
  }

  /** Resolves when the run has settled and every subscriber has heard so. A failed run is a result, not a rejection. */
  prompt(text: string, options: PromptOptions = {}): Promise<RunResult> {
    return this.#prompting.submit(text, "prompt", options);
  }

  /** Enters before the next model call. While the session is idle, it waits for the next run. */
  steer(text: string, options: PromptOptions = {}): Promise<"queued" | "handled"> {
    return this.#prompting.enqueue(text, "steer", options);
  }

  /** Enters when the run would otherwise end. */
  followUp(text: string, options: PromptOptions = {}): Promise<"queued" | "handled"> {
    return this.#prompting.enqueue(text, "followUp", options);
  }

  /** Queues messages of any kind as they are. They are in the log when this returns its promise. */
  send(messages: Message[], lane: Lane, options: SendOptions = {}): Promise<RunResult> {
    return this.#prompting.send(messages, lane, options);
  }

  /** Takes back the steering and follow-up messages that have not been delivered. */
  clearQueue(): { steering: string[]; followUp: string[] } {
    const { queue } = this;
    if (this.state.activity.queue.length) this.#actor.dispatch({ type: "queue.cleared" });
    return queue;
  }

  /** Goes on where a crash, an abort, a failure or a limit left off. */
  async resume(options: Pick<PromptOptions, "answerSchema"> = {}): Promise<RunResult> {
    if (!this.isIdle) await this.idle();
    return this.canResume ? this.#prompting.resume(options) : { outcome: "completed", text: this.lastReplyText ?? "" };
  }

  /** Stops the run, the summary or the move under way. Queued messages stay queued. A listener may await this. */
  async abort(): Promise<void> {
    if (!this.isIdle) this.#actor.dispatch({ type: "abort.requested" });
    await this.#actor.until(isIdle);
  }

  /** Keeps the running jobs from waking an idle session, until its next run. Returns whether there are any. */
  stayIdle(): boolean {
    const isWakeable = this.isIdle && Object.keys(this.state.activity.jobs).length > 0;
    if (isWakeable) this.#actor.dispatch({ type: "abort.requested" });
    return isWakeable;
  }

  /** Gives up a retry that is waiting. */
  abortRetry(): void {
    this.#actor.dispatch({ type: "retry.abandoned" });
  }

  /** Resolves when nothing is under way and subscribers have heard all. A listener must not await this. */
  async idle(): Promise<void> {
    do {
      await this.#actor.until(isIdle);
      await this.drained();
    } while (!this.isIdle);
  }

  /** Answers an `approval_request`. */
  async decide(call: string, { allow, always, forSession, wider, reason }: Decision): Promise<void> {
    const request = approvalOf(this.state.activity, call);
    if (!request) throw new UserError(`${call} is not waiting for approval.`);
    const rules = (wider && request.widerRules) || request.rules;
    if (allow && always) await this.#environment.allowAlways(rules);
    this.#actor.dispatch({ type: "approval.decided", call, allow, reason });
    if (allow && forSession) this.setGuards({ allowed: [...new Set([...this.guards.allowed, ...rules])] });
  }

  /** Summarises the older part of the conversation. A run that is under way is aborted first. */
  compact(instructions?: string): Promise<CompactionResult> {
    return this.#prompting.compact(instructions);
  }

  /** Moves to another entry of the tree, or with null to before the first. Nothing is deleted. */
  navigate(entryId: string | null, options: MoveOptions = {}): Promise<Moved> {
    return this.#navigation.toEntry(entryId, options);
  }

  /** Puts the files and the conversation back to before the last prompt. */
  undo(): Promise<Moved> {
    return this.#navigation.travel("undo");
  }

  redo(): Promise<Moved> {
    return this.#navigation.travel("redo");
  }

  /** What `undo` or `redo` would do now. It changes nothing. */
  preview(cause: "undo" | "redo"): Promise<Moved> {
    return this.#navigation.preview(cause);
  }

  /** Changes files that still hold their `before`, and tells the model. The conversation stays where it is. */
  applyChanges(changes: FileChange[]): Promise<FilesRestored> {
    return applyChanges(this.#actor, changes);
  }

  /** A version of a file that this session has recorded, by its key. */
  versionOf(key: string): Uint8Array | undefined {
    return this.#environment.versions.get(key);
  }

  /** Each file that the session has changed, from before its first change to what is on disk now. */
  diff(scope: DiffScope = "branch"): Promise<FileDiff[]> {
    return diffOf(this.#actor, this.#environment, scope);
  }

  /** Undoes the changes to one file, and tells the model. The conversation stays where it is. */
  takeBack(path: string, scope: DiffScope = "branch"): Promise<FilesRestored> {
    return takeBack(this.#actor, path, scope);
  }

  /** Runs a command for the user. The model sees it with the next request, unless `excludeFromContext`. */
  async bash(
    command: string,
    { excludeFromContext = false, id }: { excludeFromContext?: boolean; id?: string } = {},
  ): Promise<ShellResult> {
    this.#actor.require({ type: "shell.started", command, excludeFromContext, id });
    const { seq } = this.state;
    const { after } = await this.#actor.when(({ after }) => !after.activity.shells[seq]);
    const message = after.activity.queue.at(-1)?.messages[0] as BashExecutionMessage;
    const { output, exitCode, cancelled, truncated, fullOutputPath, fullOutputError } = message;
    return { output, exitCode, cancelled, truncated, fullOutputPath, fullOutputError };
  }

  abortBash(): void {
    this.#actor.dispatch({ type: "shell.cancelled" });
  }

  /** Adds an entry at the leaf, and returns it. Messages go through `send`, which waits for the end of a turn. */
  append(entry: Exclude<EntryDraft, { type: "message" }>): Entry {
    return this.#actor.require({ type: "entry.appended", entry })[0]?.added[0] as Entry;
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
    if (this.#actor.isOpen) this.#loadout.record(this.#actor);
  }

  setName(name: string): void {
    this.append({ type: "name", name: name.replace(/\s+/g, " ").trim() });
  }

  /** With no label, it takes the entry's label away. */
  setLabel(targetId: string, label?: string): void {
    entryOf(this, targetId);
    this.append({ type: "label", targetId, label });
  }

  /** Aborts what is under way and stops writing. With `keepJournal`, another session may take the log over. */
  async close({ keepJournal = false }: { keepJournal?: boolean } = {}): Promise<void> {
    try {
      this.#actor.post({ type: "shell.cancelled" });
      await Promise.allSettled([
        this.abort(),
        this.#actor.until(({ live }) => ![...live.keys()].some((name) => chartOf(name) === "shell")),
      ]);
      await this.#actor.recorder.rested;
      this.#actor.stop();
    } finally {
      void this.drained().then(() => this.#closed$.next());
      if (!keepJournal) this.#actor.journal.close();
    }
  }
}

import { existsSync } from "node:fs";
import { BehaviorSubject, ReplaySubject, type Subscription } from "rxjs";
import { UserError } from "../../../events/common/errors.ts";
import { oneAtATime } from "../../../events/common/one-at-a-time.ts";
import type { FilesRestored } from "../../../events/events.ts";
import type { ModelChoice, ModelRegistry } from "../../../providers/registry.ts";
import type { Jobs } from "../../../tools/bash/jobs.ts";
import { claimSessionId, copyOfPath, findSession, type SessionStore, storeOf, writeCopy } from "../../archive/index.ts";
import { type Journal, temporaryVersions } from "../../kernel/index.ts";
import type { Resources } from "../../workspace/index.ts";
import { agentDirOf, type SettingsStore, type TrustAnswer } from "../../workspace/index.ts";
import type { Environment } from "../session/environment.ts";
import { kernelOf } from "../session/kernel-of.ts";
import { entryOf, targetAt } from "../session/navigation.ts";
import { Session } from "../session/session.ts";
import { addBuiltinTools, type Background } from "./builtin-tools.ts";
import {
  type Chosen,
  chooseJournal,
  folderOf,
  journalAt,
  newJournal,
  type Place,
  startingPoint,
} from "./choose-journal.ts";
import { equip, namedModel, registryFor } from "./choose-model.ts";
import { furnish, warningsOnEntering } from "./furnish.ts";
import { extensionsFor, guardNamesOf, guardsOnEntering, holdCalls, missingGuards, refusalFor } from "./guards.ts";
import { historyOf } from "./history.ts";
import type { AgentOptions } from "./options.ts";
import {
  type BuiltinPlugin,
  checkFlags,
  type Departure,
  loadPlugins,
  type Plugin,
  type Succession,
} from "./plugins.ts";
import { environmentOf, loadWorkspace, type Workspace } from "./workspace.ts";

export interface Switched {
  /** A plug-in kept the agent where it was. */
  cancelled: boolean;
}

/** How the simulator puts an agent on a clock and a disk of its own. */
export interface Simulator {
  /** The log to start in. */
  journal: Journal;
  adapt(environment: Environment): Environment;
}

/** Settings, models, resources and plug-ins around one session at a time. */
export class Agent {
  readonly options: AgentOptions;
  readonly agentDir: string;
  readonly models: ModelRegistry;
  readonly builtins: readonly BuiltinPlugin[];
  /** The current session, then each one that replaces it. */
  readonly sessions$: ReplaySubject<Session> = new ReplaySubject(1);
  /** The MCP servers that extensions have registered. */
  readonly mcpServers$: BehaviorSubject<{ name: string; config: object; extensionPath: string }[]> =
    new BehaviorSubject<{ name: string; config: object; extensionPath: string }[]>([]);
  workspace: Workspace;
  session!: Session;
  readonly plugins: Plugin[] = [];
  readonly #temporaryVersions = temporaryVersions();
  #simulator?: Simulator;
  #background!: Background;
  #settingsWatch?: Subscription;
  /** Sessions are replaced one at a time. */
  readonly #changes = oneAtATime();
  #releaseId?: () => void;
  #closing?: Promise<void>;

  private constructor(
    options: AgentOptions,
    agentDir: string,
    models: ModelRegistry,
    workspace: Workspace,
    builtins: readonly BuiltinPlugin[],
  ) {
    this.builtins = builtins;
    this.options = options;
    this.agentDir = agentDir;
    this.models = models;
    this.workspace = workspace;
  }

  static async create(given: AgentOptions, builtins: readonly BuiltinPlugin[], simulator?: Simulator): Promise<Agent> {
    const agentDir = agentDirOf(given.agentDir);
    const { cwd, options } = await startingPoint(agentDir, given);
    const workspace = await loadWorkspace(cwd, agentDir, options, builtins);
    const models = await registryFor(agentDir, workspace.settings.current, options);
    const agent = new Agent(options, agentDir, models, workspace, builtins);
    agent.#simulator = simulator;
    try {
      await loadPlugins(agent);
      // A session that is opened again may bring back a guard, and with it that guard's flags.
      if (!(options.continue || options.session || options.sessionId)) checkFlags(agent);
      const named = await namedModel(models, options);
      if (options.sessionId !== undefined && !options.noSession)
        agent.#releaseId = claimSessionId(agent.store, cwd, options.sessionId);
      const chosen = simulator
        ? { journal: simulator.journal, notices: [] }
        : await chooseJournal(agent.#place, agent.store, options);
      await agent.#enter(chosen, "startup", named);
      return agent;
    } catch (error) {
      await agent.close();
      throw error;
    }
  }

  /** The background jobs of the current session. */
  get jobs(): Jobs {
    return this.#background.jobs;
  }

  get cwd(): string {
    return this.workspace.cwd;
  }

  get settings(): SettingsStore {
    return this.workspace.settings;
  }

  get resources(): Resources {
    return this.workspace.resources;
  }

  get store(): SessionStore {
    return storeOf(this.agentDir, this.cwd, this.options.sessionDir ?? this.settings.current.sessionDir);
  }

  /** The models that `--models` or `enabledModels` name. Empty where neither is set. */
  scopedModels(): Promise<ModelChoice[]> {
    return this.models.scope(this.options.models ?? this.settings.current.enabledModels ?? []);
  }

  /** `prepare` runs on the new session before plug-ins hear of it. */
  newSession({
    parent,
    prepare,
  }: {
    parent?: string;
    prepare?: (session: Session) => Promise<void>;
  } = {}): Promise<Switched> {
    return this.#replace({ reason: "new" }, async () => ({
      journal: newJournal(this.#place, { parent }),
      notices: [],
      prepare,
    }));
  }

  /** Takes a path, or an id or its start. A Pi session is copied into a new log. */
  async switchSession(given: string): Promise<Switched> {
    const path = findSession(this.store, this.cwd, given);
    if (path === this.session.path) return { cancelled: false };
    if (!existsSync(path)) throw new UserError(`${path} does not exist.`);
    return this.#replace({ reason: "resume", targetPath: path }, async () =>
      journalAt({ ...this.#place, cwd: await folderOf(path, this.cwd) }, path),
    );
  }

  /** Starts a new log with the branch up to an entry. `before` a message gives its text back, to be sent anew. */
  async fork(
    entryId: string | null,
    position: "before" | "at" = "before",
    { withFiles = false }: { withFiles?: boolean } = {},
  ): Promise<Switched & { text?: string; files?: FilesRestored }> {
    const entry = entryOf(this.session, entryId);
    const { toId, editorText } =
      entry && position === "before" ? targetAt(entry) : { toId: entryId, editorText: undefined };
    if (position === "before" && editorText === undefined)
      throw new UserError(`${entryId} is not a message of the user's.`);
    let files: FilesRestored | undefined;
    const { cancelled } = await this.#replace({ reason: "fork", entryId, position }, async () => {
      if (withFiles) files = await (await import("../session/changes.ts")).bringFilesTo(this.session, toId);
      const journal = newJournal(this.#place, { parent: this.session.path });
      writeCopy(journal, { ...copyOfPath(this.session.tree(), toId), guards: this.session.guards });
      return { journal, notices: [] };
    });
    return cancelled ? { cancelled } : { cancelled, text: editorText, ...(files && { files }) };
  }

  async clone(): Promise<Switched> {
    await this.session.abort();
    return this.fork(this.session.state.branch.leafId, "at");
  }

  /** Reads trust, settings, models and resources again, and reopens the session with them. */
  reload(): Promise<void> {
    return this.#inTurn(async () => {
      const workspace = await loadWorkspace(this.cwd, this.agentDir, this.#optionsKeepingTrust(), this.builtins);
      if (!this.options.registry) await this.models.reload();
      const { journal } = kernelOf(this.session);
      const usual = this.session.tools.selected();
      await this.#leave("reload");
      await this.#moveIn(workspace);
      await this.#enter({ journal, notices: [] }, "reload");
      const { tools } = this.session;
      const added = tools.selected().filter((name) => !usual.includes(name));
      if (added.length) tools.activate(added);
    });
  }

  /** Goes on without a guarding extension, by its name in `session.guards`. It reloads, so the session must be idle. */
  async liftGuard(name: string): Promise<void> {
    if (!this.session.isIdle) throw new UserError(`Wait for the run to end, or abort it, to go on without ${name}.`);
    this.options.withoutGuards = [...(this.options.withoutGuards ?? []), name];
    await this.reload();
  }

  /** Aborts what is under way, ends jobs and plug-ins, and lets go of the log. */
  close(): Promise<void> {
    this.#closing ??= this.#inTurn(async () => {
      try {
        if (this.session) await this.#leave("quit");
      } finally {
        this.#releaseId?.();
        await Promise.all([this.#closePlugins(), this.options.registry ? undefined : this.models.close()]);
        this.#temporaryVersions.close();
        this.sessions$.complete();
      }
    });
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  get #place(): Place {
    return { cwd: this.cwd, store: this.options.noSession ? undefined : this.store, secrets: this.models.secrets() };
  }

  /** A reload asks no question twice: trust that was given for this process holds. */
  #optionsKeepingTrust(): AgentOptions {
    return {
      ...this.options,
      askTrust: this.workspace.trust.trusted ? async (): Promise<TrustAnswer> => ({ trusted: true }) : undefined,
    };
  }

  #inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    return this.#closing ? Promise.reject(new UserError("The agent is closed.")) : this.#changes(change);
  }

  async #closePlugins(): Promise<void> {
    await Promise.all(this.plugins.splice(0).map((plugin) => plugin.close?.()));
  }

  async #moveIn(workspace: Workspace): Promise<void> {
    await this.#closePlugins();
    this.workspace = workspace;
    await loadPlugins(this);
  }

  /** The next log is opened first, so that a refusal leaves the present session as it was. */
  #replace(departure: Departure, open: () => Promise<Entering>): Promise<Switched> {
    return this.#inTurn(async () => {
      for (const plugin of this.plugins) if (await plugin.prevents?.(departure)) return { cancelled: true };
      const next = await open();
      const { path } = next.journal;
      const cwd = path ? await folderOf(path, this.cwd) : this.cwd;
      const workspace = await (cwd === this.cwd
        ? undefined
        : loadWorkspace(cwd, this.agentDir, this.options, this.builtins)
      )?.catch((error) => {
        next.journal.close();
        throw error;
      });
      const { model, state, path: previousPath } = this.session;
      await this.#leave(departure.reason, path);
      this.#releaseId?.();
      this.#releaseId = undefined;
      if (workspace) await this.#moveIn(workspace);
      const carried =
        departure.reason === "new" && model ? { model, thinkingLevel: state.branch.thinkingLevel } : undefined;
      await this.#enter({ ...next, previousPath }, departure.reason, carried);
      return { cancelled: false };
    });
  }

  async #leave(reason: Succession, nextPath?: string): Promise<void> {
    const { session } = this;
    this.#settingsWatch?.unsubscribe();
    try {
      await session.abort().catch(() => {});
      for (const plugin of this.plugins) await plugin.stop?.(session, reason, nextPath);
    } finally {
      // Jobs end after the log has closed, so that whoever opens it next tells the model of it.
      await session.close({ keepJournal: reason === "reload" }).finally(() => this.#background.stop());
    }
  }

  /** Loads the shipped guards that a session has recorded, and returns the names of the user's that are missing. */
  async #restoreGuards(session: Session, isFirst: boolean): Promise<string[]> {
    const { workspace, options } = this;
    const extensionPaths = extensionsFor(session, workspace.resources.extensionPaths, options.withoutGuards);
    if (extensionPaths) {
      workspace.resources = { ...workspace.resources, extensionPaths };
      await this.#moveIn(workspace);
    }
    const missing = missingGuards(session, this);
    if (isFirst) checkFlags(this);
    if (isFirst && missing.length > 0 && options.mode && !options.ui) throw refusalFor(missing);
    return missing;
  }

  async #enter(
    { journal, notices, prepare, previousPath }: Entering,
    reason: Succession,
    named?: ModelChoice,
  ): Promise<void> {
    const { options, workspace } = this;
    const history = historyOf(journal, { cwd: this.cwd, agentDir: this.agentDir, temporary: this.#temporaryVersions });
    const environment = environmentOf(workspace, options, this.models, history);
    const session = new Session(journal, this.#simulator?.adapt(environment) ?? environment);
    const isFirst = reason === "startup";
    // What was lifted, was lifted from one session.
    if (reason === "resume") options.withoutGuards = [];
    const missing = await this.#restoreGuards(session, isFirst).catch((error) => {
      journal.close();
      throw error;
    });
    const modeBefore = this.session?.guards.mode;
    this.session = session;
    this.#background = addBuiltinTools(session, workspace, options);
    furnish(this, reason);
    if (missing.length > 0) holdCalls(session, missing, options.ui);
    for (const warning of warningsOnEntering(this, reason, notices)) session.notify("warning", warning);
    await session.open(guardsOnEntering(this, reason, modeBefore));
    this.#settingsWatch = workspace.settings.changes$.subscribe(() => session.refresh());
    await equip(
      session,
      this.models,
      workspace.settings.current,
      isFirst ? options : { models: options.models },
      named,
    );
    if (isFirst && options.name) session.setName(options.name);
    await prepare?.(session);
    for (const plugin of this.plugins) await plugin.start?.(session, reason, previousPath);
    // An extension may begin to guard only once it has started.
    session.setGuards({ extensions: guardNamesOf(this) });
    // A mistake in --tools should show now, and not at the first prompt.
    session.tools.selected();
    this.sessions$.next(session);
  }
}

type Entering = Chosen & { prepare?: (session: Session) => Promise<void>; previousPath?: string };

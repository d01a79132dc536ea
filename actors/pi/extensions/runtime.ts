import { messageOf, UserError } from "../../../events/common/errors.ts";
import type { Fields } from "../../../events/common/json.ts";
import { DEFAULT_POLICY } from "../../../events/default-policy.ts";
import type { ModelChoice } from "../../../providers/registry.ts";
import type { Agent, AgentOptions, Session } from "../../sdk/index.ts";
import { contextOf } from "./context.ts";
import { createEventBus, type EventBus } from "./event-bus.ts";
import type { Context, Extension, ExtensionHost } from "./extension.ts";
import { explained } from "./imports.ts";
import type { Models } from "./models/models.ts";
import { VirtualModels } from "./models/virtual-models.ts";
import { ExtensionPatience, Overdue } from "./patience.ts";
import { runAs, runningExtension } from "./strays.ts";

export interface Place {
  cwd: string;
  agentDir: string;
  options: AgentOptions;
}

/** What lasts from one session's extensions to the next's. */
export interface Home extends Place {
  readonly models: Models;
  /** Missing while the project's trust is being decided. */
  agent?: Agent;
  /** The extensions of the present session. */
  runtime?: ExtensionRuntime;
  /** For a child, that of the agent whose extension started it. */
  parent?: Home;
}

interface Dispatch {
  /** Gets each handler's answer. False stops the dispatch. */
  take?(answer: Fields): unknown;
  /** Laid over the usual `ctx`. */
  context?: Fields;
  signal?: AbortSignal;
}

const STALE =
  "This pi or ctx belongs to a session that was replaced or reloaded. Use the ctx of the present event, or withSession.";

/** The extensions of one session. The next session gets new ones, and these go stale. */
export class ExtensionRuntime implements ExtensionHost {
  readonly home: Home;
  extensions: Extension[] = [];
  readonly bus: EventBus = createEventBus();
  readonly patience: ExtensionPatience = new ExtensionPatience(() => this.#hookMs);
  /** What the mode offers for `ctx.ui`. */
  screen: object = {};
  scopedModels: ModelChoice[] = [];
  readonly virtualModels: VirtualModels = new VirtualModels(this);
  readonly pendingNamespaces: Set<object> = new Set();
  #attached?: Session;
  readonly #ending = new AbortController();
  readonly #listeners: (() => void)[] = [];
  readonly #sends = new Set<Promise<unknown>>();
  readonly #unreported: [Extension, string, unknown][] = [];
  /** Handlers of notifications that the loop has stopped waiting for. */
  readonly #stragglers = new Map<Promise<unknown>, string>();
  #context?: Context;

  constructor(home: Home) {
    this.home = home;
    home.runtime = this;
  }

  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  get isAttached(): boolean {
    return this.#attached !== undefined;
  }

  get session(): Session {
    this.assertLive();
    if (this.#attached) return this.#attached;
    throw new UserError("There is no session while extensions load. Do this in session_start.");
  }

  get agent(): Agent {
    return this.session && (this.home.agent as Agent);
  }

  get #hookMs(): number {
    return (this.#attached?.state.activity.policy ?? DEFAULT_POLICY).deadlines.hookMs;
  }

  attach(session: Session): void {
    this.#attached = session;
    for (const failure of this.#unreported.splice(0)) this.report(...failure);
  }

  end(): void {
    this.#ending.abort();
    this.bus.clear();
  }

  assertLive(): void {
    if (this.ended.aborted) throw new UserError(STALE);
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  changed(): void {
    for (const listener of this.#listeners) listener();
  }

  running(): Extension | undefined {
    return runningExtension();
  }

  /** A stale extension's error goes to whichever session is there now. */
  report(extension: Extension, doing: string, error: unknown): void {
    const session = this.#attached && this.home.agent?.session;
    if (!session) this.#unreported.push([extension, doing, error]);
    session?.blame(extension.path, doing, messageOf(explained(error)));
  }

  /** Runs an extension's code. What it throws is the caller's to handle. */
  run<Result>(extension: Extension, code: (context: Context) => Result, overlay?: object): Result {
    this.#context ??= contextOf(this);
    const context = overlay
      ? Object.defineProperties(
          {},
          { ...Object.getOwnPropertyDescriptors(this.#context), ...Object.getOwnPropertyDescriptors(overlay) },
        )
      : this.#context;
    const report = (error: unknown): void => this.report(extension, "background", error);
    return runAs({ extension, report }, () => code(context));
  }

  async attempt(extension: Extension, doing: string, code: (context: Context) => unknown): Promise<unknown> {
    try {
      return await this.run(extension, code);
    } catch (error) {
      this.report(extension, doing, error);
      return undefined;
    }
  }

  /** Gives an event to one extension's handlers in turn, each under the deadline. False if `take` stopped it. */
  async dispatch(extension: Extension, event: Fields, { take, context, signal }: Dispatch = {}): Promise<boolean> {
    const type = event.type as string;
    for (const handler of extension.handlers.get(type) ?? []) {
      if (this.ended.aborted) break;
      let work: unknown;
      const shell = this.#attached?.tools.get("bash");
      try {
        work = this.run(extension, (ctx) => handler(event, ctx), context);
        const answer = await this.patience.wait(work, signal);
        if (answer && take?.(answer as Fields) === false) return false;
      } catch (error) {
        // Nothing depends on the answer to a notification, so its handler may go on beside the loop.
        if (take || !(error instanceof Overdue)) this.report(extension, type, error);
        else this.#letStraggle(extension, type, work as Promise<unknown>);
      } finally {
        extension.hasSwappedShell ||= this.#attached?.tools.get("bash") !== shell;
      }
    }
    return true;
  }

  /** Gives them one more deadline before the session ends. */
  async awaitStragglers(): Promise<void> {
    if (this.#stragglers.size === 0) return;
    await Promise.resolve(this.patience.wait(Promise.all(this.#stragglers.keys()))).catch(() => {
      for (const handler of new Set(this.#stragglers.values()))
        this.session.notify("warning", `The session ends while ${handler} is still at work.`);
    });
  }

  #letStraggle(extension: Extension, type: string, work: Promise<unknown>): void {
    const done: Promise<unknown> = Promise.resolve(work)
      .catch((error) => this.ended.aborted || this.report(extension, type, error))
      .then(() => this.#stragglers.delete(done));
    this.#stragglers.set(done, `the ${type} handler of ${extension.path}`);
  }

  /** Gives every extension that listens an event of its own. */
  async emit(type: string, fields: () => Fields, dispatch?: Dispatch): Promise<boolean> {
    for (const extension of this.extensions)
      if (
        !this.ended.aborted &&
        extension.handles(type) &&
        !(await this.dispatch(extension, Object.assign(fields(), { type }), dispatch))
      )
        return false;
    return true;
  }

  hears(type: string): boolean {
    return this.extensions.some((extension) => extension.handles(type));
  }

  /** Notes a message that is on its way to the queue. */
  sending(acceptance: Promise<unknown>): void {
    this.#sends.add(acceptance);
    void acceptance.then(() => this.#sends.delete(acceptance));
  }

  /** Resolves when those messages have arrived, so that nobody takes the session for idle in between. */
  async sent(): Promise<void> {
    await Promise.all(this.#sends);
  }
}

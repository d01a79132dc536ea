import { UserError } from "../../../events/common/errors.ts";
import type { LogRecord } from "../../../events/records.ts";
import { FullFold } from "../../../projections/state.ts";
import { readLog } from "../../kernel/index.ts";
import { SHIPPED_GUARDS } from "../../workspace/index.ts";
import type { Agent } from "../agent/agent.ts";
import type { AgentOptions } from "../agent/options.ts";
import { planTool } from "../agent/planning.ts";
import { kernelOf } from "../session/kernel-of.ts";
import type { Session } from "../session/session.ts";
import { Relocation } from "./compare.ts";
import { Examiner, type RerunResult } from "./examiner.ts";
import { Milestones } from "./milestones.ts";
import { useRecordedModels } from "./recorded-models.ts";
import { type Action, Script } from "./script.ts";
import { StandIn } from "./stand-in.ts";

export interface RerunOptions
  extends Pick<AgentOptions, "agentDir" | "approve" | "resources" | "customTools" | "hooks"> {
  /** Where the tools run. */
  cwd: string;
  /** Ends the rerun, and whatever it has running. */
  signal?: AbortSignal;
  /** Hears of each result that agrees with the log. */
  onSame?(title: string): void;
  onWarning?(message: string): void;
}

/** Gives each of the user's actions its cue. */
class Rerun {
  readonly examiner: Examiner;
  readonly #script: Script;
  readonly #options: RerunOptions;
  readonly #session: Session;
  readonly #standIn: StandIn;
  readonly #fold: FullFold;
  readonly #milestones = new Milestones();
  readonly #pending = new Set<Promise<unknown>>();
  #next = 0;
  #abortTimer?: ReturnType<typeof setTimeout>;
  #end?: { resolve(): void; reject(error: unknown): void };

  constructor(agent: Agent, session: Session, script: Script, options: RerunOptions) {
    [this.#script, this.#options, this.#session] = [script, options, session];
    const relocation = new Relocation(script.folders, session.cwd);
    this.#standIn = new StandIn(agent, session, script, relocation);
    this.examiner = new Examiner(session, script, relocation, {
      isOver: (): boolean => !this.#end,
      isAbortNext: (): boolean => script.actions[this.#next]?.aborts === true,
      abortNow: (): void => this.#abortNow(),
      stop: (): void => this.#stop(),
      onSame: options.onSame,
    });
    this.#fold = new FullFold(session.header);
    useRecordedModels(agent, script.models, () => this.examiner.nextReply());
    session.addHooks({ name: "rerun", beforeToolCall: ({ toolCall }) => this.examiner.refusalOf(toolCall) });
    session.tools.add(
      planTool((_args, { toolCallId }) => this.examiner.answerOfUser(toolCallId)),
      "unlisted",
    );
    session.onRecord((record) => this.#guarded(() => this.#hear(record)));
    session.subscribe((event) => {
      if (event.type === "notice" && event.level !== "info") options.onWarning?.(event.message);
    });
  }

  run(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#end = { resolve, reject };
      this.#options.signal?.addEventListener("abort", () => this.#stop());
      if (this.#options.signal?.aborted) this.#stop();
      this.#proceed();
    });
  }

  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#end?.reject(error);
      this.#stop();
    }
  }

  #stop(): void {
    clearTimeout(this.#abortTimer);
    this.#end?.resolve();
    this.#end = undefined;
    // At once, so that a call which was just launched never starts.
    if (!this.#session.isIdle) kernelOf(this.#session).post({ type: "abort.requested" });
  }

  /** The loop waits for this, so an action comes before any effect of the record that is its cue. */
  #hear(record: LogRecord): void {
    for (const change of this.#fold.apply(record)) {
      this.#milestones.pass(change.happening);
      if (this.#end) this.examiner.check(change);
    }
    this.#proceed();
  }

  #proceed(): void {
    while (this.#end) {
      const action = this.#script.actions[this.#next];
      if (!this.#isDue(action)) return;
      if (action) this.#perform(action);
      else this.#stop();
    }
  }

  #isDue(action: Action | undefined): boolean {
    const session = this.#session;
    const milestones = this.#milestones;
    if (session.isIdle) return this.#pending.size === 0 && this.#fold.state.seq === session.state.seq;
    if (!action?.cue || !milestones.passed.has(action.cue.stage)) return false;
    const { stage, calls, delayMs } = action.cue;
    if (milestones.stage !== stage) return true;
    if (!calls.every((call) => milestones.passed.has(call))) return false;
    if (!delayMs) return true;
    this.#abortTimer ??= setTimeout(() => this.#guarded(() => this.#abortNow()), delayMs);
    return false;
  }

  /** Where the rerun is quicker than the log, it must still not get past the point of an abort. */
  #abortNow(): void {
    for (let action = this.#script.actions[this.#next]; action?.cue; action = this.#script.actions[this.#next]) {
      this.#perform(action);
      if (action.aborts) break;
    }
  }

  #perform(action: Action): void {
    clearTimeout(this.#abortTimer);
    this.#abortTimer = undefined;
    this.#next++;
    const { event, seq } = action;
    const work = event.type === "shell.started" ? this.examiner.runShell(seq) : this.#standIn.act(action);
    if (!work) return;
    this.#pending.add(work);
    work.then(() => {
      this.#pending.delete(work);
      this.#guarded(() => this.#proceed());
    }, this.#end?.reject);
  }
}

/**
 * Runs a session again in a folder. The model's replies and the user's actions come from the log; tools, hooks and
 * extensions are real. It stops at the first result that differs, and writes no log.
 */
export async function rerun(
  logPath: string,
  options: RerunOptions,
  createAgent: (options: AgentOptions) => Promise<Agent>,
): Promise<RerunResult> {
  const script = readLog(logPath, (log) => {
    const read = new Script(log.header, log.records());
    if (log.damage[0]) throw new UserError(`${logPath}: ${log.damage[0]}. A damaged log cannot be rerun.`);
    return read;
  });
  const { cwd, agentDir, approve, customTools, hooks } = options;
  // What ran in the sandbox runs there again.
  const shipped = SHIPPED_GUARDS.filter((name) =>
    script.actions.some(({ state }) => state.activity.guards.extensions.includes(name)),
  );
  const resources = { ...options.resources, extensions: [...shipped, ...(options.resources?.extensions ?? [])] };
  let run: Rerun | undefined;
  const agent = await createAgent({
    ...{ cwd, agentDir, approve, resources, customTools, hooks },
    ...{ model: script.models[0], noSession: true, canAsk: true, mode: "print" },
    // The log says which calls its mode held back.
    ...{ permissions: "open" },
    onSession(session: Session, agent: Agent): void {
      run ??= new Rerun(agent, session, script, options);
    },
  });
  await run?.run().finally(() => agent.close());
  return run?.examiner.result ?? { same: 0 };
}

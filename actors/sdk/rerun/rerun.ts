import { chartOf } from "../../../events/actor-names.ts";
import { UserError } from "../../../events/common/errors.ts";
import { oneLine } from "../../../events/common/wording.ts";
import { textOf } from "../../../events/content.ts";
import type { ToolCall, ToolResult } from "../../../events/messages.ts";
import type { LogRecord } from "../../../events/records.ts";
import type { Happening } from "../../../projections/activity.ts";
import { callSubject, plural } from "../../../projections/inspect/words.ts";
import { allCalls, callAt } from "../../../projections/open-calls.ts";
import { type Change, FullFold } from "../../../projections/state.ts";
import { readLog } from "../../kernel/index.ts";
import { SHIPPED_GUARDS } from "../../workspace/index.ts";
import type { Agent } from "../agent/agent.ts";
import type { AgentOptions } from "../agent/options.ts";
import { planTool } from "../agent/planning.ts";
import { kernelOf } from "../session/kernel-of.ts";
import type { Session } from "../session/session.ts";
import { type Difference, Relocation } from "./compare.ts";
import { Milestones } from "./milestones.ts";
import { useRecordedModels } from "./recorded-models.ts";
import { type Action, type Reply, Script, type ScriptedCall } from "./script.ts";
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

export interface RerunResult {
  /** How many results agreed. */
  same: number;
  difference?: Difference;
}

function titleOf(call: ToolCall): string {
  return `${call.name} ${callSubject(call)}`.trim();
}

/** Gives each of the user's actions its cue, and holds what the session does against the script. */
class Rerun {
  readonly result: RerunResult = { same: 0 };
  readonly #script: Script;
  readonly #options: RerunOptions;
  readonly #relocation: Relocation;
  readonly #session: Session;
  readonly #standIn: StandIn;
  readonly #fold: FullFold;
  readonly #milestones = new Milestones();
  readonly #pending = new Set<Promise<unknown>>();
  #next = 0;
  #traces = 0;
  #asker = "";
  #abortTimer?: ReturnType<typeof setTimeout>;
  #end?: { resolve(): void; reject(error: unknown): void };

  constructor(agent: Agent, session: Session, script: Script, options: RerunOptions) {
    [this.#script, this.#options, this.#session] = [script, options, session];
    this.#relocation = new Relocation(script.folders, session.cwd);
    this.#standIn = new StandIn(agent, session, script, this.#relocation);
    this.#fold = new FullFold(session.header);
    useRecordedModels(agent, script.models, () => this.#nextReply());
    session.addHooks({ name: "rerun", beforeToolCall: ({ toolCall }) => this.#refusalOf(toolCall) });
    session.tools.add(
      planTool((_args, { toolCallId }) => this.#answerOfUser(toolCallId)),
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

  #compare(difference: Difference): boolean {
    if (!this.#end) return false;
    if (difference.inLog === difference.inRerun) return true;
    this.result.difference = difference;
    this.#stop();
    return false;
  }

  #agree(title: string): void {
    this.result.same++;
    this.#options.onSame?.(title);
  }

  /** The loop waits for this, so an action comes before any effect of the record that is its cue. */
  #hear(record: LogRecord): void {
    for (const change of this.#fold.apply(record)) {
      this.#milestones.pass(change.happening);
      if (this.#end) this.#check(change);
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
      if (action.event.type === "abort.requested") break;
    }
  }

  #perform(action: Action): void {
    clearTimeout(this.#abortTimer);
    this.#abortTimer = undefined;
    this.#next++;
    const { event, seq } = action;
    const work = event.type === "shell.started" ? this.#runShell(seq) : this.#standIn.act(action);
    if (!work) return;
    this.#pending.add(work);
    work.then(() => {
      this.#pending.delete(work);
      this.#guarded(() => this.#proceed());
    }, this.#end?.reject);
  }

  /** A command that was cancelled has no result to hold another against, and might never end. */
  async #runShell(seq: number): Promise<void> {
    const logged = this.#script.shells.get(seq);
    if (!logged) return;
    const found = await this.#session.bash(this.#relocation.move(logged.command), logged);
    const [inLog = "", inRerun = ""] = [logged, found].map((result) => this.#relocation.shellText(result));
    const title = `! ${oneLine(logged.command)}`;
    if (this.#compare({ seq, what: `the output of ${title}`, inLog, inRerun })) this.#agree(title);
  }

  #nextReply(): Reply | undefined {
    const replies = this.#script.replies.get(this.#asker) ?? [];
    // A transcript of another length may need more pieces than the log has summaries for.
    const reply = chartOf(this.#asker) === "summary" && replies.length === 1 ? replies[0] : replies.shift();
    if (reply) return this.#relocation.move(reply);
    if (this.#script.actions[this.#next]?.event.type === "abort.requested") this.#abortNow();
    else
      this.#compare({
        seq: this.#nearestSeq,
        what: "the course of the run",
        inLog: "No model call.",
        inRerun: `A model call, by ${this.#asker}.`,
      });
    return undefined;
  }

  get #nearestSeq(): number {
    return this.#script.endings[this.#traces]?.seq ?? this.#script.actions.at(-1)?.seq ?? 0;
  }

  #loggedCall(id: string): ScriptedCall | undefined {
    return this.#script.calls.get(
      allCalls(this.#session.state.activity.calls).find(({ call }) => call.id === id)?.actor ?? "",
    );
  }

  /** What the user said to a plan comes from the log, like all that they did. */
  async #answerOfUser(id: string): Promise<ToolResult> {
    return this.#loggedCall(id)?.result ?? { content: [] };
  }

  /** A call that nobody approved is refused again, in the same words, whatever the rules are now. */
  #refusalOf(toolCall: ToolCall): { block: true; reason: string } | undefined {
    const logged = this.#loggedCall(toolCall.id);
    return logged?.approval === "withheld" ? { block: true, reason: textOf(logged.result?.content ?? "") } : undefined;
  }

  #check({ happening, before, after }: Change): void {
    if (happening.type === "request.built") this.#asker = happening.actor;
    if (happening.type === "trace.settled") this.#checkEnding(happening, after.activity.counts.turn ?? 0);
    if (happening.type !== "tool.asked" && happening.type !== "tool.launched" && happening.type !== "tool.answered")
      return;

    const { actor, type } = happening;
    const open = callAt(before.activity.calls, actor);
    if (!open) return;
    const logged = this.#script.calls.get(actor);
    const title = titleOf(open.call);
    const differ = (inRerun: string): boolean => {
      const inLog = logged?.result
        ? this.#relocation.resultText(logged.result, logged.isTimed ?? false)
        : "No such call.";
      return this.#compare({
        seq: logged?.seq ?? this.#nearestSeq,
        what: `the result of ${title} (${actor})`,
        inLog,
        inRerun,
      });
    };
    if (type === "tool.asked" && logged?.approval === "given")
      void this.#session.decide(actor, { allow: true }).catch(() => {});
    else if (logged?.wasCut || (!logged && this.#script.calls.get(open.parent ?? "")?.wasCut)) {
      if (type === "tool.asked" || (type === "tool.launched" && !logged?.wasLaunched)) this.#abortNow();
    } else if (type === "tool.asked") differ(`It was not run: ${open.judgement?.reason} The log has no approval.`);
    else if (type === "tool.launched") {
      if (!logged?.wasLaunched) differ("Nothing refuses the call now. The rerun stopped before it ran.");
    } else if (differ(this.#relocation.resultText(open.result ?? { content: [] }, logged?.isTimed ?? false)))
      this.#agree(title);
  }

  #checkEnding({ outcome }: Happening & { type: "trace.settled" }, turns: number): void {
    const logged = this.#script.endings[this.#traces];
    const words = (ending: string | undefined, count: number): string =>
      `${logged?.outcome ? ending : "ended"} after the session's ${plural(count, "turn")}`;
    if (logged) {
      const [inLog, inRerun] = [words(logged.outcome, logged.turns), words(outcome, turns)];
      this.#compare({ seq: logged.seq, what: "how the run ends", inLog, inRerun });
    }
    this.#traces++;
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
  return run?.result ?? { same: 0 };
}

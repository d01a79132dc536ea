import { createAgent } from "../../actors/create-agent.ts";
import type { Agent, AgentOptions, RunResult, Session } from "../../actors/sdk/index.ts";
import { UsageError, UserError } from "../../events/common/errors.ts";
import { plainText } from "../../events/common/plain-text.ts";
import { textOf } from "../../events/content.ts";
import { NOTHING_TO_COMPACT } from "../../machines/summary.ts";
import { toPiHeader } from "../../projections/pi/entries.ts";
import type { PublicEvent } from "../../projections/pi/events.ts";
import { CREDENTIALS_HELP } from "../../providers/registry.ts";
import type { Arguments } from "../arguments.ts";
import { Output, warn } from "../output.ts";
import { joinFolder, SHARED_FOLDER } from "../presence.ts";
import { attachments, messagesIn, type Prompt, pipedText, promptsOf } from "../prompts.ts";
import { RunReport } from "../run-report.ts";
import { onStopSignal } from "../signals.ts";

const NO_MODEL = `${CREDENTIALS_HELP}\n\nTo watch it work without a key, run: reprise demo (in a clone: npm start -- demo)`;

/** What a person at a shell should hear of while the run goes on. */
function remarkOn(event: PublicEvent, isJson: boolean): string | undefined {
  if (event.type === "notice") return event.message;
  if (event.type === "extension_error") return `${event.extensionPath} failed in ${event.event}: ${event.error}`;
  if (event.type === "compaction_end" && event.errorMessage && event.errorMessage !== NOTHING_TO_COMPACT)
    return `The conversation was not compacted. ${event.errorMessage}`;
  if (event.type !== "auto_retry_start" || isJson) return undefined;
  return `${event.errorMessage} Retry ${event.attempt} of ${event.maxAttempts} in ${(event.delayMs / 1000).toFixed(1)} s.`;
}

/** Runs the prompts of the command line and exits: with the last reply on standard output, or with every event. */
class PrintMode {
  readonly #output = new Output(() => this.#stop(1));
  readonly #isJson: boolean;
  readonly #args: Arguments;
  readonly #report: RunReport;
  #agent?: Agent;
  /** The last run that settled, whoever started it. */
  #last: RunResult = { outcome: "completed", text: "" };
  #stoppedWith?: number;

  constructor(args: Arguments) {
    this.#args = args;
    this.#isJson = args.get("mode") === "json";
    const progress = (line: string): void => void process.stderr.write(`${plainText(line)}\n`);
    this.#report = new RunReport(warn, args.has("verbose") ? progress : undefined);
  }

  async run(options: AgentOptions): Promise<number> {
    const args = this.#args;
    const schemaFile = args.get("schema");
    const answerSchema =
      schemaFile === undefined ? undefined : (await import("../answer-schema.ts")).readAnswerSchema(schemaFile);
    const attached = await attachments(args, await pipedText());
    const goesOn = Boolean(options.continue || options.session || options.fork || options.sessionId);
    const agent = await createAgent({
      ...options,
      mode: this.#isJson ? "json" : "print",
      onSession: (session) => this.#follow(session),
      onShutdown: () => this.#stop(0),
    });
    this.#agent = agent;
    onStopSignal((exitCode) => this.#stop(exitCode));
    if (joinFolder(agent)) warn(`${SHARED_FOLDER} --worktree <name> keeps them apart.`);
    try {
      await this.#converse(agent, promptsOf(messagesIn(args, agent), attached), goesOn, answerSchema);
      const exitCode = this.#conclude(agent.session);
      await this.#output.flush();
      return exitCode || Number(this.#output.hasFailed);
    } finally {
      await agent.close();
      await this.#output.flush();
    }
  }

  async #converse(
    agent: Agent,
    prompts: Prompt[],
    goesOn: boolean,
    answerSchema?: Record<string, unknown>,
  ): Promise<void> {
    if (!agent.session.model) throw new UserError(NO_MODEL);
    if (!prompts.length) {
      await agent.session.idle();
      if (!goesOn || !agent.session.state.totals.messages)
        throw new UsageError('There is no prompt. Give one, as in: reprise -p "Fix the tests"');
      if (!agent.session.canResume) warn("This session has nothing unfinished.");
      this.#last = await agent.session.resume({ answerSchema });
    }
    for (const prompt of prompts) {
      await agent.session.idle();
      if (this.#stoppedWith !== undefined || this.#last.outcome !== "completed") break;
      await agent.session.prompt(prompt.text, {
        images: prompt.images,
        answerSchema: prompt === prompts.at(-1) ? answerSchema : undefined,
      });
    }
    await agent.session.idle();
  }

  #conclude(session: Session): number {
    const { answer } = this.#report;
    const wantsValue = this.#args.has("schema");
    if (wantsValue && !answer && this.#last.outcome === "completed")
      this.#last = { ...this.#last, outcome: "failed", reason: "No run gave an answer for the schema." };
    const { outcome, reason, text } = this.#last;
    if (this.#args.has("json")) {
      const value = outcome === "completed" ? answer : undefined;
      void this.#output.json({
        outcome,
        reason: reason ?? null,
        text,
        ...value,
        ...this.#report.tally,
        session: session.path ? session.id : null,
      });
    } else if (wantsValue) {
      if (outcome === "completed") void this.#output.json(answer?.value);
    } else if (text && !this.#isJson && (outcome === "completed" || outcome === "stopped")) {
      void this.#output.write(`${process.stdout.isTTY ? plainText(text) : text}\n`);
    }
    const changed = process.stderr.isTTY && this.#report.closingLine;
    if (changed) void this.#output.flush().then(() => warn(changed));
    if (this.#stoppedWith !== undefined) return this.#stoppedWith;
    if (outcome !== "completed") warn(reason ?? "The run was aborted.");
    return outcome === "completed" ? 0 : 1;
  }

  #follow(session: Session): void {
    if (this.#isJson) void this.#output.json(toPiHeader(session.header));
    session.follow((news) => {
      if (news.record) for (const change of news.changes) this.#report.take(change);
    });
    let text = "";
    session.subscribe((event) => {
      if (event.type === "turn_end") text = textOf(event.message.content);
      if (event.type === "agent_settled") this.#last = { outcome: event.outcome, reason: event.reason, text };
      const remark = remarkOn(event, this.#isJson);
      if (remark) warn(remark);
      return this.#isJson && event.type !== "notice" ? this.#output.json(event) : undefined;
    });
  }

  #stop(exitCode: number): void {
    this.#stoppedWith ??= exitCode;
    this.#agent?.session.abort().catch(() => {});
  }
}

export function run(options: AgentOptions, args: Arguments): Promise<number> {
  return new PrintMode(args).run(options);
}

import { createAgent } from "../../actors/create-agent.ts";
import type { Agent, AgentOptions, Session } from "../../actors/sdk/index.ts";
import { UsageError, UserError } from "../../events/common/errors.ts";
import { plainText } from "../../events/common/plain-text.ts";
import { toPiHeader } from "../../projections/pi/entries.ts";
import { CREDENTIALS_HELP } from "../../providers/registry.ts";
import type { Arguments } from "../arguments.ts";
import { Output, warn } from "../output.ts";
import { joinFolder, SHARED_FOLDER } from "../presence.ts";
import { attachments, messagesIn, type Prompt, pipedText, promptsOf } from "../prompts.ts";
import { RunReport } from "../run-report.ts";
import { onStopSignal } from "../signals.ts";

const NO_MODEL = `${CREDENTIALS_HELP}\n\nTo watch it work without a key, run: reprise demo (in a clone: npm start -- demo)`;

/** Runs the prompts of the command line and exits: with the last reply on standard output, or with every event. */
class PrintMode {
  readonly #output = new Output(() => this.#stop(1));
  readonly #isJson: boolean;
  readonly #args: Arguments;
  readonly #report: RunReport;
  #agent?: Agent;
  #stoppedWith?: number;

  constructor(args: Arguments) {
    this.#args = args;
    this.#isJson = args.get("mode") === "json";
    const progress = (line: string): void => void process.stderr.write(`${plainText(line)}\n`);
    this.#report = new RunReport({
      warn,
      progress: args.has("verbose") ? progress : undefined,
      tellsRetries: !this.#isJson,
    });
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
      this.#report.last = await agent.session.resume({ answerSchema });
    }
    for (const prompt of prompts) {
      await agent.session.idle();
      if (this.#stoppedWith !== undefined || this.#report.last.outcome !== "completed") break;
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
    if (wantsValue && !answer && this.#report.last.outcome === "completed")
      this.#report.last = { ...this.#report.last, outcome: "failed", reason: "No run gave an answer for the schema." };
    const { outcome, reason, text } = this.#report.last;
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
    session.follow((news) => this.#report.hear(news));
    if (!this.#isJson) return;
    void this.#output.json(toPiHeader(session.header));
    session.subscribe((event) => event.type !== "notice" && this.#output.json(event));
  }

  #stop(exitCode: number): void {
    this.#stoppedWith ??= exitCode;
    this.#agent?.session.abort().catch(() => {});
  }
}

export function run(options: AgentOptions, args: Arguments): Promise<number> {
  return new PrintMode(args).run(options);
}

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
import { attachments, messagesIn, type Prompt, pipedText, promptsOf } from "../prompts.ts";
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
class PrintRun {
  readonly #output = new Output(() => this.#stop(1));
  readonly #isJson: boolean;
  #agent?: Agent;
  /** The last run that settled, whoever started it. */
  #last: RunResult = { outcome: "completed", text: "" };
  #stoppedWith?: number;

  constructor(isJson: boolean) {
    this.#isJson = isJson;
  }

  async run(options: AgentOptions, args: Arguments): Promise<number> {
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
    try {
      await this.#converse(agent, promptsOf(messagesIn(args, agent), attached), goesOn);
      const exitCode = this.#conclude();
      await this.#output.flush();
      return exitCode || Number(this.#output.hasFailed);
    } finally {
      await agent.close();
      await this.#output.flush();
    }
  }

  async #converse(agent: Agent, prompts: Prompt[], goesOn: boolean): Promise<void> {
    if (!agent.session.model) throw new UserError(NO_MODEL);
    if (!prompts.length) {
      await agent.session.idle();
      if (!goesOn || !agent.session.state.totals.messages)
        throw new UsageError('There is no prompt. Give one, as in: reprise -p "Fix the tests"');
      if (!agent.session.canResume) warn("This session has nothing unfinished.");
      this.#last = await agent.session.resume();
    }
    for (const { text, images } of prompts) {
      await agent.session.idle();
      if (this.#stoppedWith !== undefined || this.#last.outcome !== "completed") break;
      await agent.session.prompt(text, { images });
    }
    await agent.session.idle();
  }

  #conclude(): number {
    const { outcome, reason, text } = this.#last;
    if (text && !this.#isJson && (outcome === "completed" || outcome === "stopped")) {
      void this.#output.write(`${process.stdout.isTTY ? plainText(text) : text}\n`);
    }
    if (this.#stoppedWith !== undefined) return this.#stoppedWith;
    if (outcome !== "completed") warn(reason ?? "The run was aborted.");
    return outcome === "completed" ? 0 : 1;
  }

  #follow(session: Session): void {
    if (this.#isJson) void this.#output.json(toPiHeader(session.header));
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
  return new PrintRun(args.get("mode") === "json").run(options, args);
}

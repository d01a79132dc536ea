import { setTimeout as sleep } from "node:timers/promises";
import { createAgent } from "../../actors/create-agent.ts";
import type { Agent, AgentOptions, Decision, Session } from "../../actors/sdk/index.ts";
import { messageOf } from "../../events/common/errors.ts";
import { parseJson } from "../../events/common/json-limits.ts";
import type { ApprovalRequest } from "../../projections/pi/events.ts";
import { Output, warn } from "../output.ts";
import { askForApprovals } from "../rpc/approvals.ts";
import { Dialogs } from "../rpc/dialogs.ts";
import { MAX_LINE_BYTES, readLines } from "../rpc/lines.ts";
import { CommandServer, LONGEST_HOLD_MS, type Received } from "../rpc/server.ts";
import { onStopSignal } from "../signals.ts";

const [ONCE, ALWAYS, DENY] = ["Allow once", "Always allow", "Deny"];
/** To show a diff, clients such as pi-acp read a file when they hear that it is about to change. They send no receipt. */
const HEAD_START_MS = 5;

/** Commands from standard input, and responses and events to standard output, one JSON object a line. */
class RpcMode {
  readonly #output = new Output(() => this.#stop(1));
  readonly #dialogs = new Dialogs(
    (record) => void this.#output.json(record),
    () => this.#server.letPass(),
  );
  readonly #agent: Promise<Agent>;
  readonly #server: CommandServer;
  readonly #stopped: Promise<number>;
  #settle!: (exitCode: number) => void;
  #isStopping = false;

  constructor(options: AgentOptions) {
    this.#stopped = new Promise((resolve) => {
      this.#settle = resolve;
    });
    this.#agent = createAgent({
      ...options,
      mode: "rpc",
      ui: this.#dialogs,
      onSession: (session) => this.#follow(session),
      onShutdown: () => void this.#stopWhenIdle(),
    });
    this.#server = new CommandServer(this.#agent, (line) => this.#output.write(line));
  }

  async run(): Promise<number> {
    onStopSignal((exitCode) => this.#stop(exitCode));
    // An extension may ask a question while the agent starts, so input is read from the first moment.
    readLines(process.stdin, {
      onLine: (line) => this.#receive(line),
      onTooLong: () => this.#server.refuse(`the line is longer than ${MAX_LINE_BYTES / 2 ** 20} MB.`),
      onEnd: () => this.#stop(0),
    });
    try {
      const agent = await this.#agent;
      const exitCode = await this.#stopped;
      await this.#server.started();
      await agent.close();
      const answered = this.#server.finished().then(() => agent.session.drained());
      await Promise.race([answered, sleep(LONGEST_HOLD_MS)]);
      return exitCode;
    } finally {
      await this.#output.flush();
    }
  }

  #receive(line: string): void {
    if (this.#isStopping) return;
    let received: Received | null;
    try {
      received = parseJson(line);
    } catch (error) {
      this.#server.refuse(messageOf(error));
      return;
    }
    if (typeof received?.type !== "string") this.#server.refuse('expected an object with a string in "type".');
    else if (received.type === "extension_ui_response") this.#dialogs.answer(received);
    else this.#server.submit(received);
  }

  #follow(session: Session): void {
    session.subscribe((event) => {
      if (event.type === "notice") return warn(event.message);
      const written = this.#output.json(event);
      const isAboutToWrite = event.type === "tool_execution_start" && /^(edit|write)$/.test(event.toolName);
      return isAboutToWrite ? this.#output.flush().then(() => sleep(HEAD_START_MS)) : written;
    });
    askForApprovals(session, (request, signal) => this.#askToAllow(request, signal));
  }

  /** A client that knows only Pi's protocol can answer a dialog, though not an `approval_request`. */
  async #askToAllow(request: ApprovalRequest, signal: AbortSignal): Promise<Decision> {
    const { toolName, preview = JSON.stringify(request.args), rules } = request;
    const options = rules.length ? [ONCE, ALWAYS, DENY] : [ONCE, DENY];
    const choice = await this.#dialogs.select(`Allow ${toolName}?\n\n${preview}`, options, { signal });
    return { allow: choice === ONCE || choice === ALWAYS, always: choice === ALWAYS };
  }

  async #stopWhenIdle(): Promise<void> {
    const agent = await this.#agent.catch(() => undefined);
    await this.#server.finished();
    await agent?.session.idle();
    this.#stop(0);
  }

  #stop(exitCode: number): void {
    this.#isStopping = true;
    this.#dialogs.close();
    this.#settle(exitCode);
  }
}

export function run(options: AgentOptions): Promise<number> {
  return new RpcMode(options).run();
}

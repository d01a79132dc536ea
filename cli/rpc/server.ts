import type { Agent } from "../../actors/sdk/index.ts";
import { schemaFault } from "../../events/common/config-text.ts";
import { messageOf, UserError } from "../../events/common/errors.ts";
import { RawJson, type RpcCommand } from "./command.ts";
import { CHOICES } from "./commands/choices.ts";
import { PROMPTING } from "./commands/prompting.ts";
import { SESSIONS } from "./commands/sessions.ts";
import { STATE } from "./commands/state.ts";

export const COMMANDS: ReadonlyMap<unknown, RpcCommand> = new Map(
  Object.entries({ ...PROMPTING, ...STATE, ...CHOICES, ...SESSIONS }),
);

/** An extension's handler that never returns must not keep an `abort` or a shutdown waiting for ever. */
export const LONGEST_HOLD_MS = 5000;

export type Received = Record<string, unknown>;

/** Many languages write null for a field that they mean to leave out. */
function fieldsOf(received: Received, { schema }: RpcCommand): never {
  const given = Object.entries(received).filter(([name, value]) => value !== null || schema.required?.includes(name));
  const fields = Object.fromEntries(given);
  const fault = schemaFault(schema, fields);
  if (fault) throw new UserError(fault.message);
  return fields as never;
}

/** Starts commands in the order of their lines, each once the one before has its answer or lets it pass. */
export class CommandServer {
  readonly #agent: Promise<Agent>;
  readonly #write: (line: string) => Promise<void> | undefined;
  readonly #running = new Set<Promise<void>>();
  #line: Promise<unknown> = Promise.resolve();
  #release?: () => void;
  /** One timer serves all commands, since making one costs more than most of them do. */
  readonly #hold = setTimeout(() => this.letPass(), LONGEST_HOLD_MS).unref();

  constructor(agent: Promise<Agent>, write: (line: string) => Promise<void> | undefined) {
    this.#agent = agent;
    this.#write = write;
  }

  submit(received: Received): void {
    this.#inOrder(async () => {
      const agent = await this.#agent;
      await new Promise<void>((letPass) => {
        this.#release = letPass;
        this.#hold.refresh().ref();
        const done = this.#serve(received, agent, letPass).finally(() => this.#running.delete(done));
        this.#running.add(done);
      });
      this.#hold.unref();
    });
  }

  /** Answers a line that holds no command. */
  refuse(problem: string): void {
    const response = { type: "response", command: "parse", success: false };
    this.#inOrder(() =>
      this.#write(`${JSON.stringify({ ...response, error: `Failed to parse command: ${problem}` })}\n`),
    );
  }

  /** The command that holds the line waits for a person, so the others go ahead. */
  letPass(): void {
    this.#release?.();
  }

  /** Resolves when every command so far has started. */
  async started(): Promise<void> {
    await this.#line;
  }

  /** Resolves when every command that has started is over, with the run that it began. */
  async finished(): Promise<void> {
    while (this.#running.size) await Promise.all(this.#running);
  }

  #inOrder(work: () => unknown): void {
    // An agent that fails to start is reported by the mode.
    this.#line = this.#line.then(work).catch(() => {});
  }

  async #serve(received: Received, agent: Agent, letPass: () => void): Promise<void> {
    const { id, type } = received;
    const head = { id: typeof id === "object" ? undefined : id, type: "response", command: String(type) };
    let isAnswered = false;
    const respond = (line: string): void => {
      isAnswered = true;
      const slowReader = this.#write(`${line}\n`);
      if (slowReader) void slowReader.then(letPass);
      else letPass();
    };
    const answer = (data: unknown): void => {
      if (isAnswered) return;
      if (!(data instanceof RawJson)) respond(JSON.stringify({ ...head, success: true, data }));
      else respond(`${JSON.stringify({ ...head, success: true }).slice(0, -1)},"data":${data.text}}`);
    };
    try {
      const command = COMMANDS.get(type);
      if (!command) throw new UserError(`Unknown command: ${type}`);
      answer(await command.run(fieldsOf(received, command), { agent, session: agent.session, id, answer, letPass }));
    } catch (error) {
      // What goes wrong after a prompt was accepted is told by its events.
      if (!isAnswered) respond(JSON.stringify({ ...head, success: false, error: messageOf(error) }));
    }
  }
}

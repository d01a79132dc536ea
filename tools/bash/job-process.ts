import type { Writable } from "node:stream";
import { messageOf } from "../../events/common/errors.ts";
import { Capture, type Captured } from "./capture.ts";
import { JobLog } from "./job-log.ts";
import type { Job, JobListeners, Jobs } from "./jobs.ts";
import type { Ending } from "./run.ts";
import type { ExecOptions } from "./tool.ts";

const REPORT_LINES = 20;
const REPORT_CHARS = 2000;
const COMMAND_CHARS = 200;
const END_OF_INPUT = "\x04";

export interface JobStart {
  command: string;
  hasTerminal?: boolean;
  /** What it printed before it became a job. */
  earlier?: Buffer;
  run(wiring: Pick<ExecOptions, "onData" | "onInput"> & { signal: AbortSignal }): Promise<Ending>;
}

/** One background job: its process, its input, and its output, of which the model gets each piece once. */
export class JobProcess {
  job: Job;
  readonly log: JobLog = new JobLog();
  readonly ended: Promise<void>;
  readonly #stop = new AbortController();
  readonly #hasTerminal: boolean;
  #unread = new Capture();
  #input?: Writable;
  #hasTimedOut = false;
  /** The calls under way whose results will say how the job stands. */
  #attending = 0;

  constructor(id: string, { command, hasTerminal = false, earlier, run }: JobStart, onEnd: JobListeners["onEnd"]) {
    this.job = { id, command, startedAt: Date.now(), status: "running" };
    this.#hasTerminal = hasTerminal;
    if (earlier) this.log.push(earlier);
    const onData = (data: Buffer): void => {
      this.#unread.push(data);
      this.log.push(data);
    };
    const onInput = (input: Writable): void => {
      this.#input = input;
    };
    this.ended = run({ onData, onInput, signal: this.#stop.signal })
      .catch((error): Ending => {
        onData(Buffer.from(messageOf(error)));
        return { exitCode: 127 };
      })
      .then(({ exitCode, stoppedBy }) => {
        this.#hasTimedOut = stoppedBy === "timeout";
        this.job = { ...this.job, ...(stoppedBy ? { status: "stopped" } : { status: "exited", exitCode }) };
        onEnd?.(this.job, this.#attending || stoppedBy === "abort" ? undefined : this.#report());
      });
  }

  get isRunning(): boolean {
    return this.job.status === "running";
  }

  /** How it stands, as the end of a sentence. */
  get state(): string {
    if (this.isRunning) return "is still running";
    if (this.#hasTimedOut) return "reached its timeout and was killed";
    return this.job.status === "stopped" ? "was stopped" : `exited with code ${this.job.exitCode}`;
  }

  peek(): string {
    return this.#unread.peek();
  }

  /** Takes what is unread once a wait is over. An end that comes meanwhile is the caller's to tell. */
  async readAfter(wait: Promise<unknown>): Promise<Captured> {
    this.#attending++;
    try {
      await wait;
    } finally {
      this.#attending--;
    }
    const output = this.#unread.finish();
    this.#unread = new Capture();
    return output;
  }

  /** Types a line and Enter. Text that ends in a control character, such as Ctrl+C, goes as it is. */
  type(text: string): void {
    const input = this.#input;
    if (!this.isRunning) throw new Error(`${this.job.id} ${this.state}, so it takes no input.`);
    if (!input?.writable) throw new Error(`The input of ${this.job.id} is closed. Start the command anew as a job.`);
    const line = /[\0-\x1f]$/.test(text) ? text : `${text}\n`;
    // Enter sends a carriage return, and programs that read single keys know no other.
    if (this.#hasTerminal) input.write(line.replace(/\r?\n/g, "\r"));
    else if (line.endsWith(END_OF_INPUT)) input.end(line.slice(0, -1));
    else input.write(line);
  }

  async stop(): Promise<Job> {
    this.#stop.abort();
    await this.ended;
    return this.job;
  }

  #report(): string {
    const { id, command } = this.job;
    const shortCommand = command.length > COMMAND_CHARS ? `${command.slice(0, COMMAND_CHARS)}…` : command;
    const unread = this.peek().trimEnd();
    const last = unread.split("\n").slice(-REPORT_LINES).join("\n").slice(-REPORT_CHARS);
    const lead = last === unread ? "It printed:" : 'The command "output" gives more than these last lines:';
    const printed = unread ? `${lead}\n${last}` : "It printed nothing more.";
    return `Background job ${id} (${shortCommand}) ${this.state}. ${printed}`.toWellFormed();
  }
}

export function addJob(jobs: Jobs, start: JobStart): JobProcess {
  return jobs.add((id, onEnd) => new JobProcess(id, start, onEnd));
}

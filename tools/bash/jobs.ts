import { messageOf } from "../../events/common/errors.ts";
import type { Capture, Captured } from "./capture.ts";
import type { ShellCommand } from "./run.ts";

export interface Job {
  id: string;
  command: string;
  startedAt: number;
  /** `stopped` is by request, or because its timeout passed. */
  status: "running" | "exited" | "stopped";
  exitCode?: number;
}

export interface JobListeners {
  onStart?(job: Job): void;
  onEnd?(job: Job): void;
}

interface Running {
  job: Job;
  stop: AbortController;
  ended: Promise<void>;
  /** What has been printed since the last read. */
  unread: Capture;
  newCapture(): Capture;
  waiters: Set<() => void>;
}

/** The commands that run in the background of one agent. None outlives the process. */
export class Jobs {
  readonly #listeners: JobListeners;
  readonly #all = new Map<string, Running>();

  constructor(listeners: JobListeners = {}) {
    this.#listeners = listeners;
  }

  /** Every job so far, oldest first. */
  list(): Job[] {
    return [...this.#all.values()].map(({ job }) => job);
  }

  async start(command: Omit<ShellCommand, "signal">): Promise<Job> {
    const [{ execute }, { Capture }] = await Promise.all([import("./run.ts"), import("./capture.ts")]);
    const job: Job = {
      id: `job-${this.#all.size + 1}`,
      command: command.command,
      startedAt: Date.now(),
      status: "running",
    };
    const stop = new AbortController();
    const wake = (): void => {
      for (const waiter of running.waiters) waiter();
    };
    const onData = (data: Buffer): void => {
      running.unread.push(data);
      wake();
    };
    const run = async (): Promise<void> => {
      const { exitCode } = await execute({ ...command, signal: stop.signal }, { onData, waitForChildren: true }).catch(
        (error) => {
          onData(Buffer.from(messageOf(error)));
          return { exitCode: 127 };
        },
      );
      running.job = exitCode === undefined ? { ...job, status: "stopped" } : { ...job, status: "exited", exitCode };
      wake();
      this.#listeners.onEnd?.(running.job);
    };
    const newCapture = (): Capture => new Capture();
    const ended = Promise.resolve().then(run);
    const running: Running = { job, stop, ended, unread: newCapture(), newCapture, waiters: new Set() };
    this.#all.set(job.id, running);
    this.#listeners.onStart?.(job);
    return job;
  }

  /** Takes what a job has printed since the last read. If there is nothing yet, it waits for up to `waitMs`. */
  async read(id: string, waitMs: number = 0, signal?: AbortSignal): Promise<{ job: Job; output: Captured }> {
    const running = this.#get(id);
    if (waitMs > 0 && running.unread.isEmpty && running.job.status === "running" && !signal?.aborted)
      await new Promise<void>((resolve) => {
        const done = (): void => {
          clearTimeout(timer);
          running.waiters.delete(done);
          signal?.removeEventListener("abort", done);
          resolve();
        };
        const timer = setTimeout(done, waitMs);
        running.waiters.add(done);
        signal?.addEventListener("abort", done);
      });
    const output = running.unread.finish();
    running.unread = running.newCapture();
    return { job: running.job, output };
  }

  /** The end of what a job has printed since the last read, for a person to look at. It takes nothing. */
  peek(id: string): string {
    return this.#get(id).unread.peek();
  }

  /** Ends a job and all that it started. */
  async stop(id: string): Promise<Job> {
    const running = this.#get(id);
    running.stop.abort();
    await running.ended;
    return running.job;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#all.keys()].map((id) => this.stop(id)));
  }

  #get(id: string): Running {
    const running = this.#all.get(id);
    if (running) return running;
    const known = [...this.#all.keys()].join(", ") || "none";
    throw new Error(`There is no job ${id} (known: ${known}). Jobs do not outlive the reprise that started them.`);
  }
}

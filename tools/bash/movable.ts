import { addJob, type JobStart } from "./job-process.ts";
import type { Job, Jobs } from "./jobs.ts";
import { type Ending, execute, type ShellCommand } from "./run.ts";

export interface Foreground {
  signal: AbortSignal;
  onData(data: Buffer): void;
  /** What it has printed so far. */
  printed(): Buffer;
}

/** Runs a command to its end, or until the user makes a job of it. Its call's abort and timeout then leave it alone. */
export function runMovable(
  jobs: Jobs | undefined,
  command: ShellCommand,
  call: Foreground,
): Promise<Ending & { job?: string }> {
  if (!jobs) return execute({ ...command, signal: call.signal }, { onData: call.onData });
  const [stop, moved] = [new AbortController(), new AbortController()];
  if (call.signal.aborted) stop.abort();
  const abort = (): void => stop.abort();
  call.signal.addEventListener("abort", abort);
  let { onData } = call;
  const ending = execute(
    { ...command, signal: stop.signal, liftTimeout: moved.signal },
    { onData: (data) => onData(data) },
  );
  return new Promise((resolve, reject) => {
    const withdraw = jobs.offer((): Job => {
      call.signal.removeEventListener("abort", abort);
      moved.abort();
      const run: JobStart["run"] = (wiring) => {
        onData = wiring.onData;
        wiring.signal.addEventListener("abort", abort);
        return ending;
      };
      const { job } = addJob(jobs, { command: command.command, earlier: call.printed(), run });
      resolve({ job: job.id });
      return job;
    });
    ending
      .finally(() => {
        withdraw();
        call.signal.removeEventListener("abort", abort);
      })
      .then(resolve, reject);
  });
}

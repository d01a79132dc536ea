import type { Captured } from "./capture.ts";
import { addJob, type JobProcess } from "./job-process.ts";
import { type Wait, waitFor } from "./job-wait.ts";
import type { Jobs } from "./jobs.ts";
import { quote } from "./quote.ts";
import { type Ending, execute, type ShellCommand } from "./run.ts";
import type { BashInput } from "./tool.ts";

/** How long a call waits where it names no time. */
const WAIT_MS = { start: 700, output: 1000, input: 2000, pattern: 30_000 };

/** What a call has to say of a job. */
export interface JobNews {
  id: string;
  output: Captured;
  status: string;
  /** It only waited for a job that goes on. */
  waits?: boolean;
}

/** `script` gives a command a terminal wherever it runs, be that in a sandbox or on another machine. */
function inTerminal({ command, commandPrefix = "", ...rest }: ShellCommand): ShellCommand {
  const inner = `stty cols 120 rows 40\n${commandPrefix}\n${command}`;
  const lines = [
    `export TERM=xterm PAGER=cat GIT_PAGER=cat SHELL="\${BASH:-$0}"; set -- ${quote(inner)}`,
    'command -v script >/dev/null || { echo "A terminal needs the program script, from util-linux."; exit 127; }',
    'if script --version >/dev/null 2>&1; then exec script -qefc "$1" /dev/null; fi',
    // The script of macOS and the BSDs refuses a socket as its input.
    'exec script -q /dev/null "$SHELL" -c "$1" < <(cat)',
  ];
  return { ...rest, command: lines.join("\n") };
}

async function newsAfter(job: JobProcess, wait: Wait, running: string): Promise<JobNews> {
  const { id } = job.job;
  const waiting = waitFor(job, wait);
  const output = await job.readAfter(waiting);
  const missed = wait.until && !(await waiting) ? ` Nothing new matched ${wait.until}` : "";
  return { id, output, status: `${id} ${job.isRunning ? running : job.state}.${missed}` };
}

export function startJob(jobs: Jobs, command: ShellCommand, args: BashInput, signal: AbortSignal): Promise<JobNews> {
  signal.throwIfAborted();
  const { terminal: hasTerminal, until, input } = args;
  const shell = hasTerminal ? inTerminal(command) : command;
  const job = addJob(jobs, {
    command: command.command,
    hasTerminal,
    run: ({ signal, ...wiring }): Promise<Ending> =>
      execute({ ...shell, signal }, { ...wiring, waitForChildren: true }),
  });
  if (input) job.type(input);
  const wait = { ms: until ? WAIT_MS.pattern : WAIT_MS.start, until, signal };
  return newsAfter(job, wait, "has started. You will be told when it ends");
}

export async function tendJob(job: JobProcess, args: BashInput, signal: AbortSignal): Promise<JobNews> {
  const { command, timeout, until, input } = args;
  const { id } = job.job;
  if (command === "stop") return { id, output: await job.readAfter(job.stop()), status: `${id} ${job.state}.` };
  if (command !== "output" && (command !== "input" || input === undefined))
    throw new Error(
      'With job, command must be "output", "stop", or "input" with input. Leave job out to run a command.',
    );
  // Rules tell a call that only looks from one that types by its command.
  if (command === "output" && input) throw new Error('To give a job input, command must be "input".');
  if (command === "input") job.type(input as string);
  const ms = timeout ? timeout * 1000 : WAIT_MS[until ? "pattern" : command];
  const news = await newsAfter(job, { ms, until, signal }, "is still running");
  return { ...news, waits: command === "output" && job.isRunning };
}

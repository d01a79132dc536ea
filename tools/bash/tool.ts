import type { Writable } from "node:stream";
import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import type { Caps } from "../output/caps.ts";
import type { Subjects, Tool } from "../tool.ts";
import type { Jobs } from "./jobs.ts";

export interface ExecOptions {
  /** Gets stdout and stderr together. The bytes are good only until it returns. */
  onData(data: Buffer): void;
  /** Asks for a stdin that stays open, and gets the way to write to it. */
  onInput?(input: Writable): void;
  /** Ends the command and all that it started. It also fires when the time is up. */
  signal?: AbortSignal;
  /** In seconds. */
  timeout?: number;
  env?: NodeJS.ProcessEnv;
  /** Waits beyond the shell's exit, for as long as anything that it started holds the output. */
  waitForChildren?: boolean;
}

export interface BashOperations {
  /** A command that a signal ended has the code 128 plus the signal's number. */
  exec(command: string, cwd: string, options: ExecOptions): Promise<{ exitCode: number | null }>;
}

export interface ShellOptions {
  operations?: BashOperations;
  shellPath?: string;
  /** Runs before each command, in the same shell. */
  commandPrefix?: string;
  /** Laid over the process's environment. A function is asked anew for each command. */
  env?: NodeJS.ProcessEnv | (() => NodeJS.ProcessEnv);
}

export interface BashToolOptions extends ShellOptions {
  /** For calls that name no timeout. 0 means none. */
  timeoutSeconds?: number;
  jobs?: Jobs;
  caps?: Partial<Caps>;
}

const DEFAULT_TIMEOUT_SECONDS = 30 * 60;
/** Timers overflow soon after 24 days. */
const MAX_TIMEOUT_SECONDS = 24 * 24 * 60 * 60;
const SECONDS_TO_END = 10;

const foreground = {
  command: Type.String({ minLength: 1 }),
  timeout: Type.Optional(
    Type.Number({ exclusiveMinimum: 0, maximum: MAX_TIMEOUT_SECONDS, description: "Seconds until it is killed" }),
  ),
};
const withJobs = Type.Object({
  ...foreground,
  background: Type.Optional(Type.Boolean({ description: "Start a server or watcher as a job" })),
  terminal: Type.Optional(Type.Boolean({ description: "Start a job with a TTY" })),
  job: Type.Optional(
    Type.String({ description: 'A job id. command is then "output" (waits up to timeout), "input" or "stop"' }),
  ),
  until: Type.Optional(Type.String({ description: "Regex to wait for in a job's output" })),
  input: Type.Optional(Type.String({ description: "Line to type into a job" })),
});
/** Other agents' tools have `cwd`, so it is honoured, though not declared. */
export type BashInput = Static<typeof withJobs> & { cwd?: string };

async function subjectsOf({ command, job, input, cwd: folder }: BashInput, cwd: string): Promise<Subjects | undefined> {
  if (typeof command !== "string") return undefined;
  // Reading or stopping a job runs nothing new. What is typed into one may be run, so rules see it as a command.
  if (job && !input && (command === "output" || command === "stop")) return { reads: [], effect: "looks" };
  if (input) return { command: job && command === "input" ? input : `${command}\n${input}`, folder };
  const { effectOfShell, touchesNoFile } = await import("../permissions/shell.ts");
  return {
    command,
    folder,
    effect: effectOfShell(command, cwd, folder),
    ...(touchesNoFile(command, cwd) && { reads: [], writes: [] }),
  };
}

export function createBashTool(cwd: string, options: BashToolOptions = {}): Tool<typeof withJobs> {
  const usualSeconds = Math.min(options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS);
  return {
    name: "bash",
    description:
      "Run a command in a fresh bash in the working directory, with no stdin. Returns stdout and stderr together. " +
      "Long output is cut to its start, errors and end, and saved whole to a file, so do not pipe to head or tail.",
    parameters: options.jobs ? withJobs : (Type.Object(foreground) as typeof withJobs),
    promptSnippet: "Run a shell command",
    subjects: subjectsOf,
    deadlineMs: ({ timeout = usualSeconds }) => timeout && (timeout + SECONDS_TO_END) * 1000,
    execute: async (args, context) =>
      (await import("./bash.ts")).bash(cwd, args, context, { ...options, timeoutSeconds: usualSeconds }),
  };
}

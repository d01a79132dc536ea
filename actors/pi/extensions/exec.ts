import { spawn } from "node:child_process";
import { constants } from "node:os";

export interface ExecOptions {
  signal?: AbortSignal;
  /** In milliseconds. */
  timeout?: number;
  cwd?: string;
  /** In bytes, over both streams. */
  maxBuffer?: number;
}

export interface ExecResult {
  stdout: string;
  stderr: string;
  code: number;
  killed: boolean;
  truncated: boolean;
}

const USUAL_MAX_BYTES = 256 * 1024 * 1024;
const KILL_AFTER_MS = 5000;
/** How long the pipes may be silent after the exit. A daemon that the command started can hold them open for ever. */
const DRAIN_MS = 100;

/** Runs a program without a shell. It never rejects: a program that cannot start has code 1. */
export function exec(
  command: string,
  args: string[],
  options: ExecOptions,
  env: NodeJS.ProcessEnv,
): Promise<ExecResult> {
  const { signal, timeout, cwd, maxBuffer = USUAL_MAX_BYTES } = options;
  const child = spawn(command, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  const timers: NodeJS.Timeout[] = [];
  let draining: NodeJS.Timeout | undefined;
  let [room, killed] = [maxBuffer, false];
  const kill = (): void => {
    if (killed) return;
    killed = true;
    // Told to kill a child that never started, Node signals whatever its empty pid field holds.
    if (!child.pid) return;
    child.kill();
    timers.push(setTimeout(() => child.kill("SIGKILL"), KILL_AFTER_MS));
  };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].on("data", (chunk: Buffer) => {
      if (room > 0) output[name].push(chunk.subarray(0, room));
      room -= chunk.length;
      if (room < 0) kill();
      else draining?.refresh();
    });
  }
  if (timeout) timers.push(setTimeout(kill, timeout));
  if (signal?.aborted) kill();
  signal?.addEventListener("abort", kill);

  return new Promise((resolve) => {
    const finish = (): void => {
      for (const timer of [...timers, draining]) clearTimeout(timer);
      signal?.removeEventListener("abort", kill);
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      const { exitCode, signalCode } = child;
      const code = signalCode ? 128 + constants.signals[signalCode] : Math.abs(exitCode ?? 1);
      const [stdout = "", stderr = ""] = Object.values(output).map((chunks) => Buffer.concat(chunks).toString());
      const truncated = room < 0;
      resolve({ stdout, stderr, code: child.pid ? code || Number(truncated) : 1, killed, truncated });
    };
    child.on("error", (error) => output.stderr.push(Buffer.from(error.message)));
    child.on("exit", () => {
      draining = setTimeout(() => setImmediate(finish), DRAIN_MS);
    });
    child.on("close", finish);
  });
}

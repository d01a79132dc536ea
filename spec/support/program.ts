import { spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { onTestFinished } from "vitest";

export const PROGRAM = resolve(import.meta.dirname, "../../dist/reprise.cjs");
export const REPRISE = [process.execPath, PROGRAM];
/** One cache of compiled code for all tests. */
export const CACHE = join(tmpdir(), `reprise-test-cache-${process.getuid?.()}`);

export interface Launch {
  /** Null keeps standard input open. */
  input?: string | Buffer | null;
  /** All of the environment but `PATH`. */
  env?: object;
  cwd?: string;
  /** A shell line that ends by running `"$@"`. */
  through?: string;
  /** The test reads standard output itself. */
  keepsStdout?: boolean;
}

/** Starts the built program, and kills it when the test ends. `output` grows as it prints. */
export function startProgram(args: string[], { input = "", env, cwd, through, keepsStdout }: Launch = {}) {
  const [file, ...rest] = [...(through ? ["bash", "-c", through, "bash"] : []), ...REPRISE, ...args];
  const child = spawn(file!, rest, { cwd, env: { PATH: process.env.PATH, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of keepsStdout ? (["stderr"] as const) : (["stdout", "stderr"] as const)) {
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  }
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  onTestFinished(() => void child.kill("SIGKILL"));
  const done = once(child, "close").then(([code]) => ({ ...output, code }));
  const kill = (signal: NodeJS.Signals = "SIGKILL") => {
    child.kill(signal);
    return done;
  };
  return { child, output, done, kill };
}

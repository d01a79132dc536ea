import { truncateTail } from "../truncate.ts";
import { Capture, screenText } from "./capture.ts";
import { createLocalBashOperations } from "./local.ts";
import { OutputDecoder } from "./output-text.ts";
import { withoutStandIn } from "./stand-in.ts";
import type { ExecOptions, ShellOptions } from "./tool.ts";

export interface ShellCommand extends ShellOptions {
  command: string;
  cwd: string;
  signal?: AbortSignal;
  /** None unless given. */
  timeoutSeconds?: number;
  /** Once this fires, the timeout no longer holds. */
  liftTimeout?: AbortSignal;
}

export interface Ending {
  /** Missing for a command that was stopped. */
  exitCode?: number;
  stoppedBy?: "abort" | "timeout";
}

export interface ShellResult {
  output: string;
  exitCode: number | undefined;
  cancelled: boolean;
  truncated: boolean;
  fullOutputPath?: string;
  fullOutputError?: string;
}

/** Runs a command to its end, its abort or its timeout. It rejects only if the command cannot be run. */
export async function execute(
  { command, cwd, signal, timeoutSeconds, liftTimeout, commandPrefix, shellPath, env, operations }: ShellCommand,
  options: Pick<ExecOptions, "onData" | "onInput" | "waitForChildren">,
): Promise<Ending> {
  if (signal?.aborted) return { stoppedBy: "abort" };
  const stop = new AbortController();
  let stoppedBy: Ending["stoppedBy"];
  const stopper = (cause: Ending["stoppedBy"]) => (): void => {
    stoppedBy ??= cause;
    stop.abort();
  };
  const onAbort = stopper("abort");
  signal?.addEventListener("abort", onAbort);
  const timer = timeoutSeconds ? setTimeout(stopper("timeout"), timeoutSeconds * 1000) : undefined;
  liftTimeout?.addEventListener("abort", () => clearTimeout(timer));
  try {
    const { exitCode } = await (operations ?? createLocalBashOperations({ shellPath })).exec(
      commandPrefix ? `${commandPrefix}\n${command}` : command,
      cwd,
      {
        ...options,
        signal: stop.signal,
        timeout: timeoutSeconds || undefined,
        env: { ...withoutStandIn(process.env), ...(typeof env === "function" ? env() : env) },
      },
    );
    return stoppedBy ? { stoppedBy } : { exitCode: exitCode ?? 1 };
  } catch (error) {
    if (stoppedBy) return { stoppedBy };
    throw error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  }
}

/** Runs one command as the `bash` tool does. `onOutput` gets each new piece, as plain text. */
export async function runShell(command: ShellCommand & { onOutput?(text: string): void }): Promise<ShellResult> {
  const capture = new Capture();
  const decoder = new OutputDecoder();
  const onData = (data: Buffer): void => {
    capture.push(data);
    const text = command.onOutput && decoder.write(data);
    if (text) command.onOutput?.(text);
  };
  const { exitCode, stoppedBy } = await execute(command, { onData }).catch((error: unknown) => {
    capture.finish();
    throw error;
  });
  const { start, end, save } = capture.finish();
  const tail = truncateTail(screenText(end.toString()));
  const truncated = tail.truncated || start !== undefined;
  return { output: tail.content, exitCode, cancelled: stoppedBy !== undefined, truncated, ...(truncated && save()) };
}

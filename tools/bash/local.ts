import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";
import { constants } from "node:os";
import type { Writable } from "node:stream";
import { codeOf } from "../../events/common/errors.ts";
import { absolutePath } from "../files/paths.ts";
import { findShell } from "./find-shell.ts";
import { takePipe } from "./pipes.ts";
import { endTree } from "./process-tree.ts";
import type { BashOperations, ExecOptions } from "./tool.ts";
import { watched } from "./watchdog.ts";

/** Linux refuses an argument of 128 KB. */
const MAX_ARGUMENT_BYTES = 100_000;
/** How long output may trail the shell's exit, as that of `> >(tee log)` does. */
const TRAILING_OUTPUT_MS = 100;

const readBuffer = Buffer.allocUnsafeSlow(64 * 1024);
let usualShell: string | undefined;

/** Starts a shell whose stdout and stderr are one pipe, which keeps them in order. */
function startShell(
  shell: string,
  command: string,
  cwd: string,
  env: NodeJS.ProcessEnv,
  onData: ExecOptions["onData"],
  wantsInput: boolean,
): { child: ChildProcess; output?: Socket; input?: Writable } {
  const pipe = takePipe();
  const isLong = Buffer.byteLength(command) > MAX_ARGUMENT_BYTES;
  const inputPipe = wantsInput && !isLong ? takePipe() : undefined;
  const stdin = inputPipe?.readFd ?? (isLong || wantsInput ? "pipe" : "ignore");
  const script = (pipe ? "" : "exec 2>&1; ") + (isLong ? 'eval "$(cat)" </dev/null' : command);
  // With a socket for its input, bash takes itself for a remote shell and runs ~/.bashrc.
  const flags = stdin === "pipe" && /bash(\.exe)?$/.test(shell) ? ["--norc"] : [];
  let child: ChildProcess;
  try {
    child = spawn(shell, [...flags, "-c", /^[-+]/.test(script) ? ` ${script}` : script], {
      cwd,
      env,
      detached: process.platform !== "win32",
      windowsHide: true,
      stdio: [stdin, pipe?.writeFd ?? "pipe", pipe?.writeFd ?? "pipe"],
    });
  } catch (error) {
    if (pipe) closeSync(pipe.readFd);
    if (inputPipe) closeSync(inputPipe.writeFd);
    throw error;
  } finally {
    if (pipe) closeSync(pipe.writeFd);
    if (inputPipe) closeSync(inputPipe.readFd);
  }
  const input = inputPipe ? new Socket({ fd: inputPipe.writeFd, readable: false }) : (child.stdin ?? undefined);
  input?.on("error", () => {});
  if (isLong) input?.end(command);
  if (child.pid === undefined) {
    if (pipe) closeSync(pipe.readFd);
    input?.destroy();
    return { child };
  }
  child.stderr?.on("data", onData);
  if (!pipe) return { child, input, output: (child.stdout as Socket).on("data", onData) };
  const onread = { buffer: readBuffer, callback: (length: number): void => onData(readBuffer.subarray(0, length)) };
  const output = new Socket({ fd: pipe.readFd, readable: true, writable: false, onread } as SocketConstructorOpts);
  return { child, input, output: output.resume() };
}

function startFailure(error: unknown, shell: string, cwd: string): Error {
  if (!existsSync(cwd)) return new Error(`The working directory ${cwd} no longer exists.`);
  if (/^E(MFILE|NFILE|AGAIN|NOMEM)$/.test(codeOf(error) ?? ""))
    return new Error(`The command did not start: too much is running at once (${codeOf(error)}). Try again.`);
  return new Error(`Cannot start the shell ${shell} (${codeOf(error)}). The setting shellPath chooses another.`);
}

async function exec(
  shell: string,
  command: string,
  cwd: string,
  { onData, onInput, signal, env = process.env, waitForChildren }: ExecOptions,
): Promise<{ exitCode: number | null }> {
  signal?.throwIfAborted();
  if (command.includes("\0")) throw new Error("A command cannot contain a NUL character.");
  const marker = `REPRISE_COMMAND_${Math.random().toString(36).slice(2).toUpperCase()}`;
  let isOver = false;
  // Whatever is left running may print on. It is read and dropped, so that it neither blocks nor dies.
  const forward = (data: Buffer): void => (isOver ? undefined : onData(data));
  const { child, input, output, unwatch } = watched(marker, () =>
    startShell(shell, command, cwd, { ...env, [marker]: "1" }, forward, onInput !== undefined),
  );
  if (!output) throw startFailure((await once(child, "error"))[0], shell, cwd);
  if (input) onInput?.(input);
  const closed = new Promise((resolve) => output.on("error", resolve).on("end", resolve));
  const tree = { leader: child.pid, marker };

  let ending: Promise<void> | undefined;
  let onAbort = (): void => {};
  const ended = new Promise((resolve) => {
    onAbort = (): void => {
      ending = endTree(tree);
      resolve(ending);
    };
  });
  signal?.addEventListener("abort", onAbort);
  // A process that cannot be killed must not hold up an abort.
  await Promise.race([Promise.all([once(child, "exit"), waitForChildren && closed]), ended]);
  let timer: NodeJS.Timeout | undefined;
  const trailed = new Promise((resolve) => {
    // The immediate lets the event loop read the pipe once more, however late the timer is.
    timer = setTimeout(() => setImmediate(resolve), TRAILING_OUTPUT_MS);
  });
  await Promise.race([closed, trailed]);
  signal?.removeEventListener("abort", onAbort);
  await ending;
  clearTimeout(timer);
  isOver = true;
  if (onInput) input?.destroy();
  output.unref();
  (child.stderr as Socket | null)?.unref();
  unwatch();
  return { exitCode: child.signalCode ? 128 + constants.signals[child.signalCode] : child.exitCode };
}

/** Runs commands on this machine. They end on `signal`; the caller keeps the time. */
export function createLocalBashOperations({ shellPath }: { shellPath?: string } = {}): BashOperations {
  if (!shellPath) usualShell ??= findShell();
  const shell = shellPath?.startsWith("~") ? absolutePath(".", shellPath) : shellPath || (usualShell as string);
  return { exec: (command, cwd, options) => exec(shell, command, cwd, options) };
}

import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import spawn from "cross-spawn";
import { codeOf } from "../../events/common/errors.ts";
import { JsonLimitError, parseJson } from "../../events/common/json-limits.ts";
import { endTree } from "../../tools/bash/process-tree.ts";
import { withoutStandIn } from "../../tools/bash/stand-in.ts";
import { watched } from "../../tools/bash/watchdog.ts";
import { absolutePath, expandHome } from "../../tools/files/paths.ts";
import type { ServerConfig } from "./config-schema.ts";
import type { McpHost } from "./host.ts";
import { MAX_REPLY_BYTES, REPLY_TOO_LARGE } from "./limits.ts";

const KEPT_STDERR_LENGTH = 2000;
/** For a server to leave by itself once its input has closed, and for its last words to arrive once it has left. */
const PARTING_MS = 100;
const NEWLINE = 10;
const OPEN_BRACE = 123;

/**
 * A server's process. The SDK's own transport would leave the children of a wrapper such as `npx` running, and could
 * not start before the SDK has loaded.
 */
export class ServerProcess implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what it wrote to its standard error. */
  stderr = "";
  /** Why it ended, unless reprise ended it. */
  failure?: string;
  readonly ended: Promise<void>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #marker = `REPRISE_MCP_${randomUUID().slice(0, 8)}`;
  readonly #unwatch: () => void;
  #closing?: Promise<void>;
  #hasSpoken = false;
  #pieces: Buffer[] = [];
  #length = 0;

  constructor({ command = "", args = [], cwd: given = "." }: ServerConfig, env: Record<string, string>, host: McpHost) {
    const cwd = absolutePath(host.cwd, given);
    if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist`);
    const { child, unwatch } = watched(this.#marker, () => ({
      child: spawn(expandHome(command), args.map(expandHome), {
        cwd,
        env: { ...withoutStandIn({ ...process.env, ...host.env }), ...env, [this.#marker]: "1" },
        detached: process.platform !== "win32",
        windowsHide: true,
      }) as ChildProcessWithoutNullStreams,
    }));
    this.#child = child;
    this.#unwatch = unwatch;
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-KEPT_STDERR_LENGTH);
    });
    this.ended = new Promise((resolve) => {
      const end = (failure: string): void => {
        if (!this.#closing) this.failure = failure;
        resolve();
        void this.close();
      };
      const exited = (code: number | null, signal: string | null): void =>
        end(signal ? `it was ended by ${signal}` : `it exited with code ${code}`);
      const advice = /\s/.test(command) ? " (its arguments belong in args)" : "";
      child.on("error", (error) =>
        end(codeOf(error) === "ENOENT" ? `there is no program ${command}${advice}` : error.message),
      );
      // A child that it left behind may hold the pipes open.
      child.on("exit", (...ending) => setTimeout(exited, PARTING_MS, ...ending).unref()).on("close", exited);
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  async start(): Promise<void> {
    if (this.#closing) throw new Error(this.failure ?? "it was stopped");
    const { stdout } = this.#child;
    // Node reads many chunks in a row from a pipe that never empties, and nothing else would get a turn.
    stdout.on("data", (chunk: Buffer) => {
      this.#read(chunk);
      stdout.pause();
      setImmediate(() => stdout.resume());
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  close(): Promise<void> {
    this.#closing ??= Promise.resolve().then(() => this.#end());
    return this.#closing;
  }

  async #end(): Promise<void> {
    const { pid, stdin, stdout, stderr } = this.#child;
    this.onclose?.();
    stdin.end();
    if (this.#hasSpoken) await Promise.race([this.ended, sleep(PARTING_MS, undefined, { ref: false })]);
    if (pid) await endTree({ leader: pid, marker: this.#marker });
    this.#unwatch();
    for (const pipe of [stdin, stdout, stderr]) pipe.destroy();
  }

  /** A message runs from a brace to the end of its line. Whatever else a server prints is passed over. */
  #read(chunk: Buffer): void {
    for (let at = 0; at < chunk.length && !this.#closing; ) {
      const start = this.#length > 0 ? at : chunk.indexOf(OPEN_BRACE, at);
      if (start < 0) return;
      const lineEnd = chunk.indexOf(NEWLINE, start);
      at = lineEnd < 0 ? chunk.length : lineEnd + 1;
      this.#pieces.push(chunk.subarray(start, at));
      this.#length += at - start;
      if (this.#length > MAX_REPLY_BYTES) {
        this.failure = REPLY_TOO_LARGE;
        void this.close();
      } else if (lineEnd >= 0) this.#takeLine();
    }
  }

  #takeLine(): void {
    const line = Buffer.concat(this.#pieces.splice(0)).toString();
    this.#length = 0;
    if (!line.includes('"jsonrpc"')) return;
    let message: JSONRPCMessage;
    try {
      message = parseJson(line);
    } catch (error) {
      if (!(error instanceof JsonLimitError)) return;
      this.failure = `its reply was not read: ${error.message}`;
      void this.close();
      return;
    }
    this.#hasSpoken = true;
    this.onmessage?.(message);
  }
}

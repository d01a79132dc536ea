// Only commands that read objects and the index. `status` and `diff` would run the filters that a repository names.
import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";

type Git = ChildProcessByStdio<Writable, Readable, null>;
const IDLE_MS = 10_000;
const NEWLINE = 10;

/** The process holds up no exit, and ends when its pipes close. */
function start(folder: string, args: string[]): Git {
  // Started from a hook, reprise inherits variables that point at another repository or index.
  const own = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG|CEILING)/.test(name));
  // A partial clone would fetch what it lacks, through whatever program its configuration names.
  const offline = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "" };
  const env = { ...Object.fromEntries(own), ...offline, GIT_OPTIONAL_LOCKS: "0", GIT_NO_REPLACE_OBJECTS: "1" };
  const child = spawn("git", ["-C", folder, "-c", "core.fsmonitor=", ...args], {
    env,
    cwd: "/",
    stdio: ["pipe", "pipe", "ignore"],
    windowsHide: true,
  });
  child.on("error", () => {}).unref();
  for (const pipe of [child.stdin, child.stdout]) (pipe as Socket).on("error", () => {}).unref();
  return child;
}

/** What the command printed, and whether it succeeded. Without git, it does not. */
export function git(folder: string, ...args: string[]): Promise<{ text: string; isOk: boolean }> {
  const child = start(folder, args);
  const chunks: Buffer[] = [];
  child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
  return new Promise((resolve) =>
    child.on("close", (code) => resolve({ text: Buffer.concat(chunks).toString(), isOk: code === 0 })),
  );
}

/** Reads a repository's objects, one at a time, through a process that stays while it is in use. */
export class Objects {
  readonly #gitDir: string;
  #child?: Git;
  #idle?: NodeJS.Timeout;

  constructor(gitDir: string) {
    this.#gitDir = gitDir;
  }

  /** Undefined if the repository no longer has it. */
  read(id: string): Promise<Buffer | undefined> {
    clearTimeout(this.#idle);
    const child = this.#child ?? this.#start();
    return new Promise((resolve) => {
      const chunks: Buffer[] = [];
      let [received, from, size] = [0, 0, 0];
      const finish = (bytes?: Buffer): void => {
        child.off("close", onClose).stdout.off("data", onData);
        this.#idle = setTimeout(() => this.close(), IDLE_MS).unref();
        resolve(bytes);
      };
      const onClose = (): void => finish();
      const onData = (chunk: Buffer): void => {
        chunks.push(chunk);
        received += chunk.length;
        if (!from) {
          const head = Buffer.concat(chunks);
          from = head.indexOf(NEWLINE) + 1;
          size = Number(head.toString("latin1", 0, from).split(" ")[2]);
        }
        if (from && Number.isNaN(size)) finish();
        else if (from && received > from + size) finish(Buffer.concat(chunks).subarray(from, from + size));
      };
      child.on("close", onClose).stdout.on("data", onData);
      child.stdin.write(`${id}\n`);
    });
  }

  #start(): Git {
    // A submodule's objects outlast its folder, which git would otherwise insist on.
    const child = start(this.#gitDir, ["--git-dir=.", "--work-tree=.", "cat-file", "--batch"]);
    this.#child = child;
    return child.on("close", () => {
      if (this.#child === child) this.#child = undefined;
    });
  }

  close(): void {
    clearTimeout(this.#idle);
    this.#child?.stdin.end();
    this.#child = undefined;
  }
}

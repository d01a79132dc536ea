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

type Answer = (bytes: Buffer | undefined) => void;

/** Gives each object that `cat-file --batch` prints to the first that waits. */
function answerInOrder(output: Readable, waiting: Answer[]): void {
  let chunks: Buffer[] = [];
  let [received, needed] = [0, 0];
  output.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    received += chunk.length;
    if (received < needed) return;
    let rest = Buffer.concat(chunks);
    for (;;) {
      const from = rest.indexOf(NEWLINE) + 1;
      const size = Number(rest.toString("latin1", 0, from).split(" ")[2]);
      needed = Number.isNaN(size) ? from : from + size + 1;
      if (!from || rest.length < needed) break;
      waiting.shift()?.(Number.isNaN(size) ? undefined : rest.subarray(from, from + size));
      rest = rest.subarray(needed);
    }
    [chunks, received] = [[rest], rest.length];
  });
}

/** Reads a repository's objects through a process that stays while it is in use. */
export class Objects {
  readonly #gitDir: string;
  #reader?: { child: Git; waiting: Answer[] };
  #idle?: NodeJS.Timeout;

  constructor(gitDir: string) {
    this.#gitDir = gitDir;
  }

  /** Undefined if the repository no longer has it. Reads that are asked for together share one trip. */
  read(id: string): Promise<Buffer | undefined> {
    const { child, waiting } = this.#reader ?? this.#start();
    this.#idle?.refresh();
    child.stdin.cork();
    child.stdin.write(`${id}\n`);
    queueMicrotask(() => child.stdin.uncork());
    return new Promise((resolve) => waiting.push(resolve));
  }

  #start(): { child: Git; waiting: Answer[] } {
    // A submodule's objects outlast its folder, which git would otherwise insist on.
    const child = start(this.#gitDir, ["--git-dir=.", "--work-tree=.", "cat-file", "--batch"]);
    const waiting: Answer[] = [];
    answerInOrder(child.stdout, waiting);
    child.on("close", () => {
      if (this.#reader?.child === child) this.close();
      for (const answer of waiting) answer(undefined);
    });
    this.#idle = setTimeout(() => this.close(), IDLE_MS).unref();
    this.#reader = { child, waiting };
    return this.#reader;
  }

  /** What has been asked for is still answered. */
  close(): void {
    clearTimeout(this.#idle);
    this.#reader?.child.stdin.end();
    this.#reader = undefined;
  }
}

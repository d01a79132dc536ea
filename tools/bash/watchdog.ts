import { type ChildProcess, spawn } from "node:child_process";
import { symlinkSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { shippedPath } from "../shipped-path.ts";
import { type ProcessTree, signalProcess } from "./process-tree.ts";

/**
 * Keeps the last line that it was sent: the running trees, the groups that finished commands left behind, and the
 * folder of a write in progress. Its input closes when reprise dies, however that happens. The write is then finished,
 * and what was left behind is hung up on, as by a closing terminal.
 */
const SCRIPT = `
while IFS='|' read -r trees groups folder; do running=$trees; left=$groups; staged=$folder; done
[ -n "$staged" ] && [ -f "$staged/new" ] && cat "$staged/new" >"$staged/target" && rm -r "$staged"
for group in $left; do kill -s HUP -- "-$group"; done
[ -z "$running" ] || "$0" "$1" $running || for tree in $running; do kill -s KILL -- "-\${tree%:*}"; done`;
const PRUNE_MS = 1000;

const running = new Set<ProcessTree>();
const leftBehind = new Set<number>();
let input: Socket | undefined;
let pruning: NodeJS.Timeout | undefined;

function startWatchdog(): void {
  if (input || process.platform === "win32") return;
  const args = ["-c", SCRIPT, process.execPath, shippedPath("dist/reaper.entry.cjs")];
  const env = { PATH: process.env.PATH, ELECTRON_RUN_AS_NODE: "1" };
  const watchdog = spawn("/bin/sh", args, { cwd: "/", env, detached: true, stdio: ["pipe", "ignore", "ignore"] });
  const forget = (): void => {
    input = undefined;
  };
  watchdog.on("error", forget).on("exit", forget).unref();
  input = (watchdog.stdin as Socket | undefined)?.on("error", () => {}).unref();
}

function report(staged: string = ""): void {
  // An empty group's number may go to a stranger.
  for (const group of leftBehind) if (!signalProcess(-group, 0)) leftBehind.delete(group);
  const trees = [...running].map(({ leader = "", marker }) => `${leader}:${marker}`);
  input?.write(`${trees.join(" ")}|${[...leftBehind].join(" ")}|${staged}\n`);
  clearTimeout(pruning);
  if (leftBehind.size > 0) pruning = setTimeout(report, PRUNE_MS).unref();
}

/** If reprise dies before it has removed `folder`, the file `new` in there is copied into `target`. */
export function finishIfKilled(folder: string, target: string): void {
  startWatchdog();
  if (!input) return;
  symlinkSync(target, join(folder, "target"));
  report(folder);
}

/**
 * Starts a process, whose tree is ended if reprise dies. Call `unwatch` when it is over.
 * The watchdog learns the marker first, since the process may run, and reprise die, before `start` has returned.
 */
export function watched<Started extends { child: ChildProcess }>(
  marker: string,
  start: () => Started,
): Started & { unwatch(): void } {
  const tree: ProcessTree = { marker };
  const unwatch = (): void => {
    running.delete(tree);
    if (tree.leader) leftBehind.add(tree.leader);
    report();
  };
  startWatchdog();
  running.add(tree);
  report();
  try {
    const started = start();
    tree.leader = started.child.pid;
    return { ...started, unwatch };
  } finally {
    if (!tree.leader) running.delete(tree);
    report();
  }
}

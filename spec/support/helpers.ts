import * as fs from "node:fs";
import { vi } from "vitest";
import type { ScriptedReply } from "./model-server.ts";

export const KEY = "mock-key-0123456789";
export const call = (name: string, args: object = {}) => ({ name, args });
export const bash = (command: string, more: object = {}) => call("bash", { command, ...more });
export const calling = (...calls: NonNullable<ScriptedReply["calls"]>): ScriptedReply => ({ calls });
export const until = (check: () => unknown) => vi.waitUntil(check, { timeout: 30_000, interval: 5 });

export const jsonLines = (text: string): any[] =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** A promise that the test settles. */
export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** A zombie counts as gone: in a container nobody may be there to collect it. */
export function isAlive(pid: number) {
  try {
    return (
      process.kill(pid, 0) && !(fs.existsSync("/proc") && /\) Z/.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8")))
    );
  } catch {
    return false;
  }
}

import { runInNewContext } from "node:vm";
import type { JobProcess } from "./job-process.ts";

/** Output comes in bursts. One is over after this much silence, and is waited for no longer than the limit. */
const QUIET_MS = 200;
const BURST_MS = 1500;
const LOOK_EVERY_MS = 25;
/** A match may begin this far back in what was searched before. */
const OVERLAP_CHARS = 4096;
const SEARCH_LIMIT_MS = 2000;

export interface Wait {
  ms: number;
  /** Without it, any output will do. */
  until?: string;
  signal: AbortSignal;
}

/** The pattern counts as plain text too, since that is often what is meant by `[ready]` or `Done (`. */
function matches(pattern: string, text: string): boolean {
  if (text.includes(pattern)) return true;
  try {
    // Only a script can be interrupted, and a pattern may backtrack for ever.
    return runInNewContext('RegExp(pattern, "m").test(text)', { pattern, text }, { timeout: SEARCH_LIMIT_MS });
  } catch (error) {
    if ((error as Error).name === "SyntaxError") return false;
    throw new Error(`The pattern ${pattern} takes too long to match. Give a simpler one.`);
  }
}

/** Waits for a job's unread output, or for its end. Resolves with whether what was wanted came. */
export async function waitFor(job: JobProcess, { ms, until, signal }: Wait): Promise<boolean> {
  let [searched, fresh] = ["", job.peek()];
  let printedAt = performance.now();
  let deadline = printedAt + ms;
  let isFound = false;
  const unfollow = job.log.follow(
    (text) => {
      fresh += text;
      printedAt = performance.now();
    },
    { fromStart: false },
  );
  try {
    for (;;) {
      const now = performance.now();
      if (fresh && !isFound) {
        searched = searched.slice(-OVERLAP_CHARS) + fresh;
        isFound = until ? matches(until, searched) : searched.trim() !== "";
        if (isFound) deadline = now + BURST_MS;
      }
      fresh = "";
      if (!job.isRunning || signal.aborted || now >= deadline || (isFound && now - printedAt >= QUIET_MS))
        return isFound;
      await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
    }
  } finally {
    unfollow();
  }
}

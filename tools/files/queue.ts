import { lockFile } from "./lock.ts";
import { realPath } from "./paths.ts";

const lastInLine = new Map<string, Promise<unknown>>();

/** Runs changes to one file one after another, however its path is spelled, and in whichever session. */
export function withFileQueue<T>(path: string, change: (real: string) => Promise<T>): Promise<T> {
  const real = realPath(path);
  const result = (lastInLine.get(real) ?? Promise.resolve()).then(async () => {
    const unlock = await lockFile(real);
    try {
      return await change(real);
    } finally {
      unlock();
    }
  });
  const leave = (): void => {
    if (lastInLine.get(real) === settled) lastInLine.delete(real);
  };
  const settled = result.then(leave, leave);
  lastInLine.set(real, settled);
  return result;
}

/** The same, but `signal` ends the wait for a holder that may never let go. A change that has begun is finished. */
export function unlessGivenUp(
  path: string,
  signal: AbortSignal | undefined,
  change: () => Promise<void>,
): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const giveUp = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", giveUp);
    withFileQueue(path, () => {
      signal?.removeEventListener("abort", giveUp);
      signal?.throwIfAborted();
      return change();
    }).then(resolve, reject);
  });
}

/** Time, so that the simulator can own it. */
export interface Clock {
  now(): number;
  /** Returns the way to cancel. With `unref`, the process may end before it. */
  after(delayMs: number, run: () => void, options?: { unref?: boolean }): () => void;
}

/** Node runs a longer timer at once. */
export const LONGEST_TIMER_MS: number = 2 ** 31 - 1;

export const realClock: Clock = {
  now: Date.now,
  after(delayMs, run, { unref = false } = {}): () => void {
    let timer: NodeJS.Timeout | undefined;
    let isCancelled = false;
    // Most deadlines are cancelled before the work at hand is done, and so never need a timer.
    process.nextTick(() => {
      if (!isCancelled) timer = setTimeout(run, Math.min(delayMs, LONGEST_TIMER_MS));
      if (unref) timer?.unref();
    });
    return (): void => {
      isCancelled = true;
      clearTimeout(timer);
    };
  },
};

import type { Clock } from "../../actors/kernel/clock.ts";

/** Time that passes only when it is told to, and then jumps to the next timer. */
export class VirtualClock implements Clock {
  #time: number;
  readonly #timers = new Set<{ at: number; run: () => void }>();

  constructor(startAt: number = 1_000_000) {
    this.#time = startAt;
  }

  now(): number {
    return this.#time;
  }

  after(delayMs: number, run: () => void): () => void {
    const timer = { at: this.#time + delayMs, run };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** Resolves early if the signal fires. */
  sleep(delayMs: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const cancel = this.after(signal?.aborted ? 0 : delayMs, resolve);
      signal?.addEventListener("abort", () => {
        cancel();
        resolve();
      });
    });
  }

  /** Time passes and no timer runs, as while a machine sleeps. */
  suspend(forMs: number): void {
    this.#time += forMs;
  }

  /** Runs the earliest timer, and says whether there was one. */
  tick(): boolean {
    let next: { at: number; run: () => void } | undefined;
    for (const timer of this.#timers) if (!next || timer.at < next.at) next = timer;
    if (!next) return false;
    this.#timers.delete(next);
    this.#time = Math.max(this.#time, next.at);
    next.run();
    return true;
  }
}

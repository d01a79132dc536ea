const SLICE_MS = 12;

/** Cuts long work into slices, so that the screen stays alive. Work that nobody waits for holds up no exit. */
export class Pace {
  #pausedAt = performance.now();
  #isAwaited = false;
  #isStopped = false;

  get isDue(): boolean {
    return performance.now() - this.#pausedAt > SLICE_MS;
  }

  async pause(): Promise<void> {
    await new Promise((resume) => (this.#isAwaited ? setImmediate(resume) : setTimeout(resume).unref()));
    if (this.#isStopped) throw new Error("the survey was closed");
    this.#pausedAt = performance.now();
  }

  /** Keeps the process alive until the work is done, which git's processes and the pauses do not. */
  async awaited<Result>(work: () => Promise<Result>): Promise<Result> {
    const alive = setInterval(() => {}, 60_000);
    this.#isAwaited = true;
    this.#pausedAt = performance.now();
    try {
      return await work();
    } finally {
      this.#isAwaited = false;
      clearInterval(alive);
    }
  }

  stop(): void {
    this.#isStopped = true;
  }
}

import type { Change } from "../../projections/state.ts";

interface Waiter {
  test(change: Change): boolean;
  resolve(change: Change): void;
  reject(error: unknown): void;
}

/** Promises of a change to come. */
export class Waiters {
  readonly #all = new Set<Waiter>();

  get isEmpty(): boolean {
    return this.#all.size === 0;
  }

  when(test: Waiter["test"]): Promise<Change> {
    return new Promise((resolve, reject) => this.#all.add({ test, resolve, reject }));
  }

  /** With a `failure`, those that waited for one of these changes get that instead. */
  wake(changes: readonly Change[], failure?: { error: unknown }): void {
    for (const waiter of this.#all) {
      const change = changes.find(waiter.test);
      if (!change) continue;
      this.#all.delete(waiter);
      if (failure) waiter.reject(failure.error);
      else waiter.resolve(change);
    }
  }

  rejectAll(error: Error): void {
    for (const waiter of this.#all) waiter.reject(error);
    this.#all.clear();
  }
}

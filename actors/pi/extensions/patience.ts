import { UserError } from "../../../events/common/errors.ts";
import { type Deadline, Patience, realClock } from "../../sdk/index.ts";

export class Overdue extends UserError {}

/** Deadlines for an extension's code that runs outside the charts. */
export class ExtensionPatience extends Patience {
  readonly #limitMs: () => number;

  constructor(limitMs: () => number) {
    super(realClock);
    this.#limitMs = limitMs;
  }

  /** Rejects when its share of the time is up. Once `signal` fires, it stops waiting and gives nothing. */
  wait(work: unknown, signal?: AbortSignal, share = 1): unknown {
    if (typeof (work as PromiseLike<unknown> | undefined)?.then !== "function") return work;
    let deadline: Deadline;
    let giveUp: () => void;
    return new Promise((resolve, reject) => {
      deadline = this.deadline(this.#limitMs() * share || Infinity, () =>
        reject(new Overdue("It did not answer in time.")),
      );
      giveUp = (): void => resolve(undefined);
      signal?.addEventListener("abort", giveUp);
      (work as PromiseLike<unknown>).then(resolve, reject);
    }).finally(() => {
      deadline.cancel();
      signal?.removeEventListener("abort", giveUp);
    });
  }
}

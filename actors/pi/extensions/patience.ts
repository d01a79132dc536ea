import { UserError } from "../../../events/common/errors.ts";
import { LONGEST_TIMER_MS } from "../../sdk/index.ts";

export class Overdue extends UserError {}

/** Deadlines for an extension's code that runs outside the charts. They stand still while a person is asked. */
export class Patience {
  #openQuestions = 0;
  #answeredAt = 0;
  readonly #limitMs: () => number;

  constructor(limitMs: () => number) {
    this.#limitMs = limitMs;
  }

  get isAsking(): boolean {
    return this.#openQuestions > 0;
  }

  async whileAsking<Answer>(ask: () => Promise<Answer>): Promise<Answer> {
    this.#openQuestions++;
    try {
      return await ask();
    } finally {
      this.#openQuestions--;
      this.#answeredAt = Date.now();
    }
  }

  /** Rejects when its share of the time is up. Once `signal` fires, it stops waiting and gives nothing. */
  wait(work: unknown, signal?: AbortSignal, share = 1): unknown {
    if (typeof (work as PromiseLike<unknown> | undefined)?.then !== "function") return work;
    const limitMs = Math.min(this.#limitMs() * share || Infinity, LONGEST_TIMER_MS);
    let timer: NodeJS.Timeout;
    let giveUp: () => void;
    return new Promise((resolve, reject) => {
      const check = (): void => {
        const leftMs = this.isAsking ? limitMs : this.#answeredAt + limitMs - Date.now();
        if (leftMs > 0) timer = setTimeout(check, leftMs);
        else reject(new Overdue("It did not answer in time."));
      };
      timer = setTimeout(check, limitMs);
      giveUp = (): void => resolve(undefined);
      signal?.addEventListener("abort", giveUp);
      (work as PromiseLike<unknown>).then(resolve, reject);
    }).finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
    });
  }
}

import type { Clock } from "./clock.ts";

export interface Deadline {
  /** Starts the time anew. */
  renew(): void;
  cancel(): void;
}

/** Deadlines that stand still while a person is being asked, and start anew with the answer. */
export class Patience {
  readonly #clock: Clock;
  #openQuestions = 0;
  #answeredAt = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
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
      this.#answeredAt = this.#clock.now();
    }
  }

  /** With `pauses` off, a question does not hold it: that is for what no answer can be holding up. */
  deadline(limitMs: number, onPassed: () => void, pauses: boolean = true): Deadline {
    const clock = this.#clock;
    let renewedAt = clock.now();
    const check = (): void => {
      const askedAt = this.isAsking ? clock.now() : this.#answeredAt;
      const leftMs = Math.max(renewedAt, pauses ? askedAt : 0) + limitMs - clock.now();
      if (leftMs > 0) cancel = clock.after(leftMs, check);
      else onPassed();
    };
    let cancel = clock.after(limitMs, check);
    return {
      renew(): void {
        renewedAt = clock.now();
      },
      cancel: (): void => cancel(),
    };
  }
}

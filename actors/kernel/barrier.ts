import type { News } from "../../projections/news.ts";
import { Listeners } from "./listeners.ts";

/** Hands news to its followers, in order, and lets nothing proceed before they are done. */
export class Barrier {
  readonly followers: Listeners<News>;
  #waiting: { news: News; proceed?: () => void }[] = [];
  #draining?: Promise<void>;

  constructor(onError: (error: unknown) => void) {
    this.followers = new Listeners(onError);
  }

  /** Followers never run inside this call, so one that sends a command cannot disturb the step that it hears of. */
  push(news: News, proceed?: () => void): void {
    this.#waiting.push({ news, proceed });
    this.#draining ??= Promise.resolve().then(() => this.#drain());
  }

  async drained(): Promise<void> {
    while (this.#draining) await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length) {
      const batch = this.#waiting;
      this.#waiting = [];
      for (const { news, proceed } of batch) {
        const pending = this.followers.tell([news]);
        if (pending) await pending;
        proceed?.();
      }
    }
    this.#draining = undefined;
  }
}

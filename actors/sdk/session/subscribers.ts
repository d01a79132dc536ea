import type { News } from "../../../projections/news.ts";
import { PublicEvents } from "../../../projections/pi/event-stream.ts";
import type { PublicEvent } from "../../../projections/pi/events.ts";
import type { SessionState } from "../../../projections/state.ts";
import { type Listener, Listeners } from "../../kernel/index.ts";

/** Those who hear Pi's events. Most sessions have none, so no event is worked out before the first comes. */
export class Subscribers {
  readonly #listeners: Listeners<PublicEvent>;
  #events?: PublicEvents;
  /** The state as far as followers have heard, and when its last run began. */
  #heard: SessionState;
  #runStartedAt = Infinity;

  constructor(state: SessionState, onError: (error: unknown) => void) {
    this.#heard = state;
    this.#listeners = new Listeners(onError);
  }

  add(listener: Listener<PublicEvent>): () => void {
    this.#events ??= new PublicEvents({ state: this.#heard, runStartedAt: this.#runStartedAt });
    return this.#listeners.add(listener);
  }

  hear(news: News): Promise<void> | undefined {
    const events = this.#events;
    if (events) return this.#listeners.tell(news.delta ? events.ofDelta(news.delta) : events.of(news.changes));
    if (news.delta) return undefined;
    for (const { happening, after } of news.changes) {
      this.#heard = after;
      if (happening.type === "trace.started") this.#runStartedAt = after.at;
    }
    return undefined;
  }
}

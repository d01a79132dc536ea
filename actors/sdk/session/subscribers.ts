import type { News } from "../../../projections/news.ts";
import { type Midway, needsWholeFold, noteMidway, PublicEvents } from "../../../projections/pi/event-stream.ts";
import type { PublicEvent } from "../../../projections/pi/events.ts";
import type { SessionState } from "../../../projections/state.ts";
import { type Listener, Listeners } from "../../kernel/index.ts";

/** Those who hear Pi's events. Most sessions have none, so the events are worked out only from when they must be. */
export class Subscribers {
  readonly #listeners: Listeners<PublicEvent>;
  readonly #midway: Midway;
  #events?: PublicEvents;

  constructor(state: SessionState, onError: (error: unknown) => void) {
    this.#midway = { state, replyStarted: false };
    this.#listeners = new Listeners(onError);
  }

  add(listener: Listener<PublicEvent>): () => void {
    this.#events ??= new PublicEvents(this.#midway);
    return this.#listeners.add(listener);
  }

  hear(news: News): Promise<void> | undefined {
    if (!this.#events && news.record && news.changes.some(needsWholeFold))
      this.#events = new PublicEvents(this.#midway);
    const events = this.#events;
    if (events) return this.#listeners.tell(news.delta ? events.ofDelta(news.delta) : events.of(news.changes));
    if (!news.delta) for (const change of news.changes) noteMidway(this.#midway, change);
    return undefined;
  }
}

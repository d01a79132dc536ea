import type { LogRecord } from "../../events/records.ts";
import type { PublicEvent } from "../../projections/pi/events.ts";

/** A listener that returns a promise holds up the loop until that settles. */
export type Listener<Value> = (value: Value) => unknown;

export interface Delivery {
  record?: LogRecord;
  events: readonly PublicEvent[];
  /** Runs once every listener is done with this delivery. */
  proceed?: () => void;
}

/** Hands records and events to their listeners, in order, and lets nothing proceed before they are done. */
export class Barrier {
  readonly recordListeners: Set<Listener<LogRecord>> = new Set();
  readonly eventListeners: Set<Listener<PublicEvent>> = new Set();
  #waiting: Delivery[] = [];
  #draining?: Promise<void>;
  readonly #onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  /** Listeners never run inside this call, so one that sends a command cannot disturb the step that it hears of. */
  push(delivery: Delivery): void {
    this.#waiting.push(delivery);
    this.#draining ??= Promise.resolve().then(() => this.#drain());
  }

  /** Returns the way to stop listening. */
  listen<Value>(listeners: Set<Listener<Value>>, listener: Listener<Value>): () => void {
    listeners.add(listener);
    return (): void => void listeners.delete(listener);
  }

  async drained(): Promise<void> {
    while (this.#draining) await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length) {
      const batch = this.#waiting;
      this.#waiting = [];
      for (const { record, events, proceed } of batch) {
        for (const listener of record ? this.recordListeners : []) {
          const pending = this.#call(listener, record as LogRecord);
          if (pending) await pending;
        }
        for (const event of events) {
          for (const listener of this.eventListeners) {
            const pending = this.#call(listener, event);
            if (pending) await pending;
          }
        }
        proceed?.();
      }
    }
    this.#draining = undefined;
  }

  #call<Value>(listener: Listener<Value>, value: Value): Promise<unknown> | undefined {
    try {
      const result = listener(value) as PromiseLike<unknown> | undefined;
      return typeof result?.then === "function" ? Promise.resolve(result).catch(this.#onError) : undefined;
    } catch (error) {
      this.#onError(error);
      return undefined;
    }
  }
}

/** A listener that returns a promise holds up the loop until that settles. */
export type Listener<Value> = (value: Value) => unknown;

/** Those who hear of something, one after the other. One that throws does not keep it from the rest. */
export class Listeners<Value> {
  readonly #all = new Set<Listener<Value>>();
  readonly #onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  /** Returns the way to stop listening. */
  add(listener: Listener<Value>): () => void {
    this.#all.add(listener);
    return (): void => void this.#all.delete(listener);
  }

  /** Returns a promise only if a listener does, since most hear of every token. */
  tell(values: readonly Value[]): Promise<void> | undefined {
    for (let index = 0; index < values.length; index++) {
      const pending = this.#tellEach(values[index] as Value, this.#all.values());
      if (pending) return pending.then(() => this.tell(values.slice(index + 1)));
    }
    return undefined;
  }

  #tellEach(value: Value, listeners: Iterator<Listener<Value>>): Promise<void> | undefined {
    for (let next = listeners.next(); !next.done; next = listeners.next()) {
      try {
        const result = next.value(value) as PromiseLike<unknown> | undefined;
        if (typeof result?.then === "function")
          return Promise.resolve(result)
            .catch(this.#onError)
            .then(() => this.#tellEach(value, listeners));
      } catch (error) {
        this.#onError(error);
      }
    }
    return undefined;
  }
}

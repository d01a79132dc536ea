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
    const waits = this.#waits(values);
    const first = waits.next();
    return first.done ? undefined : this.#awaitRest(first.value, waits);
  }

  async #awaitRest(first: Promise<unknown>, rest: Iterable<Promise<unknown>>): Promise<void> {
    await first;
    for (const wait of rest) await wait;
  }

  *#waits(values: readonly Value[]): Generator<Promise<unknown>> {
    for (const value of values)
      for (const listener of this.#all) {
        try {
          const result = listener(value) as PromiseLike<unknown> | undefined;
          if (typeof result?.then === "function") yield Promise.resolve(result).catch(this.#onError);
        } catch (error) {
          this.#onError(error);
        }
      }
  }
}

const FRAME_MS = 33;

/** Calls `draw` once for any number of changes. With nothing to draw it holds no timer. */
export class Frames {
  readonly #draw: () => void;
  #timer: NodeJS.Timeout | undefined;
  #immediate: NodeJS.Immediate | undefined;
  #dueAt = Number.POSITIVE_INFINITY;
  #drawnAt = 0;

  constructor(draw: () => void) {
    this.#draw = draw;
  }

  /** For what changes by itself: no sooner than `intervalMs` after the last frame. */
  soon(intervalMs: number = FRAME_MS): void {
    this.#at(this.#drawnAt + intervalMs);
  }

  /** For a spinner or a countdown. */
  after(delayMs: number): void {
    this.#at(performance.now() + delayMs);
  }

  /** For a key: as soon as the input at hand has been read. */
  next(): void {
    this.#immediate ??= setImmediate(() => this.now());
  }

  now(): void {
    this.cancel();
    this.#drawnAt = performance.now();
    this.#draw();
  }

  cancel(): void {
    clearTimeout(this.#timer);
    clearImmediate(this.#immediate);
    this.#immediate = undefined;
    this.#dueAt = Number.POSITIVE_INFINITY;
  }

  #at(time: number): void {
    if (time >= this.#dueAt) return;
    clearTimeout(this.#timer);
    this.#dueAt = time;
    this.#timer = setTimeout(() => this.now(), Math.max(0, Math.ceil(time - performance.now())));
  }
}

import { CURSOR } from "./terminal/painter.ts";
import type { Focusable } from "./widgets/focusable.ts";
import { drawOverlay, type Placement } from "./widgets/overlay.ts";

export interface Overlay {
  component: Focusable;
  /** Asked for each frame. */
  placement(): Placement;
  isHidden?: boolean;
  /** Takes the keyboard, or leaves it, whatever the placement says. */
  hasFocus?: boolean;
}

/** What has been opened over the usual screen: panels in the editor's place, and overlays above everything. */
export class Layers {
  readonly #changed: () => void;
  #panels: Focusable[] = [];
  #overlays: Overlay[] = [];

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** The newest panel. Older ones wait behind it. */
  get panel(): Focusable | undefined {
    return this.#panels.at(-1);
  }

  /**
   * Shows a panel until it calls `done` or `signal` aborts, and resolves with what it passed. Cancelling is
   * `done(undefined)`.
   */
  open<Result>(
    build: (done: (result?: Result) => void) => Focusable,
    signal?: AbortSignal,
  ): Promise<Result | undefined> {
    if (signal?.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      let isDone = false;
      let panel: Focusable | undefined;
      const cancel = (): void => done();
      const done = (result?: Result): void => {
        isDone = true;
        signal?.removeEventListener("abort", cancel);
        this.#panels = this.#panels.filter((other) => other !== panel);
        this.#changed();
        resolve(result);
      };
      panel = build(done);
      if (isDone) return;
      signal?.addEventListener("abort", cancel);
      this.#panels.push(panel);
      this.#changed();
    });
  }

  /** Returns the way to remove it. Adding one again brings it to the front. */
  addOverlay(overlay: Overlay): () => void {
    const remove = (): void => {
      this.#overlays = this.#overlays.filter((other) => other !== overlay);
      this.#changed();
    };
    remove();
    this.#overlays.push(overlay);
    return remove;
  }

  focusedOverlay(columns: number, rows: number): Overlay | undefined {
    return this.#visible(columns, rows).findLast((overlay) => overlay.hasFocus ?? !overlay.placement().nonCapturing);
  }

  drawOverlays(screen: string[], columns: number): string[] {
    if (this.#overlays.length === 0) return screen;
    const hasFocus = this.focusedOverlay(columns, screen.length) !== undefined;
    const rows = screen.map((row) => (hasFocus ? row.replace(CURSOR, "") : row));
    for (const overlay of this.#visible(columns, rows.length))
      drawOverlay(rows, columns, (width) => overlay.component.render(width), overlay.placement());
    return rows;
  }

  #visible(columns: number, rows: number): Overlay[] {
    return this.#overlays.filter(
      (overlay) => !overlay.isHidden && (overlay.placement().visible?.(columns, rows) ?? true),
    );
  }
}

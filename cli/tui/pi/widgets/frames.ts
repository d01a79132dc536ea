import { CancellableLoader, type Component, Container, Spacer, Text, type TUI } from "@earendil-works/pi-tui";
import type { Theme } from "../../theme/theme.ts";
import { ink } from "../component-themes.ts";
import { keyHint } from "../keys.ts";

/** A line across the whole width. */
export class DynamicBorder implements Component {
  readonly #colour: (text: string) => string;

  constructor(colour: (text: string) => string = ink("border")) {
    this.#colour = colour;
  }

  invalidate(): void {}

  render(width: number): string[] {
    return [this.#colour("─".repeat(Math.max(1, width)))];
  }
}

/** A spinner and a message between two lines. Unless it is told otherwise, Esc aborts its `signal`. */
export class BorderedLoader extends Container {
  readonly #loader: CancellableLoader;
  readonly #isCancellable: boolean;

  constructor(tui: TUI, _theme: Theme, message: string, { cancellable = true }: { cancellable?: boolean } = {}) {
    super();
    this.#isCancellable = cancellable;
    this.#loader = new CancellableLoader(tui, ink("accent"), ink("muted"), message);
    const hint = cancellable ? [new Text(keyHint("tui.select.cancel", "cancel"), 1, 0)] : [];
    for (const child of [new DynamicBorder(), this.#loader, new Spacer(1), ...hint, new DynamicBorder()])
      this.addChild(child);
  }

  get signal(): AbortSignal {
    return this.#loader.signal;
  }

  set onAbort(listener: (() => void) | undefined) {
    this.#loader.onAbort = listener;
  }

  handleInput(data: string): void {
    if (this.#isCancellable) this.#loader.handleInput(data);
  }

  dispose(): void {
    this.#loader.dispose();
  }
}

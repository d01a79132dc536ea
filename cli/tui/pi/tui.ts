import type { OverlayHandle, TuiInputListener } from "@earendil-works/pi-tui";
import type { ExtensionHost } from "../../../actors/pi/index.ts";
import type { App } from "../app.ts";
import type { Placement } from "../widgets/overlay.ts";
import { type ForeignComponent, guardOf } from "./guest.ts";
import type { Guests } from "./guests.ts";
import type { Overlays } from "./overlays.ts";

const nothing = (): void => {};

function terminalOf(app: App): object {
  const { terminal } = app.stage.screen;
  return {
    get columns(): number {
      return terminal.columns;
    },
    get rows(): number {
      return terminal.rows;
    },
    kittyProtocolActive: false,
    // Modes that an extension switches off would be reprise's own, such as the mouse's.
    write: (data: string): void => terminal.write(data.replace(/\x1b\[\?[\d;]+[hl]/g, "")),
    setTitle: (title: string): void => app.attention.setTitle(title),
    drainInput: (): Promise<void> => terminal.drain(),
    clearScreen: (): void => terminal.redraw(),
    ...{ hideCursor: nothing, showCursor: nothing, setProgress: nothing, setProgramStatus: nothing },
  };
}

/** What components get as `tui`: the part of pi-tui's `TUI` that has a meaning on reprise's screen. */
export class Tui {
  readonly mode = "fullscreen";
  readonly terminal: object;
  readonly children: readonly never[] = [];
  readonly #app: App;
  readonly #host: ExtensionHost;
  readonly #guests: Guests;
  readonly #overlays: Overlays;
  readonly #listeners = new Map<TuiInputListener, (data: string) => ReturnType<TuiInputListener>>();

  constructor(app: App, host: ExtensionHost, guests: Guests, overlays: Overlays) {
    this.#app = app;
    this.#host = host;
    this.#guests = guests;
    this.#overlays = overlays;
    this.terminal = terminalOf(app);
  }

  readonly requestRender = (isForced?: boolean): void => {
    const { screen } = this.#app.stage;
    if (isForced === true) screen.terminal.redraw();
    else screen.requestRender();
  };

  renderNow(): void {
    this.#app.stage.screen.frames.next();
  }

  invalidate(): void {
    this.#guests.invalidate();
  }

  /** Hands the terminal to another program, until `start`. */
  stop(): void {
    this.#app.stage.screen.terminal.leave();
  }

  start(): void {
    this.#app.stage.screen.terminal.enter();
  }

  showOverlay(component: ForeignComponent, options?: Placement): OverlayHandle {
    return this.#overlays.show(component, guardOf(this.#host), () => options);
  }

  hideOverlay(): void {
    this.#overlays.hideNewest();
  }

  hasOverlay(): boolean {
    return this.#overlays.isAnyVisible;
  }

  setFocus(component: ForeignComponent | null): void {
    this.#overlays.focus(component);
  }

  getFocusedComponent(): object | null {
    const { layers, ownEditor } = this.#app.stage;
    return this.#guests.focused?.component ?? layers.panel ?? ownEditor;
  }

  getShowHardwareCursor(): boolean {
    return true;
  }

  setShowHardwareCursor(): void {}

  setClearOnShrink(): void {}

  addInputListener(listener: TuiInputListener): () => void {
    const guard = guardOf(this.#host);
    const remove = (): void => this.removeInputListener(listener);
    this.#listeners.set(listener, (data) => guard("onTerminalInput", () => listener(data), remove));
    return remove;
  }

  removeInputListener(listener: TuiInputListener): void {
    this.#listeners.delete(listener);
  }

  /** What is left of some input once every listener has had it. */
  readonly filterInput = (given: string): string | undefined => {
    let data = given;
    for (const listener of [...this.#listeners.values()]) {
      const answer = listener(data);
      if (answer?.consume) return undefined;
      data = answer?.data ?? data;
    }
    return this.#guests.intercept(data) ? undefined : data;
  };
}

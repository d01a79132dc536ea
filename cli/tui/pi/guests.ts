import type { TuiMouseEvent, TuiMouseEventType } from "@earendil-works/pi-tui";
import { type MouseEvent, parseMouse } from "../input/key.ts";
import { keybindings } from "../input/keybindings.ts";
import type { Stage } from "../stage.ts";
import { type ForeignComponent, type Guard, Guest, isKeyRelease, type Seat } from "./guest.ts";

/** So many of Ctrl+C in a row close a component that will not close by itself. */
const PRESSES_TO_EVICT = 3;
/** The kitty keyboard flags, with and without reports of released keys. */
const [REPORT_RELEASES, REPORT_PRESSES] = ["\x1b[=7u", "\x1b[=5u"];

/** Every component that extensions have on screen, and the input that reaches them past the usual routes. */
export class Guests {
  readonly #stage: Stage;
  #all: Guest[] = [];
  #pressed: { guest: Guest; at: MouseEvent } | undefined;
  #frame: string[] = [];
  #interrupts = 0;
  #reportsReleases = false;

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  admit<Component extends ForeignComponent>(component: Component, guard: Guard, seat: Seat): Guest<Component> {
    if (typeof component?.render !== "function") throw new Error("A component needs a render method.");
    const guest: Guest<Component> = new Guest(component, guard, {
      ...seat,
      leave: (): void => {
        this.#all = this.#all.filter((other) => other !== guest);
        seat.leave();
        this.#changed();
      },
    });
    this.#all.push(guest);
    this.#changed();
    return guest;
  }

  find(component: unknown): Guest | undefined {
    return this.#all.find((guest) => guest.component === component);
  }

  get focused(): Guest | undefined {
    return this.#all.findLast((guest) => guest.hasKeyboard);
  }

  /** The screen as it is now, in which a guest can be found. A guest that asks while it draws gets an earlier one. */
  frame(): string[] {
    const { columns, rows } = this.#stage.screen.terminal;
    if (!this.#all.some((guest) => guest.isDrawing)) this.#frame = this.#stage.render(columns, rows);
    return this.#frame;
  }

  invalidate(): void {
    for (const guest of this.#all) guest.use("invalidate", (component) => component.invalidate?.());
  }

  removeAll(): void {
    for (const guest of this.#all) guest.remove();
  }

  /** Returns whether the input is dealt with. */
  intercept(data: string): boolean {
    if (this.#all.length === 0) return false;
    const mouse = parseMouse(data);
    if (mouse) return this.#point(mouse);
    const { focused } = this;
    if (isKeyRelease(data)) {
      focused?.handleInput(data);
      return true;
    }
    const { layers, screen } = this.#stage;
    const isHeld = focused && (layers.panel ?? layers.focusedOverlay(screen.terminal.columns, screen.terminal.rows));
    this.#interrupts = isHeld && keybindings.matches(data, "app.clear") ? this.#interrupts + 1 : 0;
    if (this.#interrupts < PRESSES_TO_EVICT) return false;
    focused?.remove();
    return true;
  }

  #changed(): void {
    this.#interrupts = 0;
    const isWanted = this.#all.some(({ component }) => component.wantsKeyRelease);
    if (isWanted !== this.#reportsReleases && this.#stage.screen.terminal.isEntered)
      this.#stage.screen.terminal.write(isWanted ? REPORT_RELEASES : REPORT_PRESSES);
    this.#reportsReleases = isWanted;
    this.#stage.requestRender();
  }

  /** Whoever is under a press gets the drag and the release too. */
  #point(mouse: MouseEvent): boolean {
    const { action, column, row, alt } = mouse;
    const pressed = action === "drag" || action === "release" ? this.#pressed : undefined;
    const candidates = pressed ? [pressed.guest] : action === "drag" || action === "release" ? [] : this.#all;
    if (action === "press") this.#pressed = undefined;
    if (!candidates.some(({ component }) => component.handleMouse)) return false;
    const frame = this.frame();
    for (const guest of candidates.toReversed()) {
      const bounds = guest.boundsIn(frame);
      if (!bounds) continue;
      const { width, height } = bounds;
      const [x, y] = [column - bounds.col, row - bounds.row];
      if (!pressed && (x < 0 || y < 0 || x >= width || y >= height)) continue;
      const send = (type: TuiMouseEventType, more?: Partial<TuiMouseEvent>): boolean => {
        const place = { x, y, screenX: column, screenY: row, width, height };
        const event = { type, button: "left", shift: false, ctrl: false, alt, ...place, ...more } as const;
        const result = guest.use("handleMouse", (component) => component.handleMouse?.(event));
        return Boolean(result?.handled || result?.capture || result?.focus);
      };
      if (action === "wheelUp" || action === "wheelDown")
        return send("wheel", { button: "none", wheelDelta: action === "wheelUp" ? -1 : 1 });
      if (action === "press") this.#pressed = { guest, at: mouse };
      const isTaken = send(action);
      const isClick = action === "release" && pressed?.at.column === column && pressed.at.row === row;
      return (isClick && send("click", { clickCount: 1 })) || isTaken;
    }
    return false;
  }
}

import type { OverlayBounds, Component as PiComponent } from "@earendil-works/pi-tui";
import type { Extension, ExtensionHost } from "../../../actors/pi/index.ts";
import { CURSOR } from "../terminal/painter.ts";
import { safeRow } from "../text/inert.ts";
import { sliceColumns } from "../text/row.ts";
import { visibleWidth } from "../text/width.ts";
import { theme } from "../theme/theme.ts";
import type { Focusable } from "../widgets/focusable.ts";
import { tuneToolkit } from "./toolkit.ts";

export type ForeignComponent = PiComponent & { focused?: boolean; dispose?(): void };

/** Runs an extension's code. If that throws, the extension is named, `onFailure` runs, and there is no result. */
export type Guard = <Result>(doing: string, code: () => Result, onFailure?: () => void) => Result | undefined;

export function guardOf(host: ExtensionHost, extension: Extension | undefined = host.running()): Guard {
  // A callback from a socket or an event emitter may have lost track of its extension.
  const author = extension ?? ({ path: "An extension" } as Extension);
  return <Result>(doing: string, code: () => Result, onFailure?: () => void): Result | undefined => {
    let result: Result | undefined;
    void host.attempt(author, doing, () => {
      try {
        result = code();
        return result;
      } catch (error) {
        onFailure?.();
        throw error;
      }
    });
    return result;
  };
}

const FAKE_CURSOR = /(\x1b_pi:c\x07)?\x1b_pi:fc\x07(.*?)\x1b_pi:\/fc\x07/g;

/** A safe row that keeps its cursor. Where the terminal's own stands, no second one is painted. */
function drawnRow(given: string, width: number): string {
  if (!given.includes("\x1b_")) return safeRow(given, width);
  const row = given.replace(FAKE_CURSOR, (_, real, cell) => (real ? real + cell : theme.inverse(cell)));
  const safe = safeRow(row, width);
  const at = row.indexOf(CURSOR);
  if (at < 0) return safe;
  const column = Math.min(width - 1, visibleWidth(safeRow(row.slice(0, at), width)));
  return sliceColumns(safe, 0, column) + CURSOR + sliceColumns(safe, column);
}

/** What a guest needs of the place that shows it. */
export interface Seat {
  /** Takes it off the screen. */
  leave(): void;
  hasKeyboard?(): boolean;
}

export function isKeyRelease(data: string): boolean {
  return /^\x1b\[[\d:]*;\d+:3[;\d]*[A-Za-z~]$/.test(data);
}

let guestsMade = 0;

/** An extension's component on reprise's screen. Its rows are made safe, and it is removed if it throws. */
export class Guest<Component extends ForeignComponent = ForeignComponent> implements Focusable {
  readonly component: Component;
  isDrawing = false;
  readonly #guard: Guard;
  readonly #seat: Seat;
  /** Takes no room, and shows where in a frame the first row has come to stand. */
  readonly #marker = `\x1b_guest:${guestsMade++}\x07`;
  #isGone = false;
  #theme = theme;
  /** Each row of the last frame, by its source. Most do not change. */
  #last = { width: 0, height: 0, rows: new Map<string, string>() };

  constructor(component: Component, guard: Guard, seat: Seat) {
    this.component = component;
    this.#guard = guard;
    this.#seat = seat;
  }

  /** Calls the component, unless it is gone. */
  use<Result>(doing: string, code: (component: Component) => Result): Result | undefined {
    if (this.#isGone) return undefined;
    const { component } = this;
    tuneToolkit();
    const call = (): Result => {
      if ("focused" in component) component.focused = this.hasKeyboard;
      return code(component);
    };
    return this.#guard(doing, call, () => this.remove());
  }

  render(width: number): string[] {
    this.isDrawing = true;
    const given = this.use("render", (component) => {
      if (this.#theme !== theme) component.invalidate?.();
      this.#theme = theme;
      return component.render(width).map(String);
    });
    this.isDrawing = false;
    const known = this.#last.width === width ? this.#last.rows : undefined;
    const rows = new Map(given?.map((row) => [row, known?.get(row) ?? drawnRow(row, width)]));
    this.#last = { width, height: given?.length ?? 0, rows };
    return given?.map((row, index) => (index === 0 ? this.#marker : "") + rows.get(row)) ?? [];
  }

  boundsIn(frame: readonly string[]): OverlayBounds | undefined {
    const row = frame.findIndex((text) => text.includes(this.#marker));
    const [before] = frame[row]?.split(this.#marker) ?? [];
    const { width, height } = this.#last;
    return before === undefined ? undefined : { row, col: visibleWidth(before), width, height };
  }

  get hasKeyboard(): boolean {
    return this.#seat.hasKeyboard?.() ?? false;
  }

  handleInput(data: string): void {
    if (isKeyRelease(data) && !this.component.wantsKeyRelease) return;
    this.use("handleInput", (component) => component.handleInput?.(data));
  }

  remove(): void {
    if (this.#isGone) return;
    this.#isGone = true;
    this.#seat.leave();
    this.#guard("dispose", () => this.component?.dispose?.());
  }
}

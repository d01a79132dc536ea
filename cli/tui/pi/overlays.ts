import type { OverlayBounds, OverlayHandle } from "@earendil-works/pi-tui";
import type { Overlay } from "../layers.ts";
import type { Stage } from "../stage.ts";
import type { Placement } from "../widgets/overlay.ts";
import type { ForeignComponent, Guard, Guest } from "./guest.ts";
import type { Guests } from "./guests.ts";

interface Shown {
  guest: Guest;
  handle: OverlayHandle;
  /** What the extension has said of the keyboard, above the placement. */
  wantsKeyboard?: boolean;
}

/** The overlays of extensions, behind Pi's handles. */
export class Overlays {
  readonly #stage: Stage;
  readonly #guests: Guests;
  #shown: Shown[] = [];

  constructor(stage: Stage, guests: Guests) {
    this.#stage = stage;
    this.#guests = guests;
  }

  get focused(): Overlay | undefined {
    const { columns, rows } = this.#stage.screen.terminal;
    return this.#stage.layers.focusedOverlay(columns, rows);
  }

  get isAnyVisible(): boolean {
    return this.#shown.some(({ handle }) => !handle.isHidden());
  }

  hideNewest(): void {
    this.#shown.at(-1)?.handle.hide();
  }

  /** Gives the keyboard to an overlay, or back to what is under them. A part of a component gets it from its whole. */
  focus(component: unknown): void {
    const target = this.#shown.find(({ guest }) => guest.component === component);
    const { ownEditor, layers } = this.#stage;
    const isBelow = !component || component === ownEditor || component === layers.panel || this.#guests.find(component);
    if (target) target.handle.focus();
    else if (isBelow) for (const shown of this.#shown) shown.wantsKeyboard = false;
    this.#stage.requestRender();
  }

  show(
    component: ForeignComponent,
    guard: Guard,
    place: () => Placement | undefined,
    onGone?: () => void,
  ): OverlayHandle {
    const { layers, requestRender } = this.#stage;
    let remove = (): void => {};
    let panelBelow = layers.panel;
    const isFocused = (): boolean => this.focused === overlay;
    const guest = this.#guests.admit(component, guard, {
      hasKeyboard: isFocused,
      leave: (): void => {
        this.#shown = this.#shown.filter((other) => other !== shown);
        remove();
        onGone?.();
      },
    });
    const guarded = <Result>(code: () => Result): Result | undefined =>
      guard("overlayOptions", code, () => guest.remove());
    const overlay: Overlay = {
      component: guest,
      placement(): Placement {
        const given = guarded(place) ?? {};
        return { ...given, visible: (...size): boolean => guarded(() => given.visible?.(...size)) ?? true };
      },
      // A question that opens later must be answerable.
      get hasFocus(): boolean | undefined {
        return layers.panel && layers.panel !== panelBelow ? false : shown.wantsKeyboard;
      },
    };
    const handle: OverlayHandle = {
      hide: (): void => guest.remove(),
      isFocused,
      isHidden: (): boolean => overlay.isHidden ?? false,
      setHidden(isHidden): void {
        overlay.isHidden = isHidden;
        requestRender();
      },
      focus: (): void => {
        if (!this.#shown.includes(shown)) return;
        for (const other of this.#shown) other.wantsKeyboard &&= undefined;
        shown.wantsKeyboard = true;
        panelBelow = layers.panel;
        remove = layers.addOverlay(overlay);
      },
      unfocus: (options): void => {
        shown.wantsKeyboard = false;
        if (options) this.focus(options.target);
        requestRender();
      },
      getBounds: (): OverlayBounds | undefined => guest.boundsIn(this.#guests.frame()),
    };
    const shown: Shown = { guest, handle };
    this.#shown.push(shown);
    remove = layers.addOverlay(overlay);
    return handle;
  }
}

import type { OverlayHandle } from "@earendil-works/pi-tui";
import type { Placement } from "../widgets/overlay.ts";
import { type ForeignComponent, type Guest, guardOf } from "./guest.ts";
import { keybindingsManager } from "./keys.ts";
import { liveTheme } from "./theme.ts";
import type { Venue } from "./venue.ts";

type Factory = (
  ...given: [tui: object, theme: object, keybindings: object, done: (result?: unknown) => void]
) => ForeignComponent | Promise<ForeignComponent>;

interface Options {
  overlay?: boolean;
  overlayOptions?: Placement | (() => Placement);
  onHandle?(handle: OverlayHandle): void;
}

function showPanel({ stage, guests, overlays, host }: Venue, component: ForeignComponent, onGone: () => void): void {
  const closing = new AbortController();
  const guest: Guest = guests.admit(component, guardOf(host), {
    hasKeyboard: (): boolean => stage.layers.panel === guest && !overlays.focused,
    leave(): void {
      closing.abort();
      onGone();
    },
  });
  void stage.layers.open(() => guest, closing.signal);
}

/** `ctx.ui.custom`. A component that is removed before it is done gives undefined. */
export async function showCustom(venue: Venue, factory: Factory, options: Options = {}): Promise<unknown> {
  const { app, stage, host, guests, overlays, tui } = venue;
  const guard = guardOf(host);
  // In the middle of a run, a key that was meant for the editor must not answer it.
  if (!app.session.isIdle) await stage.typingPause();
  let finish = (_result?: unknown): void => {};
  let isDone = false;
  const result = new Promise((resolve) => {
    finish = (value): void => {
      isDone = true;
      resolve(value);
    };
  });
  let component: ForeignComponent | undefined;
  component = await factory(tui, liveTheme, keybindingsManager, (value) => {
    finish(value);
    guests.find(component)?.remove();
  });

  if (isDone || host.ended.aborted) {
    guard("dispose", () => component?.dispose?.());
    finish();
  } else if (options.overlay) {
    const { overlayOptions = { width: (component as Placement).width } } = options;
    const place = typeof overlayOptions === "function" ? overlayOptions : (): Placement => overlayOptions;
    const handle = overlays.show(component, guard, place, finish);
    guard("onHandle", () => options.onHandle?.(handle));
  } else showPanel(venue, component, finish);
  return app.session.isIdle ? result : app.attention.whileAsking(result);
}

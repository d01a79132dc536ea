import type { ExtensionHost } from "../../../actors/pi/index.ts";
import type { App } from "../app.ts";
import type { Stage } from "../stage.ts";
import type { Guests } from "./guests.ts";
import type { Overlays } from "./overlays.ts";
import type { Tui } from "./tui.ts";

/** The screen, as it is shared by the extensions of one session. */
export interface Venue {
  readonly app: App;
  readonly stage: Stage;
  readonly host: ExtensionHost;
  readonly guests: Guests;
  readonly overlays: Overlays;
  readonly tui: Tui;
  /** Undoes something when these extensions end. */
  onEnd(undo: () => void): void;
}

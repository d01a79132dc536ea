import { createRequire } from "node:module";
import type * as PiTui from "@earendil-works/pi-tui";
import { shippedPath } from "../../../tools/shipped-path.ts";
import { keybindingsManager } from "./keys.ts";

type Toolkit = Pick<typeof PiTui, "setKeybindings" | "setCapabilityOverrides">;

const ENTRY = shippedPath("dist/pi-tui.entry.cjs");
const { cache } = createRequire(ENTRY);
let isTuned = false;

/** Gives pi-tui the user's keys, and has it name images in place of drawing them. It never loads the library. */
export function tuneToolkit(toolkit: Toolkit | undefined = cache[ENTRY]?.exports): void {
  if (isTuned || !toolkit) return;
  isTuned = true;
  toolkit.setKeybindings(keybindingsManager as unknown as PiTui.KeybindingsManager);
  toolkit.setCapabilityOverrides({ images: null });
}

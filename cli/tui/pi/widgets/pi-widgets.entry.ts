// The names of Pi's coding-agent package that draw. It loads when an extension first uses one, in any mode.
import { setCapabilityOverrides, setKeybindings } from "@earendil-works/pi-tui";
import { copyText } from "../../system/clipboard.ts";
import type { Terminal } from "../../terminal/terminal.ts";
import type { ColorMode } from "../../theme/colour.ts";
import { theme } from "../../theme/theme.ts";
import type { Appearance, Palette } from "../../theme/tokens.ts";
import { ExtensionTheme } from "../theme.ts";
import { tuneToolkit } from "../toolkit.ts";

export { getEditorTheme, getSelectListTheme, getSettingsListTheme } from "../component-themes.ts";
export { keyHint, keyText, rawKeyHint } from "../keys.ts";
export { CustomEditor } from "./custom-editor.ts";
export * from "./dialogs.ts";
export * from "./frames.ts";
export * from "./items.ts";
export * from "./text.ts";

tuneToolkit({ setKeybindings, setCapabilityOverrides });

type Colours = Partial<Palette["colors"]>;

/** A theme from colours in code. Those that are left out are as in the theme in use. */
export class Theme extends ExtensionTheme {
  constructor(fg: Colours, bg: Colours, mode: ColorMode, about: { name?: string; appearance?: Appearance } = {}) {
    const { name = "custom", appearance = theme.appearance } = about;
    super({ name, appearance, colors: { ...theme.palette.colors, ...fg, ...bg } }, mode);
  }
}

/** Pi needs this call before anything is drawn. reprise always has a theme. */
export function initTheme(): void {}

export function copyToClipboard(text: string): Promise<void> {
  const write = (sequence: string): void => {
    if (!process.stdout.isTTY) throw new Error("There is no clipboard to copy to.");
    process.stdout.write(sequence);
  };
  return copyText({ write } as Terminal, text);
}

import type { EditorTheme, SelectListTheme, SettingsListTheme } from "@earendil-works/pi-tui";
import { theme } from "../theme/theme.ts";
import type { ThemeColor } from "../theme/tokens.ts";

/** Colours text with whatever theme is in use when it is called. */
export function ink(token: ThemeColor): (text: string) => string {
  return (text): string => theme.fg(token, text);
}

export function getSelectListTheme(): SelectListTheme {
  const [accent, muted] = [ink("accent"), ink("muted")];
  return { selectedPrefix: accent, selectedText: accent, description: muted, scrollInfo: muted, noMatch: muted };
}

export function getSettingsListTheme(): SettingsListTheme {
  return {
    label: (text, isSelected): string => theme.fg(isSelected ? "accent" : "text", text),
    value: (text, isSelected): string => theme.fg(isSelected ? "accent" : "muted", text),
    description: ink("dim"),
    cursor: theme.fg("accent", "❯ "),
    hint: ink("dim"),
  };
}

export function getEditorTheme(): EditorTheme {
  return { borderColor: ink("borderMuted"), selectList: getSelectListTheme() };
}

import { UserError } from "../../../events/common/errors.ts";
import { DARK, LIGHT, TERMINAL } from "./palettes.ts";
import type { Appearance, Palette } from "./tokens.ts";

/** The palettes of some theme files, and a message for each file that could not be used. */
export async function loadThemes(paths: readonly string[]): Promise<{ palettes: Palette[]; problems: string[] }> {
  return paths.length === 0 ? { palettes: [], problems: [] } : (await import("./theme-file.ts")).readThemeFiles(paths);
}

export function themeNames(custom: readonly Palette[] = []): string[] {
  return [...new Set([TERMINAL, DARK, LIGHT, ...custom].map(({ name }) => name))];
}

/** The palette for a `theme` setting: a name, `system`, or a `light/dark` pair. `appearance` is the terminal's. */
export function choosePalette(
  setting: string | undefined,
  appearance: Appearance | undefined,
  custom: readonly Palette[] = [],
): Palette {
  const [light = "", dark = light] = (setting || "system").split("/");
  const name = (appearance === "light" ? light : dark).trim();
  if (name === "system") return appearance ? { ...(appearance === "light" ? LIGHT : DARK), name } : TERMINAL;
  const found = [...custom, DARK, LIGHT].find((palette) => palette.name === name);
  if (!found) throw new UserError(`There is no theme "${name}". The themes are: ${themeNames(custom).join(", ")}.`);
  return found;
}

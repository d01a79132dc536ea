import type { ThinkingLevel } from "../../../events/model.ts";
import { type ColorMode, colourSequence, detectColorMode } from "./colour.ts";
import { TERMINAL } from "./palettes.ts";
import { type Appearance, BACKGROUNDS, FOREGROUNDS, type Palette, type ThemeBg, type ThemeColor } from "./tokens.ts";

/** Styles nest: where an inner one ends, the outer one takes up again. */
function styled(open: string, close: string, text: string): string {
  if (open === "" || text === "") return text;
  if (!text.includes("\x1b")) return open + text + close;
  return open + text.replaceAll(close, close + open).replaceAll("\x1b[0m", `\x1b[0m${open}`) + close;
}

/** A palette, made ready for one terminal. Its methods are those that Pi's extensions call. */
export class Theme {
  readonly name: string;
  readonly appearance: Appearance;
  readonly palette: Palette;
  readonly #mode: ColorMode;
  readonly #sequences: Record<string, string> = {};

  constructor(palette: Palette, mode: ColorMode = detectColorMode()) {
    this.name = palette.name;
    this.appearance = palette.appearance;
    this.palette = palette;
    this.#mode = mode;
    for (const token of FOREGROUNDS) this.#sequences[token] = colourSequence(palette.colors[token], 38, mode);
    for (const token of BACKGROUNDS) this.#sequences[token] = colourSequence(palette.colors[token], 48, mode);
  }

  fg(token: ThemeColor, text: string): string {
    return styled(this.getFgAnsi(token), "\x1b[39m", text);
  }

  /** A selection or a match is inverted where it has no colour to show it. */
  bg(token: ThemeBg, text: string): string {
    const open = this.getBgAnsi(token);
    if (open === "" && (token === "selectedBg" || token === "searchMatchBg")) return this.inverse(text);
    return styled(open, "\x1b[49m", text);
  }

  bold(text: string): string {
    return styled("\x1b[1m", "\x1b[22m", text);
  }

  italic(text: string): string {
    return styled("\x1b[3m", "\x1b[23m", text);
  }

  underline(text: string): string {
    return styled("\x1b[4m", "\x1b[24m", text);
  }

  inverse(text: string): string {
    return styled("\x1b[7m", "\x1b[27m", text);
  }

  strikethrough(text: string): string {
    return styled("\x1b[9m", "\x1b[29m", text);
  }

  getFgAnsi(token: ThemeColor): string {
    return this.#sequences[token] ?? "";
  }

  getBgAnsi(token: ThemeBg): string {
    return this.#sequences[token] ?? "";
  }

  getColorMode(): ColorMode {
    return this.#mode;
  }

  getThinkingBorderColor(level: ThinkingLevel): (text: string) => string {
    const token = `thinking${level.charAt(0).toUpperCase()}${level.slice(1)}` as ThemeColor;
    return (text): string => this.fg(token, text);
  }

  getBashModeBorderColor(): (text: string) => string {
    return (text): string => this.fg("bashMode", text);
  }
}

/** The theme in use. Read it while rendering; whatever keeps rows compares it by identity. */
export let theme: Theme = new Theme(TERMINAL);

export function setTheme(next: Theme): void {
  theme = next;
}

import type { Color, TextAttributes } from "@earendil-works/pi-tui";
import { convertLchToLab, convertOklabToRgb, serializeHex } from "culori/fn";
import { colourSequence } from "../theme/colour.ts";
import { Theme, theme } from "../theme/theme.ts";
import { BACKGROUNDS, type Colour, type ThemeBg, type ThemeColor, type ThemeToken } from "../theme/tokens.ts";

interface Style extends TextAttributes {
  fg?: ThemeColor | Color;
  bg?: ThemeBg | Color;
}

const ATTRIBUTES = ["bold", "dim", "italic", "underline", "inverse", "strikethrough"] as const;

function fromPi(color: Color): Colour {
  if (color.kind === "indexed") return color.index;
  return serializeHex(
    color.kind === "rgb"
      ? { mode: "rgb", r: color.r / 255, g: color.g / 255, b: color.b / 255 }
      : convertOklabToRgb(convertLchToLab(color)),
  );
}

function toPi(colour: Colour): Color {
  if (typeof colour === "number") return { kind: "indexed", index: colour };
  const channel = (at: number): number => Number.parseInt(colour.slice(at, at + 2), 16);
  return { kind: "rgb", r: channel(1), g: channel(3), b: channel(5) };
}

/** A theme with the members that only extensions use. */
export class ExtensionTheme extends Theme {
  /** Where a token is the terminal's own colour, this is a guess. */
  get colors(): Record<ThemeToken, Color> {
    const [ink, paper] = this.appearance === "dark" ? ["#e5e5e5", "#000000"] : ["#000000", "#ffffff"];
    const entries = Object.entries(this.palette.colors).map(([token, colour]) => {
      const guess = BACKGROUNDS.includes(token as ThemeBg) ? paper : ink;
      return [token, toPi(colour === "" ? guess : colour)];
    });
    return Object.fromEntries(entries);
  }

  dim(text: string): string {
    return `\x1b[2m${text}\x1b[22m`;
  }

  style(text: string, { fg, bg, ...attributes }: Style): string {
    const paint = (inner: string, color: Color | undefined, layer: 38 | 48): string => {
      const open = color && colourSequence(fromPi(color), layer, this.getColorMode());
      return open ? `${open}${inner}\x1b[${layer + 1}m` : inner;
    };
    const plain = ATTRIBUTES.reduce((inner, name) => (attributes[name] ? this[name](inner) : inner), text);
    const inked = typeof fg === "string" ? this.fg(fg, plain) : paint(plain, fg, 38);
    return typeof bg === "string" ? this.bg(bg, inked) : paint(inked, bg, 48);
  }
}

let current: { base: Theme; extended: ExtensionTheme } | undefined;

/** Extensions keep the theme that they are given, so this one always answers as the theme in use. */
export const liveTheme: ExtensionTheme = new Proxy(Object.create(ExtensionTheme.prototype), {
  get(_, name: keyof ExtensionTheme): unknown {
    if (current?.base !== theme)
      current = { base: theme, extended: new ExtensionTheme(theme.palette, theme.getColorMode()) };
    const member = current.extended[name];
    return typeof member === "function" ? member.bind(current.extended) : member;
  },
});

import { readFileSync } from "node:fs";
import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { converter, formatHex, modeOkhsl, modeOklch, modeRgb, useMode as register, toGamut } from "culori/fn";
import { parseConfig } from "../../../events/common/config-text.ts";
import { messageOf, UserError } from "../../../events/common/errors.ts";
import { oneOf } from "../../../events/schema.ts";
import { appearanceOfBackground } from "./colour.ts";
import { BACKGROUNDS, type Colour, FOREGROUNDS, type Palette, type ThemeToken } from "./tokens.ts";

for (const mode of [modeRgb, modeOklch, modeOkhsl]) register(mode);

const FALLBACKS: Partial<Record<ThemeToken, ThemeToken>> = {
  scrollbarTrack: "muted",
  scrollbarThumb: "text",
  searchMatchBg: "selectedBg",
  searchMatchText: "text",
  thinkingMax: "thinkingXhigh",
};
const TOKENS = [...FOREGROUNDS, ...BACKGROUNDS];

const Value = Type.Union([Type.String(), Type.Integer({ minimum: 0, maximum: 255 })]);
export const ThemeFile = Type.Object({
  name: Type.String({ minLength: 1 }),
  appearance: Type.Optional(oneOf("dark", "light")),
  vars: Type.Optional(Type.Record(Type.String(), Value)),
  colors: Type.Object(
    Object.fromEntries(TOKENS.map((token) => [token, FALLBACKS[token] ? Type.Optional(Value) : Value])),
    {
      additionalProperties: false,
    },
  ),
});
export type ThemeFile = Static<typeof ThemeFile>;

/** Hex, `oklch()` or `okhsl()` as `#rrggbb`. */
function hexOf(text: string): string | undefined {
  // CSS has no okhsl(), but its numbers are written like those of hsl().
  const okhsl = /^okhsl\(\s*([-+\d.]+)(?:deg)?\s+([\d.]+%?)\s+([\d.]+%?)\s*\)$/i.exec(text);
  if (okhsl) {
    const [h = 0, s = 0, l = 0] = okhsl
      .slice(1)
      .map((part) => Number.parseFloat(part) / (part.endsWith("%") ? 100 : 1));
    return formatHex({ mode: "okhsl", h, s, l });
  }
  if (/^#([\da-f]{3}){1,2}$/i.test(text)) return formatHex(text);
  const colour = /^oklch\(/i.test(text) ? converter("oklch")(text.toLowerCase()) : undefined;
  return colour && formatHex(toGamut("rgb", "oklch")(colour));
}

function resolve(file: ThemeFile, token: ThemeToken, path: string): Colour {
  const fail = (cause: string): never => {
    throw new UserError(`${path}: "colors.${token}" ${cause}`);
  };
  const vars = new Map(Object.entries(file.vars ?? {}));
  const seen = new Set<string>();
  let value = (file.colors[token] ?? file.colors[FALLBACKS[token] ?? token]) as Colour;
  while (typeof value === "string" && vars.has(value)) {
    if (seen.has(value)) fail(`goes round in a circle: ${[...seen, value].join(" → ")}`);
    seen.add(value);
    value = vars.get(value) as Colour;
  }
  if (typeof value === "number" || value === "") return value;
  return hexOf(value.trim()) ?? fail(`is "${value}", which is neither a colour nor a name in "vars"`);
}

/** Reads a theme in Pi's format. */
export function parseTheme(bytes: Uint8Array, path: string): Palette {
  const file = parseConfig(bytes, ThemeFile, path);
  if (file.name === "system" || file.name.includes("/"))
    throw new UserError(`${path}: a theme's name cannot be "system" or hold a "/"`);
  const colors = Object.fromEntries(TOKENS.map((token) => [token, resolve(file, token, path)])) as Palette["colors"];
  const panel = String(colors.userMessageBg);
  const appearance = file.appearance ?? (panel.startsWith("#") ? appearanceOfBackground(panel) : "dark");
  return { name: file.name, appearance, colors };
}

/** Of two themes with one name, the first is kept. */
export function readThemeFiles(paths: readonly string[]): { palettes: Palette[]; problems: string[] } {
  const palettes: Palette[] = [];
  const problems: string[] = [];
  for (const path of paths) {
    try {
      const palette = parseTheme(readFileSync(path), path);
      if (palettes.some(({ name }) => name === palette.name))
        problems.push(`${path}: another theme is already named "${palette.name}"`);
      else palettes.push(palette);
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  return { palettes, problems };
}

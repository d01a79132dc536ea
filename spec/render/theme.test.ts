import { expect, test } from "vitest";
import { choosePalette, loadThemes } from "../../cli/tui/theme/choose.ts";
import { detectAppearance, detectColorMode } from "../../cli/tui/theme/colour.ts";
import { DARK, LIGHT, TERMINAL } from "../../cli/tui/theme/palettes.ts";
import { Theme } from "../../cli/tui/theme/theme.ts";
import { parseTheme } from "../../cli/tui/theme/theme-file.ts";
import { emulated } from "./support.ts";

const file = (colors: object, more: object = {}) =>
  JSON.stringify({ name: "mine", colors: { ...DARK.colors, ...colors }, ...more }, null, 2);
const read = (text: string | Buffer) => parseTheme(Buffer.from(text), "mine.json");

test("a theme file takes every form of colour", () => {
  const colors = {
    accent: "#0af",
    border: "oklch(62.8% 0.2577 29.23)",
    success: "okhsl(0 0% 100%)",
    error: 39,
    warning: "a",
    muted: "",
  };
  expect(read(file({ ...colors, scrollbarTrack: undefined }, { vars: { a: "b", b: "#123456" } })).colors).toMatchObject(
    {
      ...{ accent: "#00aaff", border: "#ff0000", success: "#ffffff", error: 39, warning: "#123456" },
      ...{ muted: "", scrollbarTrack: "" },
    },
  );
});

test("a theme file reads the same with a BOM, CRLF, comments and a trailing comma, or in UTF-16", () => {
  const saved = `\ufeff// mine\n${file({}).replace(/\n}$/, ",\n}")}`.replaceAll("\n", "\r\n");
  expect(read(saved)).toEqual(read(file({})));
  expect(read(Buffer.from(saved, "utf16le"))).toEqual(read(file({})));
});

test.each([
  [file({ accent: undefined }), /mine\.json, line 3: "colors\.accent" is missing/],
  [file({ accent: "blu" }), /mine\.json: "colors\.accent" is "blu", which is neither/],
  [file({ accent: "oklch(bad)" }), /"colors\.accent" is "oklch\(bad\)"/],
  [file({ accent: "a" }, { vars: { a: "b", b: "a" } }), /circle: a → b → a/],
  [file({ accent: 256 }), /line 4: "colors\.accent" is wrong/],
  [file({ acent: 1 }), /"colors\.acent" is not a known field/],
  [file({}, { name: "a/b" }), /name cannot/],
])("a faulty theme is refused with its cause and place (%#)", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("a theme file that cannot be read is reported, not thrown", async () => {
  expect(await loadThemes(["no-such-theme.json"])).toEqual({
    palettes: [],
    problems: [expect.stringContaining("no-such-theme.json")],
  });
});

test("the setting and the terminal's background choose the palette", () => {
  const light = detectAppearance("rgb:ffff/ffff/eeee", {});
  expect([light, detectAppearance("", { COLORFGBG: "15;0" }), detectAppearance("", {})]).toEqual([
    "light",
    "dark",
    undefined,
  ]);
  expect(choosePalette(undefined, light).colors).toEqual(LIGHT.colors);
  expect(choosePalette("system", undefined)).toBe(TERMINAL);
  expect(choosePalette("light/mine", "dark", [read(file({}))]).name).toBe("mine");
  expect(() => choosePalette("nope", light)).toThrow('There is no theme "nope". The themes are: system, dark, light.');
});

test("colours are true, rounded to 256, or left out, as the environment says", () => {
  const palette = { ...DARK, colors: { ...DARK.colors, error: "#ff0000", dim: "#303030" } };
  const inked = (env: NodeJS.ProcessEnv, token: "error" | "dim" = "error") =>
    new Theme(palette, detectColorMode(env)).fg(token, "x");
  expect(inked({ COLORTERM: "truecolor" })).toBe("\x1b[38;2;255;0;0mx\x1b[39m");
  expect([inked({}), inked({}, "dim")]).toEqual(["\x1b[38;5;196mx\x1b[39m", "\x1b[38;5;236mx\x1b[39m"]);
  expect(inked({ NO_COLOR: "1", COLORTERM: "truecolor" })).toBe("x");
  expect(new Theme(DARK, "none").bg("selectedBg", "x")).toBe("\x1b[7mx\x1b[27m");
});

test("an outer colour takes up again after an inner one", async () => {
  const theme = new Theme(DARK, "truecolor");
  const screen = await emulated([theme.fg("error", `a${theme.fg("success", "b")}c`)], 5);
  expect([0, 1, 2].map((x) => screen.cell(x, 0).getFgColor())).toEqual([0xf2837f, 0x8fcf8a, 0xf2837f]);
});

test("the example theme loads", async () => {
  expect(await loadThemes(["examples/themes/dusk.json"])).toMatchObject({ palettes: [{ name: "dusk" }], problems: [] });
});

import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ACTIONS } from "../../cli/tui/input/actions.ts";
import { canonicalKey, matchesKey, parseKey, parseMouse, parsePaste } from "../../cli/tui/input/key.ts";
import { Keybindings } from "../../cli/tui/input/keybindings.ts";
import { InputSplitter } from "../../cli/tui/input/splitter.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function split(...reads: string[]) {
  const pieces: string[] = [];
  const splitter = new InputSplitter((piece) => pieces.push(piece));
  for (const read of reads) splitter.write(read);
  vi.runAllTimers();
  return pieces;
}

test.each([
  ["enter", ["\r", "\x1b[13u", "\x1bOM", "\x1b[57414u", "\x1b[13;129u"]],
  ["shift+enter", ["\x1b[13;2u", "\x1b[27;2;13~"]],
  ["alt+enter", ["\x1b\r", "\x1b[13;3u", "\x1b[27;3;13~"]],
  ["alt+up", ["\x1b[1;3A", "\x1b\x1b[A", "\x1b\x1bOA"]],
  ["esc", ["\x1b", "\x1b[27u", "\x1b[27;1u"]],
  ["ctrl+c", ["\x03", "\x1b[99;5u", "\x1b[27;5;99~", "\x1b[99;69u", "\x1b[1089::99;5u"]],
  ["ctrl+j", ["\n", "\x1b[106;5u"]],
  ["shift+ctrl+p", ["\x1b[112:80;6u", "\x1b[27;6;80~", "\x1b[80;6u"]],
  ["shift+tab", ["\x1b[Z", "\x1b[9;2u"]],
  ["shift+l", ["L", "\x1b[27;2;76~"]],
  ["ctrl+-", ["\x1f", "\x1b[45;5u"]],
  ["ctrl+_", ["\x1b[45:95;6u", "\x1b[27;6;95~"]],
  ["ctrl+alt+]", ["\x1b\x1d", "\x1b[93;7u"]],
  ["alt+backspace", ["\x1b\x7f", "\x1b[127;3u"]],
  ["ctrl+pageUp", ["\x1b[5;5~"]],
  ["home", ["\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~"]],
  ["f5", ["\x1b[15~"]],
  ["super+k", ["\x1b[107;9u"]],
])("%s is known in each form that terminals send", (name, forms) => {
  for (const form of forms) {
    expect(split(form)).toEqual([form]);
    expect(matchesKey(form, name), JSON.stringify(form)).toBe(true);
  }
});

test("text arrives once, whether as itself or as a report, and shortcuts and releases type nothing", () => {
  const typed = (input: string) => split(input).flatMap((piece) => parseKey(piece).text ?? []);
  expect(typed("é日😀 ")).toEqual(["é", "日", "😀", " "]);
  expect(typed("\x1b[1089u\x1b[97:65;2u\x1b[27;2;33~\x1b[32;2u\x1b[57400u")).toEqual(["с", "A", "!", " ", "1"]);
  expect(typed("\x1b[97;1:3u\x1b[1089::99;5u\x1bb\x1b[57441;2u\x1b[?62;22c\x1b[99999999u")).toEqual([]);
});

test("a Dvorak shortcut goes by its letter, not by its place", () => {
  expect(parseKey("\x1b[106::99;5u").names).toEqual(["ctrl+j"]);
});

test("the pieces are the same wherever the reads divide them", () => {
  const piece = fc.constantFrom(
    ...["a", "\x1b[A", "\x1b[13;2u", "\x1b[<64;3;3M", "\x1b]11;rgb:00/00/00\x1b\\", "\x1bb", "\x1bOP"],
    "\x1b[200~one\r\x1b[Atwo\x1b[201~",
  );
  fc.assert(
    fc.property(fc.array(piece), fc.array(fc.nat(120)), (pieces, cuts) => {
      const all = pieces.join("");
      const edges = [0, ...cuts.toSorted((a, b) => a - b), 1e6];
      expect(split(...edges.slice(1).map((end, index) => all.slice(edges[index], end)))).toEqual(pieces);
    }),
    { seed: 1 },
  );
});

test("two Escs in one read are two keys", () => {
  expect(split("\x1b\x1b")).toEqual(["\x1b", "\x1b"]);
});

test("lines that come in one read are a paste, but a line and its Enter are typing", () => {
  expect(split("one\rtwo\r").map(parsePaste)).toEqual(["one\ntwo\n"]);
  expect(split("ok\r")).toEqual(["o", "k", "\r"]);
});

test("a paste whose end never comes is delivered, and keys work again", () => {
  expect(split("\x1b[200~half of it").map(parsePaste)).toEqual(["half of it"]);
});

test("mouse reports that share a read with a key all arrive", () => {
  const pieces = split("\x1b[<64;3;4M\x1b[<0;1;1Mx\x1b[<32;5;1M\x1b[<0;5;1m");
  expect(pieces.map((piece) => parseMouse(piece)?.action)).toEqual(["wheelUp", "press", undefined, "drag", "release"]);
});

test("every default key is a key", () => {
  const keys = Object.values(ACTIONS).flatMap(([list]) => list.split(" ").filter(Boolean));
  expect(keys.filter((key) => !canonicalKey(key))).toEqual([]);
});

test("a configured value replaces the default, an empty list disables, and a mistake is named and keeps the default", () => {
  const keys = new Keybindings();
  const problems = keys.configure({
    $schema: "x",
    "app.exit": "Ctrl+Q",
    "app.suspend": [],
    "app.clear": ["ctrl+banana"],
    "app.nothing": "a",
  });
  expect(problems).toEqual(['"app.clear": "ctrl+banana" is not a key', '"app.nothing" is not an action']);
  expect([keys.matches("\x11", "app.exit"), keys.matches("\x04", "app.exit")]).toEqual([true, false]);
  expect([keys.matches("\x1a", "app.suspend"), keys.matches("\x03", "app.clear")]).toEqual([false, true]);
});

test("a key of reprise's own yields to the user's use of it, and Pi's keys do not", () => {
  const keys = new Keybindings();
  keys.configure({ "app.session.resume": ["Ctrl+R", "ctrl+o"] });
  expect([keys.keys("app.history.search"), keys.keys("app.tools.expand")]).toEqual([[], ["ctrl+o"]]);
});

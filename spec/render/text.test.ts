import fc from "fast-check";
import { expect, test } from "vitest";
import { inert, inertLine, safeRow } from "../../cli/tui/text/inert.ts";
import { overlay, sliceColumns, spread, truncate, truncateStart } from "../../cli/tui/text/row.ts";
import { graphemes, stripStyles, visibleWidth } from "../../cli/tui/text/width.ts";
import { breakLine, wrap } from "../../cli/tui/text/wrap.ts";
import { bare, emulated } from "./support.ts";

const pieces = [
  "a",
  "word",
  " ",
  "  ",
  "日本",
  "。",
  "😀",
  "👨‍👩‍👧",
  "e\u0301",
  "\x1b[1m",
  "\x1b[38;2;1;2;3m",
  "\x1b[0m",
];
const styledLine = fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: "max" }).map((parts) => parts.join(""));

test.each([
  ["abc", 3],
  ["日本語", 6],
  ["한글", 4],
  ["\u1112\u1161\u11ab", 2],
  ["e\u0301", 1],
  ["😀✅🚀", 6],
  ["❤️", 2],
  ["❤", 1],
  ["👨‍👩‍👧", 2],
  ["👍🏽", 2],
  ["🇯🇵", 2],
  ["1️⃣", 2],
  ["a\u200bb", 2],
  ["\x1b[31mred\x1b[0m \x1b]8;;https://a.test\x07link\x1b]8;;\x07", 8],
])("%j is %i columns wide", (text, width) => {
  expect(visibleWidth(text)).toBe(width);
});

test("long text is split into the same characters as short text", () => {
  const text = "a👨‍👩‍👧🇯🇵🇫🇷e\u0301日".repeat(300);
  expect(graphemes(text)).toEqual(Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment));
});

test("lines break between words, beside wide characters, and inside a word only when it must", () => {
  expect(wrap("one two three", 7)).toEqual(["one two", "three"]);
  expect(wrap("abcdefghij k", 4)).toEqual(["abcd", "efgh", "ij k"]);
  expect(wrap("これは文。です", 8)).toEqual(["これは", "文。です"]);
  expect(wrap("    indentedword", 10)).toEqual(["    indent", "edword"]);
});

test("wrapped rows fit, and lose nothing but the spaces at their breaks", () => {
  fc.assert(
    fc.property(styledLine, fc.integer({ min: 2, max: 30 }), (line, width) => {
      const rows = wrap(line, width);
      expect(Math.max(...rows.map(visibleWidth))).toBeLessThanOrEqual(width);
      expect(stripStyles(rows.join("")).replaceAll(" ", "")).toBe(stripStyles(line).replaceAll(" ", ""));
      expect(breakLine(line, width).join("")).toBe(line);
      expect(rows).toHaveLength(wrap(stripStyles(line), width).length);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a style goes on over a break and ends with its row", async () => {
  const rows = wrap("\x1b[1;38;5;200mone two", 4);
  const screen = await emulated(rows.slice(1), 10);
  expect([screen.lines, screen.cell(0, 0).getFgColor(), !!screen.cell(0, 0).isBold()]).toEqual([["two"], 200, true]);
  expect(screen.isClean).toBe(true);
});

test("a slice is exactly as wide as was asked", () => {
  fc.assert(
    fc.property(styledLine, fc.nat(20), fc.nat(20), (line, from, count) => {
      const expected = Math.max(0, Math.min(count, visibleWidth(line) - from));
      expect(visibleWidth(sliceColumns(line, from, from + count))).toBe(expected);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("rows are cut, spread and overlaid by columns", () => {
  const rows = [
    truncate("日本語です", 6),
    truncateStart("/a/long/path", 6),
    spread("left side", "R", 7),
    overlay("日本語", 1, "x"),
  ];
  expect(bare(rows)).toEqual(["日本 …", "…/path", "left… R", " x本語"]);
});

test("outside text keeps its words and loses its controls", () => {
  expect(inert("a\x1b]0;title\x07\tb\x1b[2J\x9b\r\n{bold}\u202e")).toBe("a    b\n{bold}\ufffd");
  expect(inertLine("one\r\ntwo")).toBe("one two");
});

test("an extension's row keeps colours and links, and nothing else", async () => {
  const link = "\x1b]8;;https://a.test\x07";
  const row = safeRow(`\x1b[31m${link}red\x1b]52;c;eA==\x07\x1b[5A\x1b_Gf=1\x1b\\\nand far too long`, 10);
  const screen = await emulated([row], 10);
  expect(row).toContain(link);
  expect(screen).toMatchObject({ lines: ["red and f…"], obeyed: [], isClean: true });
  expect(screen.cell(0, 0).getFgColor()).toBe(1);
});

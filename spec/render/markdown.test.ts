import fc from "fast-check";
import { Lexer } from "marked";
import { beforeAll, expect, test, vi } from "vitest";
import { Markdown } from "../../cli/tui/markdown/markdown.ts";
import { visibleWidth } from "../../cli/tui/text/width.ts";
import { theme } from "../../cli/tui/theme/theme.ts";
import { bare, emulated, numbered, ready } from "./support.ts";

beforeAll(ready);

const drawn = (source: string, width = 40) => bare(new Markdown(source).render(width));

function streamed(source: string, step: number, width = 40) {
  const markdown = new Markdown();
  for (let end = step; end < source.length + step; end += step) {
    markdown.growTo(source.slice(0, end));
    markdown.rows(width);
  }
  return markdown.render(width);
}

test("headings, lists, quotes and code are drawn without their marks", () => {
  expect(drawn("# Title\nSome **bold** `code`.\n\n3. one\n   - [x] in\n4. two\n\n> said\n\n```ts\nlet a\n```")).toEqual(
    [
      ...["Title", "", "Some bold code.", ""],
      ...["3. one", "   ◦ [✓] in", "4. two", ""],
      ...["▎ said", "", "╭─ ts", "│ let a", "╰─"],
    ],
  );
});

test("what only looks like markup stays as it was written", () => {
  const text = "Vec<T> in __init__, ~5 or ~6 and a_b_c, 2 * 3 * 4 <b> 2*3*4 HEAD~1 HEAD~3";
  expect(drawn("[tests]: failed\n\n[tests]: passed", 80)).toEqual(["[tests]: failed", "", "[tests]: passed"]);
  expect(drawn(text, 80)).toEqual([text]);
});

test("code is highlighted across lines, and an unknown language is left plain", () => {
  const rows = new Markdown("```js\n/* one\ntwo */ return\n```\n```nosuch\nreturn\n```").render(40);
  expect(rows[2]).toContain(`${theme.getFgAnsi("syntaxComment")}two */`);
  expect(rows[2]).toContain(`${theme.getFgAnsi("syntaxKeyword")}return`);
  expect(rows[6]).not.toContain(theme.getFgAnsi("syntaxKeyword"));
});

test("a table lines up with wide characters, wraps its cells, and becomes records where it cannot fit", async () => {
  const table = "| Name | Count |\n|---|--:|\n| 日本語 and more words | 7 |";
  const screen = await emulated(new Markdown(table).render(24), 24);
  expect(screen.lines.slice(1, 5)).toEqual([
    "│ Name         │ Count │",
    "├──────────────┼───────┤",
    "│ 日本語 and   │     7 │",
    "│ more words   │       │",
  ]);
  expect(screen.cell(23, 3).getChars()).toBe("│");
  expect(drawn(table, 18)).toEqual(["Name: 日本語 and", "more words", "Count: 7"]);
});

test("a link shows its address, and only the web can be clicked", () => {
  const [row] = new Markdown("[docs](https://a.test/x) [run](file:///bin/sh)").render(80);
  expect(bare([row!])).toEqual(["docs (https://a.test/x) run (file:///bin/sh)"]);
  expect(row!.match(/\x1b\]8;;[^\x07]+/g)).toEqual(["\x1b]8;;https://a.test/x"]);
});

test("a control character written as an entity is not decoded", async () => {
  const rows = new Markdown(
    "*a* &#27;]0;title&#7; [x](https://a.test/&#27;&#7;) <https://b.test/&#27;c> `&#27;c` ![&#27;c](u)",
  ).render(200);
  expect(rows.join("").replace(/\x1b\[[\d;]*m|\x1b\]8;;[!-~]*\x07/g, "")).not.toMatch(/[\x00-\x1f]/);
});

const block = fc.constantFrom(
  "# Title",
  "Title\n---",
  "Some *words* that go on for long enough to wrap, with 日本語 in them.",
  "- a\n- b\n  - c",
  "1. one\n\n2. two\n   ```sh\n   ls\n\n   pwd\n   ```",
  "> quote\nlazy",
  "```py\ndef f():\n\n    return 1\n```",
  "| a | b |\n|---|---|\n| 1 | 2 |",
  "    indented",
  "***",
);
const document = fc
  .array(fc.tuple(block, fc.constantFrom("\n", "\n\n", "\n\n\n")), { maxLength: 8 })
  .map((parts) => parts.flat().join(""));

test("streamed in pieces of any size, Markdown ends as if it had come whole, and always fits", () => {
  fc.assert(
    fc.property(document, fc.integer({ min: 1, max: 20 }), fc.integer({ min: 8, max: 60 }), (source, step, width) => {
      const rows = streamed(source, step, width);
      expect(rows).toEqual(new Markdown(source).render(width));
      expect(Math.max(0, ...rows.map(visibleWidth))).toBeLessThanOrEqual(width);
    }),
    { seed: 1, numRuns: 150 },
  );
});

const lines = numbered(3000);
const words = lines.join(" ").replaceAll("line ", "w");
test.each([
  [
    "code block",
    `\`\`\`js\n${lines.join("\n")}\n\`\`\`\nEnd`,
    ["╭─ js", ...lines.map((line) => `│ ${line}`), "╰─", "", "End"],
  ],
  ["list", lines.map((line) => `1. ${line}`).join("\n"), lines.map((line, n) => `${n + 1}. ${line}`)],
  ["quote", lines.map((line) => `> ${line}`).join("\n"), lines.map((line) => `▎ ${line}`)],
  ["run of lines", lines.join("\n"), lines],
  [
    "code block in a list",
    `- a\n  \`\`\`\n${lines.map((line) => `  ${line}\n`).join("")}  \`\`\`\n- b`,
    ["• a", "  ╭─", ...lines.map((line) => `  │ ${line}`), "  ╰─", "• b"],
  ],
  ["paragraph", words, words.match(/\S.{0,39}(?= |$)/g)],
  ["word", "x".repeat(20_000), Array(500).fill("x".repeat(40))],
])("a huge %s streams without a seam, and is never read again whole", (_, source, expected) => {
  const lex = vi.spyOn(Lexer.prototype, "lex");
  expect(bare(streamed(source, 997))).toEqual(expected);
  expect(Math.max(...lex.mock.calls.map(([text]) => text.length))).toBeLessThan(6000);
  lex.mockRestore();
  expect(drawn(source)).toEqual(expected);
});

test("a paragraph crowded with marks is shown as it was written", () => {
  const source = "_a* *b* ".repeat(450).trim();
  expect(drawn(source).join(" ")).toBe(source);
});

test("a huge table keeps every row", () => {
  const rows = drawn(`| n | m |\n|---|---|\n${lines.map((line) => `| ${line} | x |`).join("\n")}`);
  expect(rows.flatMap((row) => /^│ (line \d+) +│ x │$/.exec(row)?.[1] ?? [])).toEqual(lines);
});

test.each([">", "- ", "[", "*a ", "`", "> - ", "|a", "1. ", "*"])(
  "thousands of %j are drawn within the width",
  (mark) => {
    const rows = drawn(`${mark.repeat(20_000)} end`);
    expect(Math.max(...rows.map(visibleWidth))).toBeLessThanOrEqual(40);
    expect(rows.join("")).toMatch(/end\W*$/);
  },
);

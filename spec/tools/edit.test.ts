import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { editedBytes } from "../../tools/edit/edit.ts";
import { SECRET_MASK } from "../../tools/secrets.ts";
import { workspace } from "./workspace.ts";

test.each([
  ["CRLF and a BOM stay", "\ufeffa\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "\ufeffa\r\nx\r\ny\r\nc\r\n"],
  ["mixed endings stay", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nx\nd", "A\r\nb\nc\r\nx\r\nd\n"],
  ["new lines after the last take its ending", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
  ["CRLF in the edit yields to an LF file", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"],
  ["an edit may stop inside a CRLF", "a\r\nb\r\n", "a\r", "x\r", "x\r\nb\r\n"],
  ["an edit of endings alone is taken at its word", "a\r\nb\r\n", "a\r\nb\r\n", "a\nb\n", "a\nb\n"],
  ["CR endings stay", "a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"],
  ["dollar signs are plain", "a b\n", "a", "$&$1", "$&$1 b\n"],
  ["a loose match changes only its range", "‘x’ \nsay(“hi”)  \n— ½ \n", 'say("hi")', "bye()", "‘x’ \nbye()  \n— ½ \n"],
  ["repeated lines keep their typography", "“a”  \nb\n“c”\n", '"a"\nb\n"c"', '"a"\nB\n"c"', "“a”  \nB\n“c”\n"],
  ["accents may be stored apart", "e\u0301 cafe\u0301 = 1\n", "café = 1", "bar", "e\u0301 bar\n"],
  ["Hangul may be stored apart", `${"각 가".normalize("NFD")}!`, "가!", "x", `${"각".normalize("NFD")} x`],
  [
    "indentation that is missing is added",
    "{\n    if a:\n      b\n}",
    "if a:\n  b\n",
    "if c:\n\n  d\n",
    "{\n    if c:\n\n      d\n}",
  ],
  ["indentation that is too much is removed", "a\r\n  b\r\n", "  a\n    b", "  a\n    c", "a\r\n  c\r\n"],
  ["spaces stand for tabs", "\ta\n\t\tb\n", "    a\n        b", "    a\n            c", "\ta\n\t\t\tc\n"],
  ["uneven indentation is no match", "  a\n  b\n", "a\n    b", "x", "  a\n  b\n"],
  ["indentation does not choose between two places", "\ta\n\tb\n  a\n  b\n", "a\nb", "x", "\ta\n\tb\n  a\n  b\n"],
  ["an exact match beats a loose twin", 'f("a")\nf(“a”)\n', 'f("a")', "g()", "g()\nf(“a”)\n"],
])("%s", async (_, before, oldText, newText, after) => {
  const { edit, text } = workspace({ f: before });
  await edit("f", oldText, newText);
  expect(text("f")).toBe(after);
});

test.each([
  ["Windows-1252", (text: string) => Buffer.from(`\x81${text}`, "latin1")],
  ["UTF-16LE", (text: string) => Buffer.from(`\ufeff\ud800${text}`, "utf16le")],
  ["UTF-16BE", (text: string) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ["UTF-8 with a stray byte", (text: string) => Buffer.concat([Buffer.from([0xff]), Buffer.from(text)])],
])("%s keeps its other bytes", async (_, encode) => {
  const { edit, bytes } = workspace({ f: encode("café\r\nné = 1\r\n") });
  await edit("f", "né = 1", "né = 2\nà = 3");
  expect(bytes("f")).toEqual(encode("café\r\nné = 2\r\nà = 3\r\n"));
});

test.each([
  [[["x", "y"]], /edits\[0\].oldText occurs more than once \(lines 1, 3\)/],
  [
    [
      ["caf", "tea"],
      ["nope", ""],
    ],
    /edits\[1\].oldText was not found/,
  ],
  [
    [
      ["caf", "1"],
      ["af", "2"],
    ],
    /edits\[0\] and edits\[1\] overlap/,
  ],
  [[["caf", "caf"]], /as it is/],
  [[["caf", "日本"]], /not UTF-8/],
  [[["caf", "\ufffd"]], /not UTF-8/],
  [[["", "y"]], /edits\[0\].oldText/],
])("%j changes nothing and says why", async (pairs, reason) => {
  const f = Buffer.from("x\ncafé\nx\n", "latin1");
  const { call, bytes, changes } = workspace({ f });
  const result = await call("edit", { path: "f", edits: pairs.map(([oldText, newText]) => ({ oldText, newText })) });
  expect([result.isError, result.text, bytes("f"), changes]).toEqual([true, expect.stringMatching(reason), f, []]);
});

test.each([
  { edits: '[{"oldText":"a","newText":"b"}]' },
  { edits: '{"oldText":"a","newText":"b"}' },
  { edits: { oldText: "a", newText: "b" } },
  { edits: [{ oldText: "a", newText: "b", why: "extra" }], oldText: null },
  { oldText: "a", newText: "b" },
  { old_string: "a", new_string: "b" },
])("%j is understood", async (args) => {
  const { call, text } = workspace({ f: "a" });
  await call("edit", { path: "f", ...args });
  expect(text("f")).toBe("b");
});

test("every edit that misses is shown the nearest text, not the first place of its opening", async () => {
  const f = ["load", "save", "drop"].map((name) => `try {\n  await ${name}(record, 'fast');\n}\n`).join("");
  const olds = [
    'try {\n  await save(record, "fast");',
    "await load(record",
    "await drop(recrod,",
    "quite another thing",
  ];
  const { text } = await workspace({ f }).call("edit", {
    path: "f",
    edits: olds.map((oldText) => ({ oldText, newText: "x" })),
  });
  expect(text).toBe(`Cannot edit f: nothing was changed. Send the other edits again too.
edits[0].oldText was not found. The nearest text is on lines 4-5, and first differs on line 5:
try {
  await save(record, 'fast');

edits[2].oldText was not found. The nearest text is on line 8:
  await drop(record, 'fast');

edits[3].oldText was not found. Nothing in the file is like it.`);
});

test.each([
  ["A=#\nB=#", "B=#\nC=1\nA=# ; moved", "B=key-two\nC=1\nA=key-one ; moved\n"],
  ["B=#", "export RENAMED=#", "A=key-one\nexport RENAMED=key-two\n"],
  ["B=#", "B=#\nCOPY=#", /adds/],
  ["A=", "C=#\nA=", /adds/],
  ["A=#\nB=#", "X=#\nY=#", /which credential/],
  ["=#", "=", /more than once/],
])("a masked %j is found, and keeps its key or is refused", async (oldText, newText, outcome) => {
  const env = "A=key-one\nB=key-two\n";
  const { call, text } = workspace({ env });
  const edit = { oldText: oldText.replaceAll("#", SECRET_MASK), newText: newText.replaceAll("#", SECRET_MASK) };
  const result = await call("edit", { path: "env", ...edit }, { secrets: () => ["key-one", "key-two"] });
  expect(result.text).toMatch(typeof outcome === "string" ? "Made 1 edit" : outcome);
  expect(text("env")).toBe(typeof outcome === "string" ? outcome : env);
});

test("edits through different spellings of a path all land", async () => {
  const keys = [..."abcdefgh"];
  const { edit, text, path } = workspace({ f: keys.map((key) => `${key}=0\n`).join("") });
  await Promise.all(keys.map((key, n) => edit(["f", "./f", path("f")][n % 3]!, `${key}=0`, `${key}=1`)));
  expect(text("f")).toBe(keys.map((key) => `${key}=1\n`).join(""));
});

test("the details show the change with line numbers", async () => {
  const f = Array.from({ length: 30 }, (_, n) => `l${n + 1}\n`).join("");
  const { details } = await workspace({ f }).edit("f", "l7\n", "x\ny\n");
  const context = (from: number) => [0, 1, 2, 3].map((n) => ` ${String(from + n).padStart(2)} l${from + n}`);
  expect(details.diff.split("\n")).toEqual([
    "    ...",
    ...context(3),
    "- 7 l7",
    "+ 7 x",
    "+ 8 y",
    ...context(8),
    "    ...",
  ]);
  expect(details.firstChangedLine).toBe(7);
});

test("any set of edits does what plain replacement does, and its patch applies", () => {
  const newText = fc.string({ unit: fc.constantFrom("z", "é", "\n"), maxLength: 6 });
  const picks = fc.uniqueArray(fc.tuple(fc.nat(79), newText), { minLength: 1, selector: ([line]) => line });
  const property = fc.property(picks, fc.constantFrom("\n", "\r\n"), fc.boolean(), (chosen, ending, endsLine) => {
    const plain = Array.from({ length: 80 }, (_, n) => `<${n}>`).join("\n") + (endsLine ? "\n" : "");
    const edits = chosen.map(([line, text]) => ({ oldText: `<${line}>`, newText: text }));
    const expected = edits.reduce((text, edit) => text.replace(edit.oldText, edit.newText), plain);
    const before = plain.replaceAll("\n", ending);
    const { after, details } = editedBytes(Buffer.from(before), { path: "f", edits });
    expect(after.toString()).toBe(expected.replaceAll("\n", ending));
    expect(applyPatch(before, details.patch, { autoConvertLineEndings: false })).toBe(after.toString());
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { countNewlines, truncateHead, truncateTail } from "../../tools/truncate.ts";
import { workspace } from "./workspace.ts";

const numbered = (count: number) => Array.from({ length: count }, (_, n) => `line ${n + 1}\n`).join("");

test("a small file comes back as it is", async () => {
  const { call } = workspace({ a: "one\r\ntwo", empty: "" });
  expect((await call("read", { path: "a" })).text).toBe("one\r\ntwo");
  expect((await call("read", { path: "empty" })).text).toBe("[The file is empty.]");
});

test("following the offsets gives every line once", async () => {
  const content = numbered(4500) + `${"é😀".repeat(300)}\n`.repeat(200);
  const { call } = workspace({ a: content });
  let seen = "";
  for (let offset = 1; offset; ) {
    const { text } = await call("read", { path: "a", offset });
    const page = text.replace(/\n\[Lines .*\]$/, "");
    expect(Buffer.byteLength(page)).toBeLessThanOrEqual(51_200);
    expect(page.split("\n").length).toBeLessThanOrEqual(2001);
    seen += page;
    offset = Number(/offset=(\d+)/.exec(text)?.[1]);
  }
  expect(seen).toBe(content);
});

test("offset and limit pick lines, and an offset past the end says how long the file is", async () => {
  const { call } = workspace({ a: numbered(10) });
  expect((await call("read", { path: "a", offset: 3, limit: 2 })).text).toBe(
    "line 3\nline 4\n\n[Lines 3-4 of 10. Go on with offset=5.]",
  );
  expect((await call("read", { path: "a", offset: 10, limit: 1 })).text).toBe("line 10\n");
  expect(await call("read", { path: "a", offset: 11 })).toMatchObject({
    isError: true,
    text: expect.stringContaining("has 10 lines"),
  });
});

test("an overlong line is cut between characters, and more of it is shown when it is read alone", async () => {
  const { call } = workspace({ a: `x${"😀".repeat(100_000)}\nnext\n` });
  const { text } = await call("read", { path: "a" });
  expect(text).toMatch(/^x(😀){999}…\nnext\n\n\[Cut for length: line 1\. .*limit=1/u);
  const alone = await call("read", { path: "a", limit: 1 });
  expect(alone.text).toMatch(/^x(😀){12799}\n\n.*offset=2.*cut -b 51198-/u);
});

test("the start of a huge file is read without the rest", async () => {
  const { call, path } = workspace({ log: numbered(2000) });
  fs.truncateSync(path("log"), 64 * 1024 ** 3);
  expect((await call("read", { path: "log", limit: 10 })).text).toBe(
    `${numbered(10)}\n[Lines 1-10. Go on with offset=11.]`,
  );
});

test.each([
  ["UTF-8 with a BOM", Buffer.from("\ufeffcafé €\nb")],
  ["UTF-16LE", Buffer.from("\ufeffcafé €\nb", "utf16le")],
  ["UTF-16BE", Buffer.from("\ufeffcafé €\nb", "utf16le").swap16()],
])("%s reads as text", async (_, a) => {
  expect((await workspace({ a }).call("read", { path: "a" })).text).toBe("café €\nb");
});

test("what is no text file is refused by its kind", async () => {
  const { call, path } = workspace({ "dir/binary": Buffer.from([127, 69, 0, 1]) });
  execFileSync("mkfifo", [path("pipe")]);
  const kinds = {
    "/dev/zero": "device",
    pipe: "a pipe",
    dir: "directory",
    "dir/binary": "binary file",
    no: "not exist",
  };
  for (const [name, kind] of Object.entries(kinds))
    expect(await call("read", { path: name })).toMatchObject({ isError: true, text: expect.stringContaining(kind) });
});

test.each(["GIF is a format\n", "GIF89a is a version of it\n", "BMW makes cars and motorcycles\n"])(
  "%j is text",
  async (a) => expect((await workspace({ a }).call("read", { path: "a" })).text).toBe(a),
);

test("the path as written wins, and other spellings are tried only when it is missing", async () => {
  const files = { "@types/a": "scoped", "types/a": "plain", b: "b", "c\u3000d": "wide", "c d": "narrow" };
  const { call, text } = workspace({ ...files, "Shot 1.02\u202fPM.txt": "shot" });
  const expected = { ...files, "@b": "b", "Shot 1.02 PM.txt": "shot" };
  for (const [path, content] of Object.entries(expected)) expect((await call("read", { path })).text).toBe(content);
  await call("write", { path: "@b", content: "new" });
  expect([text("@b"), text("b")]).toEqual(["new", "b"]);
});

test("other operations take the place of the disk", async () => {
  const read = { access: async () => {}, readFile: async (path: string) => Buffer.from(`remote ${path}`) };
  expect((await workspace({}, { operations: { read } }).call("read", { path: "/x" })).text).toBe("remote /x");
});

test("a cut keeps a true end of the text, within both limits", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "é", "😀", "\n", "\x8a", "\v"), maxLength: 60 });
  const limits = fc.record({ maxLines: fc.integer({ min: 1, max: 8 }), maxBytes: fc.integer({ min: 4, max: 40 }) });
  const property = fc.property(texts, limits, (text, limit) => {
    expect(countNewlines(Buffer.from(text))).toBe(text.split("\n").length - 1);
    const [head, tail] = [truncateHead(text, limit), truncateTail(text, limit)];
    expect(text.startsWith(head.content) && text.endsWith(tail.content)).toBe(true);
    for (const cut of [head, tail]) {
      expect(cut.truncated).toBe(cut.content !== text);
      expect(cut.content === "").toBe(text === "");
      expect(Buffer.byteLength(cut.content)).toBeLessThanOrEqual(limit.maxBytes);
      expect(cut.outputLines).toBeLessThanOrEqual(limit.maxLines);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

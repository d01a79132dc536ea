import * as fs from "node:fs";
import { expect, test } from "vitest";
import { workspace } from "./workspace.ts";

const PROJECT = {
  ".gitignore": "out/\n*.gen.ts\n",
  ".hidden.ts": "--needle\n",
  "src/a.ts": "one\r\n--needle\r\nthree\r\n",
  "src/a.gen.ts": "--needle\n",
  "src/deep/b.css": "--NEEDLE(\n",
  "out/c.ts": "--needle\n",
};

test.each([
  [{ pattern: "--needle$" }, ".hidden.ts:1: --needle\nsrc/a.ts:2: --needle"],
  [{ pattern: "needle", glob: "*.ts", path: "src" }, "src/a.ts:2: --needle"],
  [{ pattern: "needle", glob: "src/**/*.{css,html}", ignoreCase: true }, "src/deep/b.css:1: --NEEDLE("],
  [{ pattern: "needle", glob: "!src" }, ".hidden.ts:1: --needle"],
  [{ pattern: "E(", literal: true }, "src/deep/b.css:1: --NEEDLE("],
  [{ pattern: "needle", path: "src/a.ts", context: 1 }, "src/a.ts-1- one\nsrc/a.ts:2: --needle\nsrc/a.ts-3- three"],
  [{ pattern: "needle", path: "out" }, "out/c.ts:1: --needle"],
  [{ pattern: "absent" }, "No matches."],
  [{ pattern: "café" }, "No matches.\n\n[In a file of a legacy encoding, only ASCII matches.]"],
  [{ pattern: "needle", glob: "*.absent" }, "No matches."],
])("grep %j", async (args, text) => {
  expect((await workspace(PROJECT).call("grep", args)).text).toBe(text);
  expect((await workspace({ ...PROJECT, ".git/x": "--needle" }).call("grep", args)).text).toBe(text);
});

test("grep names a bad pattern or path", async () => {
  const { call } = workspace(PROJECT);
  expect(await call("grep", { pattern: "(" })).toMatchObject({
    isError: true,
    text: expect.stringMatching(/unclosed/),
  });
  expect((await call("grep", { pattern: "a", path: "nope" })).text).toBe("Cannot search nope: it does not exist.");
});

test("grep stops at its limit and cuts long lines between characters", async () => {
  const { call } = workspace({ many: "hit\nmiss\nmiss\nmiss\n".repeat(9), wide: `w${"😀".repeat(9000)}` });
  const { text, details } = await call("grep", { pattern: "hit", limit: 1, context: 1 });
  expect([text, details]).toEqual([
    expect.stringMatching(/^many:1: hit\nmany-2- miss\n\n\[Stopped/),
    { matchLimitReached: 1 },
  ]);
  expect((await call("grep", { pattern: "w" })).text).toBe(`wide:1: w${"😀".repeat(249)}…`);
});

test.each([
  [{ pattern: "*.ts" }, ".hidden.ts\nsrc/a.ts"],
  [{ pattern: "./*.ts" }, ".hidden.ts"],
  [{ pattern: "src/**/*.css" }, "src/deep/b.css"],
  [{ pattern: "deep" }, "src/deep/"],
  [{ pattern: "*", path: "src" }, "src/a.ts\nsrc/deep/\nsrc/deep/b.css"],
  [{ pattern: "*.rs" }, "No files match."],
])("find %j", async (args, text) => {
  expect((await workspace(PROJECT).call("find", args)).text).toBe(text);
});

test("find takes an absolute glob, and says when it stopped early", async () => {
  const { call, path } = workspace(PROJECT);
  expect((await call("find", { pattern: path("src/*.ts") })).text).toBe("src/a.ts");
  expect((await call("find", { pattern: "*", limit: 2 })).text).toMatch(/^.+\n.+\n\n\[Stopped after 2 paths/);
});

test("an ignore file above a repository does not reach into it", async () => {
  const { call } = workspace({ ".gitignore": "*\n", "repo/.git/HEAD": "", "repo/a": "" });
  expect((await call("find", { pattern: "*", path: "repo" })).text).toBe("repo/a");
});

test("ls sorts, marks directories and keeps broken links", async () => {
  const { call, path } = workspace({ "b/x": "", C: "", ".a": "" });
  fs.symlinkSync("gone", path("d"));
  expect((await call("ls", {})).text).toBe(".a\nb/\nC\nd");
  expect((await call("ls", { limit: 1 })).text).toBe(".a\n\n[The first 1 of 4 entries. Raise limit for more.]");
});

test("parentheses and brackets in a folder's name are plain characters", async () => {
  const { call, path } = workspace({ "app/(shop)/[id]/page.tsx": "needle", "app/shop/i/page.ts": "needle" });
  for (const pattern of ["app/(shop)/**/*.tsx", "(shop)/[id]/*.tsx", path("app/(shop)/**/*.tsx"), "*.@(tsx|jsx)"])
    expect((await call("find", { pattern })).text).toBe("app/(shop)/[id]/page.tsx");
  expect((await call("grep", { pattern: "needle", glob: "app/(shop)/**" })).text).toBe(
    "app/(shop)/[id]/page.tsx:1: needle",
  );
});

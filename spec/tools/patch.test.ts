import * as fs from "node:fs";
import { expect, test } from "vitest";
import { workspace } from "./workspace.ts";

const patch = (...lines: string[]) => ({ input: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });

test.each([
  [
    "an anchor picks the place",
    "def a():\n  x\ndef b():\n  x\n",
    "@@ def b():\n-  x\n+  y",
    "def a():\n  x\ndef b():\n  y\n",
  ],
  ["anchors nest", "A\nf\nx\nB\nf\nx\n", "@@ B\n@@ f\n-x\n+y", "A\nf\nx\nB\nf\ny\n"],
  ["hunks follow each other", "x\n1\nx\n", "@@\n 1\n+2\n@@\n-x\n+y", "x\n1\n2\ny\n"],
  ["the end of the file may be named", "x\nx\n", "-x\n+y\n*** End of File", "x\ny\n"],
  ["lines alone are appended", "a", "@@\n+b", "a\nb"],
  ["a BOM, CRLF and typography stay", "\ufeff“a” \r\n\r\nb\r\n", ' "a"\n\n-b\n+c', "\ufeff“a” \r\n\r\nc\r\n"],
  ["indentation follows the file", "\ta\n\tb\n", "     a\n+        c\n     b", "\ta\n\t\tc\n\tb\n"],
])("%s", async (_, f, hunks, after) => {
  const { call, text } = workspace({ f });
  await call("apply_patch", patch("*** Update File: f", hunks));
  expect(text("f")).toBe(after);
});

test("files are added, moved and deleted, and each change is announced", async () => {
  const { call, text, path, changes, cwd } = workspace({ old: "a\n", gone: "b\n" });
  fs.chmodSync(path("old"), 0o755);
  const lines = [
    "*** Add File: d/new",
    "+n",
    "*** Update File: old",
    "*** Move to: d/moved",
    "-a",
    "+c",
    "*** Delete File: gone",
  ];
  await call("apply_patch", patch(...lines, "*** Update File: d/new", " n", "+o"));
  expect([fs.readdirSync(cwd), text("d/new"), text("d/moved")]).toEqual([["d"], "n\no\n", "c\n"]);
  expect(fs.statSync(path("d/moved")).mode & 0o777).toBe(0o755);
  expect(
    changes.map((change) => [change.path.slice(cwd.length), change.before?.toString(), change.after?.toString()]),
  ).toEqual([
    ["/d/new", undefined, "n\no\n"],
    ["/d/moved", undefined, "c\n"],
    ["/old", "a\n", undefined],
    ["/gone", "b\n", undefined],
  ]);
});

test.each([
  ["*** Update File: f\n-const limit = 20;", /Hunk 1 was not found. The nearest text is on line 1:\nconst limit = 10;/],
  ["*** Add File: f\n+x", /not seen its text/],
  ["*** Update File: f\n*** Move to: new", /new exists already/],
  ["*** Delete File: link", /it is a link/],
  ["*** Delete File: f.ts", /These do: f\./],
  ["*** Add File: g\nx", /Line 5 of the patch is wrong/],
])("%j fails the whole patch", async (part, reason) => {
  const { call, changes, path } = workspace({ f: "const limit = 10;\n" });
  fs.symlinkSync("f", path("link"));
  expect((await call("apply_patch", patch("*** Add File: new", "+n", part))).text).toMatch(reason);
  expect(changes).toEqual([]);
});

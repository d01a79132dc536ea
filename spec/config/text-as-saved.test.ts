import { readFileSync } from "node:fs";
import { createMultibyteEncoder } from "@exodus/bytes/multi-byte.js";
import { createSinglebyteEncoder } from "@exodus/bytes/single-byte.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { frontMatterOf } from "../../actors/workspace/resources/markdown-file.ts";
import { imagesNamedIn } from "../../cli/tui/attachments.ts";
import { encodingOf } from "../../tools/files/encoding.ts";
import { makeProject } from "../support/project.ts";
import { workspace } from "../tools/workspace.ts";
import { homeWith } from "./home.ts";

const saved = (text: string, encoding: string) =>
  Buffer.from((encoding.startsWith("windows") ? createSinglebyteEncoder : createMultibyteEncoder)(encoding)(text));
const CODE = "int main(void) {\n  return compute(a, b); /* for the caller */\n}\n".repeat(30);

test.each([
  ["gbk", "这是一段中文注释，用于测试", "用户名"],
  ["shift_jis", "これは日本語のコメントです。表示する", "予定"],
  ["euc-kr", "이것은 한국어 주석입니다", "이름"],
  ["windows-1251", "Ошибка: файл не найден", "Привет"],
  ["windows-1250", "Zażółć gęślą jaźń, proszę", "źle"],
  ["windows-1252", "café €", "thé"],
])("a file in %s is read with a note, and an edit keeps its encoding", async (encoding, comment, more) => {
  const { call, path } = workspace({ f: saved(`${CODE}// ${comment}\nEND\n`, encoding) });
  expect((await call("read", { path: "f", offset: 91 })).text).toMatch(
    new RegExp(`^// ${comment}\nEND\n\n\\[This is not UTF-8. It was read as \\S+, which is a guess.]$`),
  );
  await call("edit", { path: "f", edits: [{ oldText: `${comment}\nEND`, newText: `${comment}\n${more}` }] });
  expect(readFileSync(path("f"))).toEqual(saved(`${CODE}// ${comment}\n${more}\n`, encoding));
});

test("the second byte of a character is not taken for a backslash", async () => {
  const { call } = workspace({ f: saved("これは日本語のコメントです。表示する", "shift_jis") });
  expect((await call("edit", { path: "f", edits: [{ oldText: "\\", newText: "/" }] })).text).toMatch(/not found/);
});

test("whatever encoding is guessed, the text turns back into the same bytes", () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 60, size: "max" }), (array) => {
      const bytes = Buffer.from(array);
      const { toBytes, toUnits } = encodingOf(bytes);
      expect(toBytes(toUnits(bytes))).toEqual(bytes);
    }),
    { seed: 1 },
  );
});

test("piped input, an @file and instructions are decoded alike", async () => {
  const project = await makeProject();
  project.write("old.txt", saved("这是一段中文注释，用于测试", "gbk"));
  project.write("AGENTS.md", saved("これは日本語のコメントです", "shift_jis"));
  await project.run(["-p", "@old.txt", "Go"], { input: saved("Ошибка: файл не найден", "windows-1251") });
  expect(project.texts()[0]).toMatch(/Ошибка: файл не найден.*Windows-1251.*这是一段中文注释.*GB18030/s);
  expect(project.server.requests[0]!.messages[0]!.text).toContain("これは日本語のコメントです");
});

test.each([
  ["description: Tidy. Use for: dead code\nname: a", { description: "Tidy. Use for: dead code", name: "a" }],
  ["argument-hint: [a] [b]\ntools: [x, y]", { "argument-hint": "[a] [b]", tools: ["x", "y"] }],
  ['description: "Fast" isn\'t: safe\n  at all', { description: '"Fast" isn\'t: safe at all' }],
  ["description: `code` first\nglobs: *.ts", { description: "`code` first", globs: "*.ts" }],
])("the front matter %j loads", async (yaml, fields) => {
  expect(await frontMatterOf(`---\n${yaml}\n---\n`, "a.md")).toEqual(fields);
});

test("instructions include the files that they name, once, and not from code", async () => {
  const { contextFiles, warnings } = await homeWith({
    "work/CLAUDE.md": "See @docs/rules.md, `@no.md` and me@no.md. Use @types/node.\n```\n@no.md\n```\n@gone.md",
    "work/docs/rules.md": "NEVER PUSH @more.txt @../CLAUDE.md",
    "work/docs/more.txt": "MORE @rules.md",
    "work/no.md": "UNWANTED",
  }).resources();
  expect(contextFiles[0]!.content.match(/NEVER PUSH|MORE|UNWANTED|See/g)).toEqual(["See", "NEVER PUSH", "MORE"]);
  expect(warnings).toEqual([expect.stringMatching(/includes @gone.md, and there is no such file/)]);
});

test("an include reaches neither out of an untrusted project nor past a deny rule", async () => {
  const project = await makeProject(undefined, { settings: { permissions: { deny: ["read(.env)"] } } });
  project.write("AGENTS.md", "@../key @.env");
  project.write("../key", "OUTSIDE");
  project.write(".env", "DENIED");
  const { stderr } = await project.run(["--no-approve", "-p", "Go"]);
  expect(stderr).toMatch(/without .*key, outside a project.*\n.*without .*\.env, which a rule denies/);
  expect(project.server.requests[0]!.raw.toString()).not.toMatch(/DENIED|OUTSIDE/);
});

test.each([
  ["at 9.41\u202fAM.png", "at\\ 9.41\u202fAM.png look"],
  ["画面\u30001.png", "画面\u30001.png"],
  ["a.png", "見て\u3000a.png"],
])("the dropped image %j is attached", async (name, typed) => {
  const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const { cwd } = homeWith({ [`work/${name}`]: Buffer.from(png, "base64") });
  expect(await imagesNamedIn(typed, cwd)).toHaveLength(1);
});

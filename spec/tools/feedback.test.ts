import { chmodSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Feedback } from "../../tools/feedback/feedback.ts";
import type { ServerSettings } from "../../tools/feedback/servers.ts";
import { bash, call, calling, isAlive } from "../support/helpers.ts";
import { scratchFolder } from "../support/home.ts";
import { needs } from "../support/needs.ts";
import { inOrder, makeProject } from "../support/project.ts";
import { PATIENTLY, workspace } from "./workspace.ts";

const INSTALLED = join(import.meta.dirname, "../../node_modules/.bin");
const SLOW_SERVER = {
  slow: { command: [process.execPath, join(import.meta.dirname, "slow-server.mjs")], extensions: ["txt"] },
};

function project(files: Record<string, string>, settings?: ServerSettings) {
  const cwd = scratchFolder();
  const warnings: string[] = [];
  const feedback = new Feedback({
    cwd,
    settings: () => settings,
    mayUse: () => true,
    warn: (text) => warnings.push(text),
  });
  onTestFinished(() => feedback.checker?.close());
  const box = workspace(files, { cwd, feedback });
  mkdirSync(box.path("node_modules/.bin"), { recursive: true });
  for (const name of ["tsc", "pyright-langserver"])
    symlinkSync(join(INSTALLED, name), box.path(`node_modules/.bin/${name}`));
  const linesOf = (text = "") => text.split("\n").filter((line) => /^\S+:\d+:\d+: /.test(line));
  /** The errors that a call is told of, at once or, on a busy machine, later. */
  const errorsOf = async (result: Promise<{ text: string }>) =>
    linesOf((await result).text).concat(await vi.waitFor(late, PATIENTLY));
  const late = () => {
    expect(feedback.checker?.isBehind).toBe(false);
    return linesOf(feedback.checker?.takeLate());
  };
  return {
    ...box,
    feedback,
    warnings,
    errorsOf,
    write: (path: string, content: string) => box.call("write", { path, content }),
  };
}

test.each([
  ["a.json", '{\n"a": 1,\n"b": 2\n}', "1,", "1", ["a.json:3:1: Invalid JSON: comma expected"]],
  ["a.json", '\ufeff{\r\n"a": 1\r\n}', "1", "1 // why", ["a.json:2:8: Invalid JSON: a comment"]],
  ["a.json", '{\n"a": 1\n"b": 2\n}', "{", '{\n"c": 0,', []],
  ["a.json", '// notes\n{"a": 1}', "1", "1, // why\n", []],
  ["tsconfig.app.json", '{"a": 1}', "1", "1, // why\n", []],
  ["a.yml", "a: 1\nb: 2\n", "b:", "a:", ["a.yml:2:1: Invalid YAML: duplicated mapping key"]],
  ["a.yaml", "a: 1\n", "1", "!Ref x\nb: !!python/name:y\n---\nc: !If [a, b]", []],
  ["a.yaml", "a: 1\n", "a: 1", "{{- if .on }}\na: 1\n{{- end }}", []],
])("%s holding %j reports what an edit breaks", async (path, text, oldText, newText, errors) => {
  const { errorsOf, edit } = project({ [path]: text });
  expect(await errorsOf(edit(path, oldText, newText))).toEqual(errors);
});

test("TypeScript reports new errors, also in a file that was changed earlier, and no old ones", async () => {
  const { errorsOf, edit, write, put } = project({
    "tsconfig.json": "{}",
    "sum.ts": 'const old: number = "x";\nexport const sum = (a: number) => a;\n',
  });
  expect(await errorsOf(edit("sum.ts", "const old", 'const fresh: number = "y";\nconst old'))).toEqual([
    "sum.ts:1:7: Type 'string' is not assignable to type 'number'.",
  ]);
  expect(await errorsOf(write("use.ts", 'import { sum } from "./sum";\nsum(1);\n'))).toEqual([]);
  expect(await errorsOf(edit("sum.ts", "(a: number)", "(a: number, b: number)"))).toEqual([
    "use.ts:2:1: Expected 2 arguments, but got 1.",
  ]);
  put("node_modules/late/index.d.ts", "export const late: 1;");
  expect(await errorsOf(edit("use.ts", "sum(1);", 'sum(1, late);\nimport { late } from "late";'))).toEqual([]);
});

test("Pyright reports new errors, and knows of a module that came after its start", async () => {
  const { errorsOf, edit, write, put } = project({ "app.py": "print(old)\n" });
  expect(await errorsOf(edit("app.py", "print(old)", "print(fresh)\nprint(old, 1)"))).toEqual([
    'app.py:1:7: "fresh" is not defined',
  ]);
  put("late.py", "value = 1\n");
  expect(await errorsOf(write("new.py", "import late\nlate.value.nothing\n"))).toEqual([
    expect.stringMatching(/^new.py:2:12: .*"nothing"/),
  ]);
});

test("clangd reports new errors, and none that a header's change made before", async () => {
  needs("clangd");
  const { errorsOf, edit, exists } = project({
    "my lib.h": "extern int one;\n",
    "main.c": '#include "my lib.h"\nint main(void) {\n  return one + old;\n}\n',
  });
  expect(await errorsOf(edit("main.c", "  return", "  fresh++;\n  return"))).toEqual([
    expect.stringMatching(/^main.c:3:3: .*'fresh'/),
  ]);
  expect(await errorsOf(edit("my lib.h", "one", "uno_dos"))).toEqual([]);
  expect(await errorsOf(edit("main.c", "  fresh++;\n", ""))).toEqual([]);
  expect(exists(".cache")).toBe(false);
});

test("what a slow server finds comes later, less what was mended meanwhile, and the server is ended", async () => {
  const box = project({ "a.txt": "BAD old\nfine\n" }, SLOW_SERVER);
  expect((await box.edit("a.txt", "fine", "BAD one\nBAD two")).text).not.toMatch(/BAD|errors/);
  const second = await box.edit("a.txt", "BAD one\n", "");
  box.put("go", "");
  expect(await box.errorsOf(Promise.resolve(second))).toEqual(["a.txt:2:1: BAD two"]);
  expect(box.feedback.checker?.takeLate()).toBeUndefined();
  await box.feedback.checker?.close();
  expect(isAlive(Number(readFileSync(box.path("pid"), "utf8")))).toBe(false);
});

test.each([
  [["no-such-server"], /could not be started/],
  [["sh", "-c", "echo out of luck >&2; sleep .1; exit 3"], /code 3 out of luck/],
])("the server %j fails no edit, and the user is told once", async (command, reason) => {
  const { write, warnings, errorsOf } = project({}, { broken: { command, extensions: [".txt"] } });
  for (const name of ["a", "b", "c"]) {
    const result = write(`${name}.txt`, "x");
    expect([await errorsOf(result), (await result).isError]).toEqual([[], false]);
  }
  expect(warnings).toEqual([expect.stringMatching(reason)]);
});

test("a session starts a project's server only once it is trusted and unguarded, and passes on what comes late", async () => {
  const session = await makeProject(undefined, {
    settings: { languageServers: { slow: { command: ["./serve"], extensions: ["txt"] } } },
  });
  chmodSync(
    session.write("serve", `#!/bin/sh\nexec ${SLOW_SERVER.slow.command.map((word) => `'${word}'`).join(" ")}`),
    0o755,
  );
  const writing = (path: string) => calling(call("write", { path, content: "BAD\n" }));
  for (const [index, flags] of [[], ["--approve", "--permissions", "edits"]].entries()) {
    session.server.script = inOrder(writing(`${index}.txt`));
    await session.run([...flags, "-p", "Go"]);
    expect([session.exists(`${index}.txt`), session.exists("pid")]).toEqual([true, false]);
  }
  const replies = inOrder(writing("a.txt"));
  session.server.script = (request) => {
    if (request.raw.includes("a.txt:1:1: BAD")) return { text: "Seen." };
    const reply = replies();
    return reply.calls ? reply : calling(bash(`touch go; sleep .5 # ${session.server.requests.length}`));
  };
  expect((await session.run(["--approve", "--max-turns", "60", "-p", "Go"])).stdout).toBe("Seen.\n");
  expect(isAlive(Number(session.read("pid")))).toBe(false);
});

test("a server hears of what a command has changed", async () => {
  const editing = (oldText: string, newText: string) =>
    calling(call("edit", { path: "use.ts", edits: [{ oldText, newText }] }));
  const steps = [
    editing("one;", "one + 1;"),
    calling(bash("echo 'export const two = 2;' >lib.ts")),
    editing("+ 1", "+ lib.two + nope"),
  ];
  const replies = inOrder(...steps);
  const session = await makeProject((request) => {
    if (request.raw.includes("'nope'")) return { text: "Seen." };
    const reply = replies();
    return reply.calls ? reply : calling(bash(`sleep .5 # ${request.index}`));
  });
  session.write("lib.ts", "export const one = 1;\n");
  session.write("use.ts", 'import * as lib from "./lib";\nlib.one;\n');
  session.write("tsconfig.json", {});
  const env = { PATH: `${INSTALLED}:${process.env.PATH}` };
  expect((await session.run(["--approve", "--max-turns", "60", "-p", "Go"], { env })).stdout).toBe("Seen.\n");
  expect(
    session
      .texts()
      .join("\n")
      .match(/use.ts:\d+:\d+: .*/g),
  ).toEqual([expect.stringContaining("'nope'")]);
});

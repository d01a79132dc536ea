import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { expect, test } from "vitest";
import { buildHost } from "./host.ts";
import { workspace } from "./workspace.ts";

const replacing = (tool: string, path: string, oldText: string, newText: string) =>
  tool === "write" ? { path, content: newText } : { path, edits: [{ oldText, newText }] };

test("a new file gets its directories, and is announced before it exists", async () => {
  const { call, text, exists, path } = workspace();
  const announced: unknown[] = [];
  const beforeChange = async (change: unknown) => void announced.push(change, exists("a"));
  await call("write", { path: "a/b/c", content: "é" }, { beforeChange });
  expect(text("a/b/c")).toBe("é");
  expect(announced).toEqual([{ path: path("a/b/c"), after: Buffer.from("é") }, false]);
});

test.each(["write", "edit"])("%s leaves a file whose old bytes could not be kept", async (tool) => {
  const { call, text } = workspace({ f: "old" });
  const args = replacing(tool, "f", "old", "new");
  await call("read", { path: "f" });
  const result = await call(tool, args, { beforeChange: () => Promise.reject(new Error("no room")) });
  expect([result.isError, text("f")]).toEqual([true, "old"]);
});

test.each([
  ["write", false],
  ["write", true],
  ["edit", false],
  ["edit", true],
])("%s keeps links and the mode (hard link: %s)", async (tool, hardLink) => {
  const { call, path, text } = workspace({ real: "echo 111\n" });
  fs.chmodSync(path("real"), 0o755);
  fs.symlinkSync("real", path("link"));
  if (hardLink) fs.linkSync(path("real"), path("hard"));
  await call("read", { path: "link" });
  await call(tool, replacing(tool, "link", "echo 111\n", "echo 2\n"));
  expect(fs.lstatSync(path("link")).isSymbolicLink()).toBe(true);
  expect(fs.statSync(path("real")).mode & 0o777).toBe(0o755);
  expect(text(hardLink ? "hard" : "real")).toBe("echo 2\n");
});

test("a link to nothing gets its target", async () => {
  const { call, path, text } = workspace();
  fs.symlinkSync("target", path("link"));
  await call("write", { path: "link", content: "x" });
  expect([text("target"), fs.readlinkSync(path("link"))]).toEqual(["x", "target"]);
});

test("a write that runs out of room leaves every file as it was", async () => {
  const { cwd, path, text } = workspace({ plain: "old", linked: "old" });
  fs.linkSync(path("linked"), path("twin"));
  const big = "x".repeat(9000);
  const calls = ["plain", "linked"].flatMap((name) => [
    ["write", { path: name, content: big }],
    ["edit", { path: name, edits: [{ oldText: "old", newText: big }] }],
  ]);
  calls.push(["write", { path: "fresh", content: big }]);
  const limited = ["-c", 'ulimit -f 4; exec "$@"', "sh", process.execPath, await buildHost(), JSON.stringify(calls)];
  expect(execFileSync("sh", limited, { cwd, encoding: "utf8" }).match(/EFBIG/g)).toHaveLength(5);
  expect([text("plain"), text("linked"), fs.readdirSync(cwd).sort()]).toEqual([
    "old",
    "old",
    ["linked", "plain", "twin"],
  ]);
});

test.each([false, true])("a file that changed since it was read needs a fresh read (resumed: %s)", async (resumed) => {
  const { call, put, text, restart, edit } = workspace({ f: "first" });
  await call("read", { path: "f" });
  put("f", "typed");
  if (resumed) restart();
  expect((await call("write", { path: "./f", content: "stale" })).text).toMatch(/changed since you last read it/);
  await edit("f", "t", "T");
  expect([(await call("write", { path: "f", content: "stale" })).isError, text("f")]).toEqual([true, "Typed"]);
  await call("read", { path: "f" });
  await call("write", { path: "f", content: "fresh" });
  expect(text("f")).toBe("fresh");
});

test("the model's own changes, a touch and an undo do not count as changes", async () => {
  const { call, edit, put, text, history } = workspace({ f: "1" });
  await call("read", { path: "f" });
  put("f", "1");
  await edit("f", "1", "2");
  await call("write", { path: "f", content: "3" });
  expect(text("f")).toBe("3");
  history.length = 1;
  put("f", "1");
  await call("write", { path: "f", content: "4" });
  expect(text("f")).toBe("4");
});

test.each([
  ["a BOM and CRLF", Buffer.from("\ufeffa\r\n"), "é\nb\n", Buffer.from("\ufeffé\r\nb\r\n")],
  ["UTF-16", Buffer.from("\ufeffa", "utf16le"), "é", Buffer.from("\ufeffé", "utf16le")],
  ["Windows-1252", Buffer.from([0xe9]), "é€", Buffer.from([0xe9, 0x80])],
  ["Windows-1252, unless it lacks a character", Buffer.from([0xe9]), "日", Buffer.from("日")],
  ["CRLF, unless that breaks a script", Buffer.from("a\r\n"), "#!/bin/sh\n", Buffer.from("#!/bin/sh\n")],
])("a rewrite keeps %s", async (_, f, content, after) => {
  const { call, bytes } = workspace({ f });
  await call("read", { path: "f" });
  await call("write", { path: "f", content });
  expect(bytes("f")).toEqual(after);
});

test("a replacement character is never written over a byte that it stands for", async () => {
  const f = Buffer.from("caf\xe9", "latin1");
  const { call, bytes } = workspace({ f });
  await call("read", { path: "f" });
  expect([(await call("write", { path: "f", content: f.toString() })).isError, bytes("f")]).toEqual([true, f]);
});

test.skipIf(process.getuid?.() === 0)("the file's own mode decides, not its directory's", async () => {
  const { edit, path, text } = workspace({ locked: "a", "closed/open": "a" });
  fs.chmodSync(path("locked"), 0o444);
  fs.chmodSync(path("closed"), 0o555);
  const [refused] = [await edit("locked", "a", "b"), await edit("closed/open", "a", "b")];
  fs.chmodSync(path("closed"), 0o755);
  expect([refused.text, text("locked"), text("closed/open")]).toEqual([expect.stringMatching(/EACCES/), "a", "b"]);
});

test("a file is replaced only once all of it has been seen", async () => {
  const { call, edit, restart } = workspace({ f: `a\n${"x".repeat(3000)}\n${"y\n".repeat(2500)}` });
  const write = async () => (await call("write", { path: "f", content: "new" })).text;
  await edit("f", "a", "b");
  expect(await write()).toMatch(/not seen its text/);
  await call("read", { path: "f" });
  expect(await write()).toMatch(/not seen all of line 2\./);
  await call("read", { path: "f", offset: 2, limit: 1 });
  await edit("f", "b", "c");
  restart();
  expect(await write()).toMatch(/not seen it from line 2001 on/);
  await call("read", { path: "f", offset: 2001 });
  expect(await write()).toMatch(/^Wrote/);
});

test("what is empty, or was printed by a command, needs no read", async () => {
  const { call } = workspace({ empty: "\n", printed: "one\r\ntwo\r\n", word: "on" });
  await call("bash", { command: "echo start; cat printed" });
  const refused = async (path: string) => (await call("write", { path, content: "new" })).isError;
  expect([await refused("empty"), await refused("printed"), await refused("word")]).toEqual([false, false, true]);
});

test("a directory or a pipe is not written to", async () => {
  const { call, path } = workspace({ "d/f": "" });
  execFileSync("mkfifo", [path("pipe")]);
  for (const name of ["d", "new/", "pipe", "d/f/below"])
    expect((await call("write", { path: name, content: "x" })).text).toMatch(/^Cannot write .*(directory|a pipe)/);
});

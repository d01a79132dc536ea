import { execFile, execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { promisify } from "node:util";
import { getAttributeSync, setAttributeSync } from "@napi-rs/xattr";
import { expect, test, vi } from "vitest";
import { scratchFolder } from "../support/home.ts";
import { buildHost } from "./host.ts";
import { PATIENTLY, workspace } from "./workspace.ts";

const editing = (path: string, oldText: string, newText: string) => ["edit", { path, edits: [{ oldText, newText }] }];
/** The owner and user 4321 may read and write, and nobody else. */
const ACCESS_LIST = Buffer.from(
  "0200000001000600ffffffff02000600e110000004000000ffffffff10000600ffffffff20000000ffffffff",
  "hex",
);

test.runIf(process.platform === "linux")(
  "a file keeps its access list and attributes, and a new one inherits",
  async () => {
    const { edit, call, path, text } = workspace({ listed: "a", tagged: "a", "shared/keep": "" });
    setAttributeSync(path("listed"), "system.posix_acl_access", ACCESS_LIST);
    setAttributeSync(path("tagged"), "user.tag", "red");
    setAttributeSync(path("shared"), "system.posix_acl_default", ACCESS_LIST);
    await edit("listed", "a", "b");
    await edit("tagged", "a", "b");
    await call("write", { path: "shared/new", content: "b" });
    expect(["listed", "tagged", "shared/new"].map(text)).toEqual(["b", "b", "b"]);
    for (const name of ["listed", "shared/new"])
      expect(getAttributeSync(path(name), "system.posix_acl_access")).toEqual(ACCESS_LIST);
    expect(String(getAttributeSync(path("tagged"), "user.tag"))).toBe("red");
  },
);

test("a watcher of the project hears of no other file", async () => {
  const { edit, call, cwd } = workspace({ f: "a" });
  const names = new Set<unknown>();
  const watcher = fs.watch(cwd, (_, name) => names.add(name));
  await edit("f", "a", "b");
  await call("write", { path: "last", content: "" });
  await vi.waitFor(() => expect(names).toContain("last"), PATIENTLY).finally(() => watcher.close());
  expect([...names]).toEqual(["f", "last"]);
});

test.each([
  ["renameSync", false, "old text"],
  ["ftruncateSync", true, "new"],
])("a kill at %s leaves the file whole, and nothing beside it", async (step, isLinked, after) => {
  const { cwd, path, text } = workspace({ f: "old text" });
  if (isLinked) fs.linkSync(path("f"), `${scratchFolder()}/twin`);
  const kill = `import fs from "node:fs"; fs.${step} = () => process.kill(process.pid, "SIGKILL");`;
  const calls = JSON.stringify([editing("f", "old text", "new")]);
  const args = ["--import", `data:text/javascript,${encodeURIComponent(kill)}`, await buildHost(), calls];
  const { signal } = spawnSync(process.execPath, args, { cwd, env: { ...process.env, TMPDIR: scratchFolder() } });
  expect(signal).toBe("SIGKILL");
  await vi.waitFor(() => expect([text("f"), fs.readdirSync(cwd)]).toEqual([after, ["f"]]), PATIENTLY);
});

test("processes that edit one file take turns, and lose nothing", async () => {
  const keys = (who: string) => Array.from({ length: 40 }, (_, n) => `${who}${n}=`);
  const all = (value: string) =>
    [..."ABC"]
      .flatMap(keys)
      .map((key) => `${key}${value}\n`)
      .join("");
  const { cwd, text } = workspace({ f: all("todo") });
  const host = await buildHost();
  const calls = (who: string) => JSON.stringify(keys(who).map((key) => editing("f", `${key}todo`, `${key}done`)));
  await Promise.all([..."ABC"].map((who) => promisify(execFile)(process.execPath, [host, calls(who)], { cwd })));
  expect(text("f")).toBe(all("done"));
});

test("what an editor saves during a change is not overwritten", async () => {
  const { call, put, text } = workspace({ f: "a" });
  const result = await call(
    "edit",
    { path: "f", oldText: "a", newText: "b" },
    { beforeChange: async () => put("f", "saved") },
  );
  expect([result.text, text("f")]).toEqual([expect.stringMatching(/another program changed it/), "saved"]);
});

test("a write does not bring back a project that was renamed", async () => {
  const { call, cwd } = workspace({ f: "" }, { cwd: `${scratchFolder()}/project` });
  fs.renameSync(cwd, `${cwd}-moved`);
  expect((await call("write", { path: "src/a", content: "" })).text).toMatch(/no longer exists/);
  expect(fs.existsSync(cwd)).toBe(false);
});

test("with no file descriptor left, every tool fails as a call", async () => {
  const { cwd } = workspace({ f: "a" });
  const round = [
    ["bash", { command: "echo ran" }],
    ["grep", { pattern: "." }],
    ["read", { path: "f" }],
    ["write", { path: "g", content: "" }],
  ];
  const [host, calls] = [
    await buildHost(),
    JSON.stringify([...round, ...round.flatMap((call) => [["exhaust"], call])]),
  ];
  const printed = execFileSync("sh", ["-c", 'ulimit -n 100; exec "$@"', "sh", process.execPath, host, calls], {
    cwd,
    encoding: "utf8",
  });
  expect(printed.match(/EMFILE/g)).toHaveLength(4);
});

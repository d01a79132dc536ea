import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, call, calling, until } from "../support/helpers.ts";
import { DONE, entryOf, inOrder, makeProject } from "../support/project.ts";

const write = (path: string, content: string) => call("write", { path, content });
const edit = (path: string, oldText: string, newText: string) => call("edit", { path, edits: [{ oldText, newText }] });

/** "First" takes `a` from v0 to v1. "Second" takes it to v2, creates `new/b` and runs a command. */
async function afterTwoPrompts(options = {}) {
  const second = calling(edit("a", "v1", "v2"), write("new/b", "b"), bash("kill -0 $$"));
  const project = await makeProject(inOrder(calling(edit("a", "v0", "v1")), DONE, second));
  project.write("a", "v0\n");
  const handle = await project.open(options);
  for (const prompt of ["First", "Second"]) await handle.session.prompt(prompt);
  const files = () => ["a", "new/b"].map((path) => project.exists(path) && project.read(path).trim());
  return { project, ...handle, files };
}

test.each([false, true])("undo and redo take files and conversation along, with noSession %s", async (noSession) => {
  const { session, files } = await afterTwoPrompts({ noSession });
  expect(await session.undo()).toMatchObject({
    editorText: "Second",
    commands: ["kill -0 $$"],
    skipped: [],
  });
  expect([files(), session.messages.length]).toEqual([["v1", false], 4]);
  await session.undo();
  expect([files(), session.messages]).toEqual([["v0", false], []]);
  await expect(session.undo()).rejects.toThrow("nothing to undo");
  await session.redo();
  await session.redo();
  expect([files(), session.messages.length]).toEqual([["v2", "b"], 10]);
  await expect(session.redo()).rejects.toThrow("nothing to redo");
});

test("a file that someone has changed since is left alone and named", async () => {
  const { project, session, files } = await afterTwoPrompts();
  const path = project.write("a", "mine");
  expect((await session.undo()).skipped).toEqual([{ path, reason: expect.stringContaining("changed") }]);
  expect(files()).toEqual(["mine", false]);
  project.write("new/b", "mine too");
  expect((await session.redo()).skipped).toHaveLength(2);
  expect(files()).toEqual(["mine", "mine too"]);
});

test("after an undo, the model may write the file that it had read before", async () => {
  const [look, change] = [calling(call("read", { path: "a" })), calling(edit("a", "v1", "v2"))];
  const project = await makeProject(inOrder(look, DONE, change, DONE, calling(write("a", "v3"))));
  project.write("a", "v1");
  const { session } = await project.open();
  for (const prompt of ["First", "Second"]) await session.prompt(prompt);
  await session.undo();
  await session.prompt("Third");
  expect(project.read("a")).toBe("v3");
  await expect(session.redo()).rejects.toThrow("nothing to redo");
});

test("a move brings the files along only if asked", async () => {
  const { session, files } = await afterTwoPrompts();
  const leaf = session.branch.at(-1)!.id;
  await session.navigate(entryOf(session, "First"));
  expect(files()).toEqual(["v2", "b"]);
  await session.navigate(leaf);
  await session.navigate(entryOf(session, "First"), { withFiles: true });
  expect(files()).toEqual(["v0", false]);
});

test("diff and undo reach behind a compaction, and into a clone", async () => {
  const { agent, session, files } = await afterTwoPrompts();
  await session.compact();
  await agent.clone();
  expect(await agent.session.diff()).toMatchObject([
    { path: "a", status: "changed", patch: expect.stringContaining("-v0\n+v2") },
    { path: "new/b", status: "created" },
  ]);
  await agent.session.undo();
  expect(files()).toEqual(["v1", false]);
});

test("undo gives back the exact bytes, through a link and with the mode", async () => {
  const project = await makeProject(inOrder(calling(call("read", { path: "link" }), write("link", "new"))));
  const bytes = Buffer.from([0xe9, 13, 10]);
  const path = project.write("script", bytes);
  fs.chmodSync(path, 0o755);
  fs.symlinkSync("script", join(project.cwd, "link"));
  const { session } = await project.open();
  await session.prompt("Go");
  expect(project.read("script")).toBe("new");
  await session.undo();
  expect([fs.readFileSync(path), fs.statSync(path).mode & 0o777]).toEqual([bytes, 0o755]);
  expect(fs.readlinkSync(join(project.cwd, "link"))).toBe("script");
});

test("a run that was killed can be undone and redone by later processes, and replay touches no file", async () => {
  const project = await makeProject([calling(edit("a", "old", "new"), bash("touch started; sleep 60"))]);
  project.write("a", "old");
  const run = project.start(["-p", "Go"]);
  await until(() => project.exists("started"));
  await run.kill();
  expect(await project.run(["undo"])).toMatchObject({ code: 0, stdout: expect.stringContaining("sleep 60") });
  expect([(await project.run(["replay"])).code, project.read("a")]).toEqual([0, "old"]);
  await (await project.open({ continue: true })).session.redo();
  expect(project.read("a")).toBe("new");
});

test("undo in a project that has moved restores the files where they are now", async () => {
  const { project, agent, session } = await afterTwoPrompts();
  await agent.close();
  const cwd = join(project.root, "moved");
  fs.renameSync(project.cwd, cwd);
  const moved = await (await project.open({ cwd, session: session.path })).session.undo();
  expect([moved.skipped, project.read("../moved/a"), project.exists(".")]).toEqual([[], "v1\n", false]);
});

test("undo in a fork in another folder leaves the first folder alone", async () => {
  const { project, session, files } = await afterTwoPrompts();
  const cwd = join(project.root, "copy");
  fs.cpSync(project.cwd, cwd, { recursive: true });
  await (await project.open({ cwd, fork: session.path })).session.undo();
  expect(files()).toEqual(["v2", "b"]);
});

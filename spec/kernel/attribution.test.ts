import fs from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { bash, call, calling, until } from "../support/helpers.ts";
import { DONE, makeProject } from "../support/project.ts";

test("a look between a write's record and the write itself records no change", async () => {
  const project = await makeProject([calling(call("slow", {})), DONE]);
  const { session } = await project.open();
  session.tools.add({
    name: "slow",
    description: "slow",
    parameters: { type: "object" } as never,
    subjects: () => ({ writes: ["a"] }),
    async execute(_, { cwd, beforeChange }) {
      await beforeChange?.({ path: `${cwd}/a`, after: Buffer.from("new") });
      await session.bash("touch b");
      project.write("a", "new");
      return { content: [] };
    },
  });
  await session.prompt("Go");
  await session.bash("true");
  const changed = [...session.records()].flatMap(({ event }) => (event.type === "files.changed" ? event.changes : []));
  expect(changed.map(({ path }) => path)).toEqual(["b"]);
});

test("the end of a command reaches the disk while the model thinks, so a power cut blames it for no later edit", async () => {
  const project = await makeProject([calling(bash("touch a")), { hangAfter: 0 }]);
  const { session } = await project.open();
  const { fdatasync } = fs;
  let synced = "";
  const spy = vi.spyOn(fs, "fdatasync").mockImplementation((fd, done) => {
    synced = project.read(session.path!) ?? "";
    fdatasync(fd, done);
  });
  onTestFinished(() => spy.mockRestore());
  const run = session.prompt("Go");
  await until(() => synced.includes("tool.finished"));
  expect(session.isRunning).toBe(true);
  await session.abort();
  await run;
});

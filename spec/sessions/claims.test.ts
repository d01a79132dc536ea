import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { expect, test } from "vitest";
import { startProgram } from "../support/program.ts";
import { makeHome } from "./home.ts";

test("a session's id is claimed at the start, before it has a log, and is free again once it is left", async () => {
  const home = await makeHome();
  const first = await home.agent({ sessionId: "ci" });
  const second = await home.run(["--session-id", "ci", "-p", "two"]);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining("The session ci is in use") });
  await first.session.prompt("one");
  await first.newSession();
  expect((await home.run(["--session-id", "ci", "-p", "three"])).code).toBe(0);
  expect(home.logs()).toHaveLength(1);
});

test("a fork that cannot be written whole leaves nothing to continue", async () => {
  const home = await makeHome();
  const log = await home.converse(["long ".repeat(20_000), "long ".repeat(20_000)]);
  const { code, stderr } = await startProgram(["--fork", log, "-p", "x"], {
    cwd: home.cwd,
    env: { HOME: home.root },
    through: 'ulimit -f 150; exec "$@"',
  }).done;
  expect([code, stderr]).toEqual([1, expect.stringContaining("could not be copied")]);
  expect(readdirSync(dirname(log)).filter((name) => !name.startsWith(basename(log)))).toEqual([]);
});

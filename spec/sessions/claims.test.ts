import { expect, test } from "vitest";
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

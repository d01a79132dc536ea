import { expect, test } from "vitest";
import { makeHome } from "../sessions/home.ts";

test("text that is blanked between two records of one tick does not return from a snapshot", async () => {
  const home = await makeHome();
  const agent = await home.agent();
  const { session } = agent;
  await session.prompt(`hunter2 ${"x".repeat(100_000)}`);
  session.setName("before");
  // Long enough for the file system's clock to move on.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  home.write(session.path!, home.read(session.path!).replaceAll("hunter2", "*******"));
  session.setName("after");
  await agent.close();
  await home.converse(["more"], { continue: true });
  expect(home.sent()[0]!.text.slice(0, 7)).toBe("*******");
});

import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { realClock } from "../../actors/kernel/clock.ts";
import { withFileQueue } from "../../tools/files/queue.ts";
import { makeHome } from "../sessions/home.ts";
import { bash, call, calling } from "../support/helpers.ts";

const DEADLINE_MS = 120_000;

test("an undo that is given up behind a stuck writer holds up neither the next run nor the close", async () => {
  const done = { text: "Done." };
  const home = await makeHome([
    calling(call("write", { path: "a", content: "1" })),
    done,
    calling(bash("touch b")),
    done,
  ]);
  const agent = await home.agent();
  await agent.session.prompt("write");
  let letGo = () => {};
  void withFileQueue(join(home.cwd, "a"), () => new Promise<void>((resolve) => (letGo = resolve)));
  onTestFinished(() => letGo());

  const { after, now } = realClock;
  let skippedMs = 0;
  const spies = [
    vi.spyOn(realClock, "now").mockImplementation(() => now() + skippedMs),
    vi.spyOn(realClock, "after").mockImplementation((delayMs, run, options) => {
      if (delayMs !== DEADLINE_MS) return after(delayMs, run, options);
      return after(300, () => {
        skippedMs += delayMs;
        run();
      });
    }),
  ];
  await expect(agent.session.undo()).rejects.toThrow("did not finish in time");
  for (const spy of spies) spy.mockRestore();

  expect((await agent.session.prompt("again")).outcome).toBe("completed");
  await agent.close();
  letGo();
  await withFileQueue(join(home.cwd, "a"), async () => {});
  expect([home.read("a"), home.exists("b")]).toEqual(["1", true]);
});

import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { readLog } from "../../actors/kernel/journal/reader.ts";
import { Playhead } from "../../cli/tui/player/playhead.ts";
import { Reel } from "../../cli/tui/player/reel.ts";
import { itemsOf } from "../../projections/view/sequence.ts";
import { project } from "./project.ts";

vi.setConfig({ testTimeout: 90_000 });

const echo = (word: string) => ({
  text: `Saying ${word}`,
  calls: [{ name: "bash", args: { command: `echo ${word} | tee -a said` } }],
});

async function recorded() {
  const shop = await project([echo("alpha"), echo("beta"), { text: "All **said**." }]);
  await shop.run("-p", "say things");
  return shop;
}

function reelOf(path: string) {
  return readLog(path, (log) => {
    const reel = new Reel(log.header);
    for (const record of log.records()) reel.add(record);
    return reel;
  });
}

test("a log plays to its end, goes to a turn, steps either way, and runs nothing again", async () => {
  const shop = await recorded();
  const before = readFileSync(shop.log());
  const terminal = shop.open(["replay", shop.log(), "--play"], { rows: 30 });
  await terminal.shows("■ End", /❯ say things[\s\S]*✓ \$ echo beta[\s\S]*turn 3\/3[\s\S]*mock-1/);

  terminal.type("2");
  await terminal.shows("Go to turn 2");
  terminal.press("Enter");
  const second = await terminal.shows(/Paused 1× · turn 2\/3/, /│ alpha[\s\S]*turn 2 › /, { not: "beta" });

  const record = Number(/record (\d+)/.exec(second)![1]);
  terminal.press("Left");
  await terminal.shows(`record ${record - 1}/`, "turn 1/3");
  terminal.press("Right");
  await terminal.shows(`record ${record}/`, second);
  terminal.press("]");
  await terminal.shows("turn 3/3", "│ beta");
  terminal.press("Home", "+", "+");
  await terminal.shows("4× · turn 0/3", { not: "say things" });
  terminal.press("Space");
  await terminal.shows(/All said\.[\s\S]*■ End/);

  terminal.press("q");
  expect([await terminal.exited(), terminal.leftoverModes()]).toEqual([0, []]);
  expect([shop.server.requests.length, readFileSync(shop.log()).equals(before)]).toEqual([3, true]);
});

test("a damaged log plays, and says which line was left out", async () => {
  const shop = await recorded();
  appendFileSync(shop.log(), "not json\n");
  const terminal = shop.open(["replay", shop.log(), "--play"]);
  await terminal.shows(/All said[\s\S]*line \d+ is damaged/);
});

test("time moves the playhead at its speed, and the next text is typed out on the way", async () => {
  const { stills } = reelOf((await recorded()).log());
  const play = (speed: number) => {
    const head = Object.assign(new Playhead(stills), { speed });
    const texts = [];
    for (; !head.isAtEnd; head.advance(10))
      texts.push(itemsOf(head.view.items).find((item) => item.kind === "text")?.text ?? "");
    return texts;
  };
  const [slow, fast] = [play(1), play(4)];
  expect(fast.length).toBe(Math.ceil(slow.length / 4));
  expect(slow.every((text, n) => text.startsWith(slow[n - 1] ?? ""))).toBe(true);
  expect(slow.some((text) => text !== "" && text !== "Saying alpha")).toBe(true);
});

test("a crash shows as an interruption, after the text that had come", async () => {
  const shop = await project([{ text: "half a reply", chunk: 6, hangAfter: 3 }, { text: "Later" }]);
  const first = shop.start("-p", "one");
  await shop.server.request(0);
  await vi.waitUntil(() => readFileSync(shop.log(), "utf8").includes("half a"), { timeout: 60_000 });
  first.kill("SIGKILL");
  await once(first, "exit");
  await shop.run("-c", "-p", "two");
  const { view } = reelOf(shop.log()).last;
  expect(itemsOf(view.items)).toMatchObject([
    { kind: "user" },
    { kind: "text", text: "half a", live: false },
    { kind: "notice", text: expect.stringMatching(/interrupted/i) },
    { kind: "user" },
    { kind: "text", text: "Later" },
  ]);
  expect(view.busySince).toBeUndefined();
});

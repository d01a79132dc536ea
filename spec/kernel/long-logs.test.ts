import * as fs from "node:fs";
import { setImmediate } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DONE, entryOf, makeProject, sdk } from "../support/project.ts";

const LONG = "long ".repeat(20_000);

describe("a snapshot", () => {
  async function withSnapshot() {
    const project = await makeProject();
    const { agent, session } = await project.open();
    for (const prompt of ["One", LONG]) await session.prompt(prompt);
    await agent.close();
    return { project, path: project.log(), snapshot: `${project.log()}.snapshot` };
  }

  test.each([
    ["whole", (path: string) => fs.statSync(path)],
    ["deleted", (path: string) => fs.rmSync(path)],
    ["cut", (path: string) => fs.truncateSync(path, 500)],
    ["altered", (path: string) => fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace('"One"', '"Uno"'))],
  ])("that is %s gives the same session", async (_what, harm) => {
    const { project, snapshot } = await withSnapshot();
    harm(snapshot);
    const { session, notices } = await project.open({ continue: true });
    await session.prompt("Three");
    expect([project.texts(), notices()]).toEqual([["One", "Done.", LONG, "Done.", "Three"], []]);
  });

  test("that is behind its log is caught up, through a move too", async () => {
    const { project, snapshot } = await withSnapshot();
    const stale = fs.readFileSync(snapshot);
    const { agent, session } = await project.open({ continue: true });
    await session.navigate(entryOf(session, LONG));
    await session.prompt("Other");
    await agent.close();
    fs.writeFileSync(snapshot, stale);
    await (await project.open({ continue: true })).session.prompt("Last");
    expect(project.texts()).toEqual(["One", "Done.", "Other", "Done.", "Last"]);
  });

  test("that is ahead of a log from a backup is passed over", async () => {
    const { project, path } = await withSnapshot();
    project.write(path, project.read(path).replace(/[^\n]*long long.*/s, ""));
    await (await project.open({ continue: true })).session.prompt("Two");
    expect(project.texts()).toEqual(["One", "Done.", "Two"]);
  });
});

/** A real log, and after it records that append these entries. */
async function logWith(entries: object[]) {
  const project = await makeProject(() => DONE, { damages: true, model: { contextWindow: 1e7 } });
  const { agent, session } = await project.open();
  await session.prompt("One");
  await agent.close();
  const { seq, at } = session.state;
  const lines = entries.map((entry, index) => {
    const event = { type: "entry.appended", entry };
    return `${JSON.stringify({ seq: seq + 1 + index, at, event, moves: [] })}\n`;
  });
  fs.appendFileSync(project.log(), lines.join(""));
  return project;
}
const said = (block: object) => ({ type: "message", message: { role: "user", content: [block], timestamp: 1 } });

test("a tree that is read in slices misses nothing that is written meanwhile, and a close ends the reading", async () => {
  const project = await logWith(Array.from({ length: 2000 }, (_, n) => said({ type: "text", text: `${n}` })));
  const snapshotting = await project.open({ continue: true });
  await snapshotting.session.prompt("Two");
  await snapshotting.agent.close();
  // Each record seems to take a millisecond, so the reading has many slices on any machine.
  let now = performance.now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now++);
  onTestFinished(() => clock.mockRestore());

  const closing = await project.open({ continue: true });
  const abandoned = closing.session.prepareTree();
  await setImmediate();
  await closing.agent.close();
  await abandoned;

  const { session } = await project.open({ continue: true });
  let isRead = false;
  const reading = session.prepareTree().then(() => (isRead = true));
  await setImmediate();
  session.setName("Meanwhile");
  expect(isRead).toBe(false);
  await reading;
  const path = session.tree().pathTo(session.state.branch.leafId);
  expect(path.at(-1)).toMatchObject({ type: "name", name: "Meanwhile" });
  expect(path.filter(({ type }) => type === "message")).toHaveLength(2004);
});

test("a session of 150,000 entries goes on, and moves back to its start", async () => {
  const project = await logWith(
    Array.from({ length: 150_000 }, (_, index) => said({ type: "text", text: `${index}` })),
  );
  const { session, notices } = await project.open({ continue: true });
  expect(await session.prompt("Next")).toMatchObject({ outcome: "completed" });
  expect([project.texts().length, notices()]).toEqual([150_003, []]);
  await session.navigate(entryOf(session, "1"));
  expect(session.messages.map(sdk.messageText)).toEqual(["One", "Done.", "0"]);
});

test("a session with a line of 20 MB goes on", async () => {
  const project = await logWith([
    said({ type: "image", mimeType: "image/png", data: `iVBORw0KGgo${"A".repeat(2e7 + 1)}` }),
  ]);
  expect(await project.run(["-c", "-p", "Next"])).toMatchObject({ code: 0, stdout: "Done.\n", stderr: "" });
});

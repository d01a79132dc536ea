import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { bash, call, calling, jsonLines } from "../support/helpers.ts";
import { inOrder, isSummary, makeProject } from "../support/project.ts";

/** Two processes, with a retry, parallel calls, a cut reply, a compaction and a change of provider. */
async function eventful() {
  const next = inOrder(
    { status: 503 },
    { text: "Looking.", calls: [bash("echo x >>ran"), call("write", { path: "made", content: "é😀" })] },
    { calls: [bash("touch never")], length: true, usage: { input: 199_000 } },
  );
  const project = await makeProject((request) => (isSummary(request) ? { text: "The notes." } : next()));
  const first = await project.run(["--mode", "json", "Start"]);
  const second = await project.run(["--mode", "json", "-c", "--model", "other/thinker", "Go on"]);
  return { project, live: [...jsonLines(first.stdout), ...jsonLines(second.stdout).slice(1)] };
}

test("replay gives the conversation, the requests and the events from the log alone, and touches nothing", async () => {
  const { project, live } = await eventful();
  const sent = project.server.requests.map(({ raw }) => `${raw}\n`);
  const log = project.write("../alone.jsonl", project.read(project.log()));
  for (const gone of [project.agentDir, join(project.cwd, "made")]) fs.rmSync(gone, { recursive: true });
  const told = expect.stringMatching(/Start.*Looking\..*Go on.*Done\./s);
  expect(await project.run(["replay", log])).toEqual({ code: 0, stdout: told, stderr: "" });
  expect((await project.run(["replay", log, "--requests"])).stdout).toBe(sent.join(""));
  const replayed = jsonLines((await project.run(["replay", log, "--mode", "json"])).stdout);
  expect(replayed).toEqual(live.filter(({ type }) => !/^(message|tool_execution)_update$/.test(type)));
  expect([project.read("ran"), project.exists("made"), project.server.requests.length]).toEqual([
    "x\n",
    false,
    sent.length,
  ]);
});

test.each([
  ["a move", '"calling.streaming"]', '"ended"]', "model.started", "the moves"],
  ["the prompt", "Start", "Stop", "request.built", "digest"],
  ["the system prompt", "coding agent", "cooking agent", "request.built", "digest"],
  ["a setting", '"maxRetries":8', '"maxRetries":0', "model.replied", "the moves"],
  ["a missing record", /^.*"model.started".*\n/m, "", "model.replied", "its number"],
])("replay names the record at which %s diverges", async (_what, from, to, type, aspect) => {
  const project = await makeProject(inOrder({ status: 503 }, calling(call("ls"))), { damages: true });
  const { agent, session } = await project.open();
  await session.prompt("Start");
  await agent.close();
  project.write(project.log(), project.read(project.log()).replace(from, to));
  const { code, stderr } = await project.run(["replay"]);
  const seq = Number(/diverges at record (\d+)/.exec(stderr)?.[1]);
  expect([code, jsonLines(project.read(project.log())).find((record) => record.seq === seq).event.type]).toEqual([
    1,
    type,
  ]);
  expect(stderr).toMatch(new RegExp(`${aspect}.*expected.*found`, "s"));
});

test("replay of a log with a torn last line succeeds, and says what it left out", async () => {
  const project = await makeProject();
  await project.run(["-p", "Go"]);
  fs.truncateSync(project.log(), fs.statSync(project.log()).size - 20);
  expect(await project.run(["replay"])).toMatchObject({ code: 0, stderr: expect.stringMatching(/line \d+/) });
});

test("the demo fixes its own project with no key, says that its model is scripted, and touches nothing of the user's", async () => {
  const project = await makeProject();
  project.write("../.reprise/settings.json", "broken");
  const { code, stdout } = await project.run(["demo"]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/scripted.*Overloaded.*both tests pass.*reprise replay /s)]);
  expect(project.read(join(dirname(project.log()), "basket/basket.js"))).toContain("item.cents * item.quantity");
  expect([fs.readdirSync(project.cwd), fs.readdirSync(project.agentDir).length]).toEqual([[], 2]);
});

test("with no log named, replay and diff take the demo, until the folder has a later session", async () => {
  const project = await makeProject();
  const replayed = async () => (await project.run(["replay"])).stdout;
  await project.run(["-p", "An older task"]);
  await project.run(["demo"]);
  const { stdout, stderr } = await project.run(["diff"]);
  expect([stdout, stderr]).toEqual([expect.stringContaining('+  "version": "1.0.1"'), expect.stringContaining("demo")]);
  expect(await replayed()).toContain("both tests pass");
  await project.run(["-p", "A newer task"]);
  expect(await replayed()).toContain("A newer task");
});

import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { bash, call, calling, jsonLines, until } from "../support/helpers.ts";
import { DONE, inOrder, isSummary, makeProject } from "../support/project.ts";

describe("a kill", () => {
  test("before any reply leaves a listed session that holds the prompt", async () => {
    const project = await makeProject([{ hangAfter: 0 }, DONE]);
    const run = project.start(["-p", "Remember me"]);
    await project.server.request(0);
    await run.kill();
    expect((await project.run(["sessions"])).stdout).toContain("Remember me");
    expect(await project.run(["-c", "-p"])).toMatchObject({ code: 0, stdout: "Done.\n" });
    expect(project.texts()).toEqual(["Remember me"]);
  });

  test("in mid-stream keeps the text so far for the user, and not for the model", async () => {
    const project = await makeProject([{ text: "Half a thought, and more", chunk: 14, hangAfter: 2 }, DONE]);
    const run = project.start(["-p", "Go"]);
    await project.logged("Half a thought");
    await run.kill();
    const { session } = await project.open({ continue: true });
    expect(session.lastReplyText).toContain("Half a thought");
    await session.resume();
    expect(project.texts()).toEqual(["Go"]);
  });

  test("in the second of three calls keeps the first result, and runs nothing again", async () => {
    const batch = ["echo 1 >>ran; echo first", "echo 2 >>ran; echo got-$((6*7)); sleep 60", "echo 3 >>ran"];
    const settings = { toolExecution: "sequential" };
    const project = await makeProject([calling(...batch.map((command) => bash(command))), DONE], { settings });
    const run = project.start(["-p", "Go"]);
    await project.logged("got-42");
    await run.kill();
    expect(await project.run(["-c", "-p", "--model", "other/thinker", "Again"])).toMatchObject({ code: 0 });
    const expected = [/^first/, /outcome unknown.*got-42/s, /did not run/];
    expect(project.results()).toEqual(expected.map((text) => expect.stringMatching(text)));
    expect(project.read("ran")).toBe("1\n2\n");
  });

  test("lets a read that was waiting run after all, and may strike again after the recovery", async () => {
    const stall = bash("echo x >>ran; sleep 60");
    const script = [calling(stall, call("read", { path: "notes" })), calling(stall), DONE];
    const project = await makeProject(script, { settings: { toolExecution: "sequential" } });
    project.write("notes", "My notes");
    project.write("ran", "");
    for (const [args, ran] of [
      [["-p", "Go"], "x\n"],
      [["-c", "-p"], "x\nx\n"],
    ] as [string[], string][]) {
      const run = project.start(args);
      await until(() => project.read("ran") === ran);
      await run.kill();
    }
    expect(await project.run(["-c", "-p"])).toMatchObject({ code: 0, stdout: "Done.\n" });
    expect(project.results()).toEqual([/unknown/, /My notes/, /unknown/].map((text) => expect.stringMatching(text)));
  });

  test("keeps queued messages, which are then delivered once and in order", async () => {
    const project = await makeProject(inOrder({ hangAfter: 0 }));
    const run = project.start(["--mode", "rpc"], { input: null });
    const send = (type: string, message: string) => run.child.stdin.write(`${JSON.stringify({ type, message })}\n`);
    send("prompt", "Go");
    await project.server.request(0);
    send("follow_up", "Later");
    send("steer", "Sooner");
    await project.logged("Sooner");
    await run.kill();
    expect(await project.run(["-c", "-p"])).toMatchObject({ code: 0 });
    expect(project.texts()).toEqual(["Go", "Sooner", "Done.", "Later"]);
  });

  test("during a compaction loses no history", async () => {
    const project = await makeProject((request) =>
      isSummary(request) ? { text: "Half", hangAfter: 2 } : { text: "Full.", usage: { input: 199_000 } },
    );
    const run = project.start(["-p", "Go"]);
    await project.server.request(1);
    await run.kill();
    const { session } = await project.open({ continue: true });
    expect([session.isIdle, session.messages.map(({ role }) => role)]).toEqual([true, ["user", "assistant"]]);
  });
});

describe("a second writer", () => {
  test("is refused by process id, through a link too, while readers and forks go ahead", async () => {
    const project = await makeProject(inOrder({ hangAfter: 0 }));
    const first = project.start(["-p", "Go"]);
    await project.server.request(0);
    const [path, link] = [project.log(), join(project.root, "link")];
    fs.symlinkSync(path, link);
    const before = project.read(path);
    const refusal = { code: 1, stderr: expect.stringContaining(`process ${first.child.pid}`) };
    expect(await project.run(["-c", "-p", "Me too"])).toMatchObject(refusal);
    await expect(project.open({ session: link })).rejects.toThrow(`process ${first.child.pid}`);
    expect(await project.run(["replay", path])).toMatchObject({ code: 0 });
    expect(await project.run(["--fork", path, "-p", "Me too"])).toMatchObject({ code: 0 });
    expect(project.read(path)).toBe(before);
  });

  test("is refused when several find the same dead holder at once", async () => {
    const project = await makeProject(() => ({ hangAfter: 0 }));
    const first = project.start(["-p", "Go"]);
    await project.server.request(0);
    await first.kill();
    const rivals = [1, 2, 3, 4].map((number) => project.start(["-c", "-p", `Rival ${number}`]));
    await until(() => rivals.filter(({ child }) => child.exitCode === 1).length === 3);
    await project.server.request(1);
    expect(project.read(project.log()).match(/Rival \d/g)).toHaveLength(1);
  });
});

describe("a disk that takes no more", () => {
  test("stops the run before the next effect, and the session goes on later", async () => {
    const project = await makeProject([
      DONE,
      { text: "long ".repeat(40_000), chunk: 1e6, calls: [bash("touch ran")] },
      DONE,
    ]);
    await project.run(["-p", "First"]);
    const { code, stderr } = await project.run(["-c", "-p", "Second"], { through: 'ulimit -f 100; exec "$@"' });
    expect([code, project.exists("ran")]).toEqual([1, false]);
    expect(stderr.match(/could not be saved/g)).toHaveLength(1);
    expect(await project.run(["-c", "-p"])).toMatchObject({ code: 0, stderr: "" });
    expect(project.texts()).toEqual(["First", "Done.", "Second"]);
  });

  const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", "/mnt"]).status === 0;

  test.skipIf(!canMount)("is reported at once, and saving resumes in the same process when space returns", async () => {
    const fill = bash("cat /dev/zero >../small/filler; echo full");
    const project = await makeProject(inOrder(calling(fill), { text: "long ".repeat(4000), chunk: 1e6 }));
    fs.mkdirSync(join(project.root, "small"));
    const through = `unshare -rm sh -c 'mount -t tmpfs -o size=256k none ../small && { "$@"; cp ../small/*.jsonl ..; }' sh "$@"`;
    const run = project.start(["--mode", "rpc", "--session-dir", "../small"], { input: null, through });
    const send = (command: object) => run.child.stdin.write(`${JSON.stringify(command)}\n`);
    const settled = () =>
      jsonLines(run.output.stdout.replace(/.*$/, "")).filter(({ type }) => type === "agent_settled");
    send({ type: "prompt", message: "Fill it" });
    expect(await until(() => settled()[0])).toMatchObject({
      outcome: "failed",
      reason: expect.stringContaining("ENOSPC"),
    });
    // Only the processes in that namespace see the mount.
    const [inside] = fs.readFileSync(`/proc/${run.child.pid}/task/${run.child.pid}/children`, "utf8").split(" ");
    fs.rmSync(`/proc/${inside || run.child.pid}/root${project.root}/small/filler`);
    send({ type: "prompt", message: "There is room now" });
    expect(await until(() => settled()[1])).toMatchObject({ outcome: "completed" });
    run.child.stdin.end();
    await run.done;
    expect(project.read(project.log())).toMatch(/Fill it.*There is room now/s);
  });
});

test.each([
  ["a write that a power cut left half done is finished", "NEW NEW old", "NEW NEW NEW NEW"],
  ["a file that somebody else wrote at the time of a crash stays", "my own words", "my own words"],
])("%s when the session opens", async (_, found, expected) => {
  const project = await makeProject([calling(call("cut", {})), DONE]);
  project.write("a", "old old old");
  const extension = project.write(
    "../cut.ts",
    `import { writeFileSync } from "node:fs";
    export default (pi) => pi.on("session_start", (_, { agent }) => agent.session.tools.add({
      name: "cut", description: "cut", parameters: { type: "object" },
      async execute(_, { cwd, beforeChange }) {
        await beforeChange({ path: cwd + "/a", before: Buffer.from("old old old"), after: Buffer.from("NEW NEW NEW NEW") });
        writeFileSync("a", "${found}");
        process.kill(process.pid, "SIGKILL");
      },
    }));`,
  );
  await project.run(["-e", extension, "-p", "Go"]);
  expect(project.read("a")).toBe(found);
  await project.run(["-c", "-p"]);
  expect(project.read("a")).toBe(expected);
  await project.run(["undo"]);
  expect(project.read("a")).toBe("old old old");
});

test("what the user saves some time after a log has failed is not the work of the command that was running", async () => {
  const project = await makeProject(inOrder(calling(bash("echo 1 >agents; echo >>../sessions/*.jsonl"))));
  const { session } = await project.open({ sessionDir: join(project.root, "sessions") });
  await expect(session.prompt("Go")).rejects.toThrow("could not be saved");
  await sleep(2100);
  project.write("users", "mine");
  fs.truncateSync(session.path!, fs.statSync(session.path!).size - 1);
  await session.prompt("Go on");
  await session.undo();
  await session.undo();
  expect(fs.readdirSync(project.cwd)).toEqual(["users"]);
});

test("nor is it when the process has ended since, and left no lock", async () => {
  const project = await makeProject(inOrder(calling(bash("echo 1 >agents; echo >>../sessions/*.jsonl"))));
  const sessions = ["--session-dir", join(project.root, "sessions")];
  expect((await project.run([...sessions, "-p", "Go"])).stderr).toContain("could not be saved");
  await sleep(2100);
  project.write("users", "mine");
  await project.run([...sessions, "undo"]);
  expect(fs.readdirSync(project.cwd)).toEqual(["users"]);
});

test("after a kill, undo takes back the whole command and nothing that the user did seconds later", async () => {
  const command = "sleep 3.5; rm d/doomed; echo 1 >agents; kill -9 $PPID";
  const project = await makeProject(inOrder(calling(bash(command))));
  for (const name of ["d/doomed", "e/unwanted", "e/other"]) project.write(name, "old");
  await project.run(["-p", "Go"]);
  await sleep(3200);
  project.write("d/users", "mine");
  fs.rmSync(join(project.cwd, "e/unwanted"));
  expect(await project.run(["diff"])).toMatchObject({ code: 1, stderr: expect.stringContaining("undo --dry-run") });
  await project.run(["undo", "--dry-run"]);
  expect((await project.run(["diff"])).stdout.match(/(?<=^diff --git a\/)\S+/gm)).toEqual(["agents", "d/doomed"]);
  await project.run(["undo"]);
  expect(fs.readdirSync(project.cwd, { recursive: true }).sort()).toEqual(["d", "d/doomed", "d/users", "e", "e/other"]);
});

import * as fs from "node:fs";
import { describe, expect, test } from "vitest";
import { bash, call, calling, isAlive, jsonLines, until } from "../support/helpers.ts";
import { DONE, inOrder, makeProject } from "../support/project.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

describe("input", () => {
  test("is piped text, then files, then the first message; later messages are prompts of their own", async () => {
    const project = await makeProject([{ text: "First." }, { text: "Second." }]);
    project.write("notes.txt", "From a file");
    project.write("dot.png", Buffer.from(PIXEL, "base64"));
    const run = await project.run(["-p", "One", "@notes.txt", "@dot.png", "--", "-Two"], { input: "\ufeffPiped\n" });
    expect(run).toEqual({ code: 0, stdout: "Second.\n", stderr: "" });
    expect(project.texts()).toEqual([expect.stringMatching(/^Piped.*From a file.*One$/s), "First.", "-Two"]);
    expect(project.sent()[0]!.images).toBe(1);
  });

  test("that is slow to come is awaited, and not in silence", async () => {
    const project = await makeProject();
    const run = project.start(["-p", "Go"], { input: null });
    await until(() => run.output.stderr.includes("Waiting for standard input"));
    run.child.stdin.end("Late");
    expect([(await run.done).code, project.texts()]).toEqual([0, ["Late\n\nGo"]]);
  });

  test.each([
    ["a missing file", ["@nowhere.txt"], {}, /nowhere\.txt.*no such file/],
    ["a binary file", ["@binary"], {}, /neither text nor an image/],
    ["binary input", [], { input: Buffer.from([0x7f, 0x45, 0, 1, 0, 0, 2]) }, /input/],
    ["endless input", [], { through: 'yes | "$@"' }, /limit of 32 MB/],
  ])("from %s is refused before any request", async (_what, args, launch, words) => {
    const project = await makeProject();
    project.write("binary", Buffer.from([0x7f, 0x45, 0, 1, 0, 0, 2]));
    expect(await project.run(["-p", "Go", ...args], launch)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(words),
    });
    expect([project.server.requests, project.logs()]).toEqual([[], []]);
  });
});

describe.each([["text"], ["json"]])("in %s mode", (mode) => {
  test.each([
    ["a refused key", { status: 401, message: "Unknown key" }, /Unknown key/],
    ["an overflow", { status: 400, message: "prompt is too long: 9 tokens > 8 maximum" }, /too long/],
    ["a cut reply", { text: "Half", length: true }, /cut off/],
  ])("%s exits 1 with the reason, and later prompts stay unsent", async (_what, reply, reason) => {
    const project = await makeProject(() => reply);
    const { code, stdout, stderr } = await project.run(["--mode", mode, "One", "Two"]);
    expect([code, project.server.requests.length]).toEqual([1, 1]);
    expect(stderr).toMatch(reason);
    if (mode === "json") expect(jsonLines(stdout).at(-1).reason).toMatch(reason);
  });

  test("a reader that comes late gets all of the output", async () => {
    const text = Array.from({ length: 80_000 }, (_, index) => index).join(" ");
    const project = await makeProject([{ text, chunk: 50_000 }]);
    const { stdout } = await project.run(["--mode", mode, "Go"], { through: '"$@" </dev/null | { sleep 0.7; cat; }' });
    if (mode === "text") expect(stdout).toBe(`${text}\n`);
    else
      expect(jsonLines(stdout).slice(-3)).toMatchObject([
        { message: { content: [{ text }] } },
        {},
        { type: "agent_settled" },
      ]);
  });
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
  ["SIGHUP", 129],
] as const)("%s ends the command, settles the run, frees the log and exits %i", async (signal, exitCode) => {
  const project = await makeProject([calling(bash("echo $$ >pid~; mv pid~ pid; sleep 60"))]);
  const run = project.start(["--mode", "json", "One", "Two"]);
  await until(() => project.exists("pid"));
  const { code, stdout } = await run.kill(signal);
  expect([code, jsonLines(stdout).at(-1)]).toMatchObject([exitCode, { type: "agent_settled", aborted: true }]);
  expect([isAlive(Number(project.read("pid"))), project.exists(`${project.log()}.lock`)]).toEqual([false, false]);
});

test("SIGTERM ends a run whose reader has stopped reading", async () => {
  const project = await makeProject([{ text: "word ".repeat(400_000), chunk: 1000 }]);
  const run = project.start(["--mode", "json", "Go"]);
  run.child.stdout.pause();
  await project.logged("model.replied");
  run.child.kill("SIGTERM");
  expect(await until(() => run.child.exitCode)).toBe(143);
});

test("a reader that leaves ends the run quietly", async () => {
  const project = await makeProject(({ index }) => calling(bash(`echo ${index}`)));
  expect(await project.run(["--mode", "json", "Go"], { through: '"$@" | head -1' })).toMatchObject({ stderr: "" });
});

test.skipIf(!fs.existsSync("/dev/full"))("a reply that cannot be written is a failure", async () => {
  const project = await makeProject();
  const run = await project.run(["-p", "Go"], { through: 'exec "$@" >/dev/full' });
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining("ENOSPC") });
});

test("a provider's words reach the terminal as plain text", async () => {
  const project = await makeProject([{ status: 401, message: "No\u001b]0;title\u0007 entry" }]);
  expect((await project.run(["-p", "Go"])).stderr).toMatch(/^[\n -~]*$/);
});

describe("the JSON stream", () => {
  test("brackets each turn, call and retry", async () => {
    const project = await makeProject([calling(call("read", { path: "none" })), { status: 503 }, DONE]);
    const events = jsonLines((await project.run(["--mode", "json", "Go"])).stdout);
    const types = events.map(({ type, message }) => (type === "message_end" ? message.role : type));
    expect(types.filter((type) => !type.startsWith("message_")).join(" ")).toBe(
      [
        "session agent_start turn_start user assistant tool_execution_start tool_execution_end toolResult turn_end",
        "turn_start assistant turn_end agent_end auto_retry_start entry_appended",
        "agent_start turn_start assistant auto_retry_end turn_end agent_end agent_settled",
      ].join(" "),
    );
  });

  test("spends the same on each delta of a long reply", async () => {
    const text = "0123456789".repeat(10_000);
    const project = await makeProject(inOrder({ text, chunk: 10 }));
    const { stdout } = await project.run(["--mode", "json", "Go"]);
    const deltas = jsonLines(stdout).flatMap(({ assistantMessageEvent }) => assistantMessageEvent?.delta ?? []);
    expect(deltas.join("")).toBe(text);
    expect(stdout.length / 10_000).toBeLessThan(400);
  });
});

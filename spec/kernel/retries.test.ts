import { describe, expect, test } from "vitest";
import { bash, calling } from "../support/helpers.ts";
import { DONE, makeProject } from "../support/project.ts";

const QUOTA = {
  status: 429,
  raw: '{"error":{"code":"insufficient_quota","message":"You exceeded your current quota"}}',
};
const BUSY = { status: 503, message: "Try later" };
const FALSE_START = { text: "A false start", chunk: 2 };

describe("a failed request", () => {
  test.each([
    ["503", BUSY],
    ["520", { status: 520, raw: "" }],
    ["a reset connection", { ...FALSE_START, cutAfter: 4 }],
    ["a stream without its last event", { ...FALSE_START, endAfter: 4 }],
    [
      "an overload inside the stream",
      { raw: 'data: {"error":{"type":"overloaded_error","message":"Overloaded"}}\n\n' },
    ],
  ])("is sent again as it was after %s", async (_what, failure) => {
    const project = await makeProject([failure, DONE]);
    const { session, told } = await project.open();
    expect(await session.prompt("Go")).toMatchObject({ outcome: "completed", text: "Done." });
    expect(project.server.requests[1]!.raw.equals(project.server.requests[0]!.raw)).toBe(true);
    expect(session.messages.map(({ role }) => role)).toEqual(["user", "assistant"]);
    expect(told("auto_retry_end")).toMatchObject([{ success: true, attempt: 1 }]);
  });

  test.each([
    ["silence", { ...FALSE_START, hangAfter: 3 }],
    ["comments alone", { raw: ": ping\n\n".repeat(5000), chunk: 8, delayMs: 20 }],
  ])("is given up after %s for httpIdleTimeoutMs", async (_what, stall) => {
    const project = await makeProject(() => stall, { settings: { httpIdleTimeoutMs: 150 } });
    const { session, told } = await project.open({ settings: { retry: { maxRetries: 1 } } });
    expect((await session.prompt("Go")).reason).toContain("httpIdleTimeoutMs");
    expect(told("auto_retry_start")).toHaveLength(1);
  });

  test("runs none of the calls that it had streamed", async () => {
    const project = await makeProject([{ ...calling(bash("touch a"), bash("touch b")), chunk: 99, cutAfter: 4 }, DONE]);
    await (await project.open()).session.prompt("Go");
    expect([project.exists("a"), project.texts()]).toEqual([false, ["Go"]]);
  });

  test("is retried a bounded number of times, with waits that grow up to the cap", async () => {
    const retry = { maxRetries: 4, baseDelayMs: 8, maxAgentDelayMs: 32 };
    const project = await makeProject(() => BUSY, { settings: { retry } });
    const { session, told } = await project.open();
    expect(await session.prompt("Go")).toMatchObject({
      outcome: "failed",
      reason: expect.stringContaining("Try later"),
    });
    expect(told("auto_retry_start").map(({ delayMs }) => 2 ** Math.ceil(Math.log2(delayMs)))).toEqual([8, 16, 32, 32]);
    expect(told("auto_retry_end")).toMatchObject([{ success: false, attempt: 4 }]);
  });

  test("gets its retries anew after each good reply", async () => {
    const script = [BUSY, calling(bash("true")), BUSY, DONE];
    const project = await makeProject(script, { settings: { retry: { maxRetries: 1, baseDelayMs: 1 } } });
    expect(await (await project.open()).session.prompt("Go")).toMatchObject({ outcome: "completed" });
  });

  test.each([
    ["seconds", () => "40", 40_000],
    ["a date", () => new Date(Date.now() + 55_000).toUTCString(), 20_000],
    ["nonsense", () => "soon", 7500],
    ["a negative number", () => "-5", 7500],
  ])("shows its wait for a Retry-After of %s, which an abort ends", async (_what, value, leastMs) => {
    const refuse = () => ({ status: 429, headers: { "retry-after": value() } });
    const project = await makeProject(refuse, { settings: { retry: { baseDelayMs: 10_000 } } });
    const { session, heard } = await project.open();
    const run = session.prompt("Go");
    expect((await heard("auto_retry_start")).delayMs).toBeGreaterThanOrEqual(leastMs);
    await session.abort();
    expect([(await run).outcome, project.server.requests.length]).toEqual(["aborted", 1]);
  });

  test.each([
    ["a wait beyond the cap", { status: 429, headers: { "retry-after": "3600" } }, /3600 seconds: try again after 2/],
    ["a spent quota", QUOTA, /exceeded your current quota/],
    ["x-should-retry: false", { ...BUSY, headers: { "x-should-retry": "false" } }, /Try later/],
    ["a refused key", { status: 401, message: "Unknown key" }, /Unknown key/],
    ["a page of HTML", { status: 403, raw: `<html><h1>Blocked here</h1>${"<p>x".repeat(1e6)}` }, /403.*Blocked here/s],
  ])("fails at once for %s, and says why", async (_what, failure, words) => {
    const project = await makeProject(() => failure);
    const { outcome, reason = "" } = await (await project.open()).session.prompt("Go");
    expect([outcome, project.server.requests.length]).toEqual(["failed", 1]);
    expect(reason).toMatch(words);
    expect(reason.length).toBeLessThan(2000);
  });
});

describe("a fallback model", () => {
  const settings = { fallbackModels: ["mock/blind", "other/thinker"], retry: { maxRetries: 1, baseDelayMs: 1 } };

  test("takes over visibly when retries run out or a quota is spent, in print mode", async () => {
    const project = await makeProject([calling(bash("echo kept")), BUSY, BUSY, QUOTA, DONE], { settings });
    const { code, stdout, stderr } = await project.run(["-p", "Go"]);
    expect([code, stdout]).toEqual([0, "Done.\n"]);
    expect(stderr).toMatch(/mock\/blind takes over.*other\/thinker takes over/s);
    expect(project.server.requests.map(({ body }) => body.model).join()).toBe("mock-1,mock-1,mock-1,blind,thinker");
    expect(project.results()).toEqual([expect.stringContaining("kept")]);
  });

  test("is not asked about a refused key, and the last one's failure ends the run", async () => {
    const project = await makeProject([{ status: 401 }, QUOTA, QUOTA, QUOTA], { settings });
    const { session } = await project.open();
    expect([(await session.prompt("Go")).outcome, session.model?.id]).toEqual(["failed", "mock-1"]);
    expect([(await session.resume()).outcome, project.server.requests.length]).toEqual(["failed", 4]);
  });

  test("is still the session's model after a kill", async () => {
    const project = await makeProject([QUOTA, { hangAfter: 0 }, DONE], { settings });
    const run = project.start(["-p", "Go"]);
    await project.server.request(1);
    await run.kill();
    expect(await project.run(["-c", "-p"])).toMatchObject({ code: 0, stdout: "Done.\n" });
    expect(project.server.requests[2]!.body.model).toBe("blind");
  });

  test("that cannot be used is named", async () => {
    const project = await makeProject([QUOTA, DONE], { settings: { fallbackModels: ["othr/thinker", "mock/blind"] } });
    const { session, notices } = await project.open();
    expect(await session.prompt("Go")).toMatchObject({ outcome: "completed" });
    expect(notices().join()).toContain("othr/thinker");
  });
});

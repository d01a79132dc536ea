import { expect, onTestFinished, test, vi } from "vitest";
import { Jobs } from "../../tools/bash/jobs.ts";
import { PATIENTLY, workspace } from "./workspace.ts";

const GATE = "until [ -e go ]; do sleep .02; done";

function withJobs() {
  const reports: (string | undefined)[] = [];
  const jobs = new Jobs({ onEnd: (_, report) => reports.push(report) });
  onTestFinished(() => jobs.stopAll());
  const box = workspace({}, { jobs });
  return {
    ...box,
    jobs,
    reports,
    start: (command: string, rest = {}) => box.call("bash", { command, background: true, ...rest }),
    tend: (command: string, rest = {}) => box.call("bash", { job: "job-1", command, ...rest }),
    ends: () => vi.waitFor(() => expect(reports).toHaveLength(1), PATIENTLY),
  };
}

test("a job gives each piece of output once, and its end is reported with its last lines", async () => {
  const { start, tend, put, reports, ends, call } = withJobs();
  const started = await start(`echo one; ${GATE}; seq 100; exit 4`, { until: "one" });
  expect(started).toMatchObject({
    text: expect.stringMatching(/^one\n\n\[job-1 has started/),
    details: { job: "job-1" },
  });
  expect(await tend("output", { timeout: 0.05 })).toMatchObject({
    text: "(no output)\n\n[job-1 is still running.]",
    waits: true,
  });
  put("go", "");
  await ends();
  expect(reports[0]).toMatch(/job-1 .* exited with code 4\..*last lines:\n81\n[\d\n]*100$/);
  const last = await tend("output");
  expect(last.text).toMatch(/^1\n2\n[\d\n]*100\n\n\[job-1 exited with code 4\.\]$/);
  expect(last.waits).toBeUndefined();
  expect((await call("bash", { job: "job-2", command: "stop" })).text).toMatch(/no job job-2/);
  expect((await tend("ls")).isError).toBe(true);
});

test("an end that a call has told of is not reported again, and a timeout is reported", async () => {
  const seen = withJobs();
  const { text } = await seen.start("echo no such script; exit 3", { until: "ready" });
  expect([text, seen.reports]).toEqual([
    "no such script\n\n[job-1 exited with code 3. Nothing new matched ready]",
    [undefined],
  ]);
  const late = withJobs();
  await late.start("sleep 300", { timeout: 1.5 });
  await late.ends();
  expect(late.reports[0]).toMatch(/reached its timeout/);
});

test.each(["on port \\d+$", "Up (on"])("output waits for %s, through a flood and across pieces", async (until) => {
  const { start, tend, put } = withJobs();
  await start(`${GATE}; echo warming; sleep .4; printf 'Up (o'; sleep .1; echo n port 80; seq 99999; sleep 300`);
  const waiting = tend("output", { until });
  put("go", "");
  expect((await waiting).text).toMatch(/\[job-1 is still running\.\]$/);
});

test("a pattern that backtracks for ever is given up", async () => {
  const { start } = withJobs();
  const { text } = await start(`echo ${"a".repeat(60)}b; sleep 300`, { until: "^(a+)+$" });
  expect(text).toMatch(/takes too long/);
});

test("a job takes lines of input, and Ctrl+D closes it", async () => {
  const { start, tend } = withJobs();
  await start('read name; echo "hello $name"; wc -l </dev/stdin');
  expect((await tend("input", { input: "Ada", until: "hello" })).text).toMatch(/^hello Ada/);
  expect((await tend("output", { input: "unjudged" })).isError).toBe(true);
  expect((await tend("input", { input: "a\nb\n\x04", until: "never" })).text).toMatch(/^\s*2\n\n\[job-1 exited/);
  expect((await tend("input", { input: "more" })).text).toMatch(/takes no input/);
});

test("a job in a terminal can ask for a password, and be interrupted", async () => {
  const { call, tend } = withJobs();
  const command = `[ -t 0 ] && stty size; read -sp 'Word: ' w </dev/tty; trap 'exit 9' INT; echo "got \${#w}"; ${GATE}`;
  expect((await call("bash", { command, terminal: true, until: "Word:" })).text).toMatch(/^40 120\nWord:/);
  expect((await tend("input", { input: "sesame", until: "got" })).text).toMatch(/^got 6/);
  expect((await tend("input", { input: "\x03", until: "never" })).text).toMatch(/exited with code 9/);
});

test("a command that is moved to the background outlives its call, and its whole log can be followed", async () => {
  const { call, jobs, put, tend, ends, reports } = withJobs();
  const abort = new AbortController();
  const progress = vi.fn();
  const running = call(
    "bash",
    { command: `echo one; seq 5000; ${GATE}; echo two` },
    { signal: abort.signal, progress },
  );
  await vi.waitFor(() => expect(JSON.stringify(progress.mock.lastCall)).toContain("5000"), PATIENTLY);
  expect(jobs.moveToBackground()).toMatchObject([{ id: "job-1", status: "running" }]);
  expect(await running).toMatchObject({ text: expect.stringMatching(/^one\n.*as job-1/s), isError: false });
  abort.abort();
  let log = "";
  jobs.follow("job-1", (text) => {
    log += text;
  });
  put("go", "");
  await ends();
  expect(reports[0]).toMatch(/code 0\. It printed:\ntwo$/);
  expect([log, jobs.canMoveToBackground]).toEqual([expect.stringMatching(/^one\n1\n(\d+\n){4999}two\n$/), false]);
  expect((await tend("output")).text).toMatch(/^two/);
});

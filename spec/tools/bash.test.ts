import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { textOf } from "../../events/content.ts";
import { Jobs } from "../../tools/bash/jobs.ts";
import { OutputDecoder } from "../../tools/bash/output-text.ts";
import { runShell } from "../../tools/bash/run.ts";
import { isAlive } from "../support/helpers.ts";
import { scratchFolder } from "../support/home.ts";
import { buildHost } from "./host.ts";
import { PATIENTLY, workspace } from "./workspace.ts";

const bash = (command: string, rest = {}) => workspace().call("bash", { command, ...rest });

/** Starts a child, one that ignores SIGTERM, one in a group of its own, and a daemon. Each adds its id to `pids`. */
const STAY = "sh -c 'echo $$ >>pids; exec sleep 300'";
const DAEMON = process.platform === "linux" ? `(setsid ${STAY} &)` : `(${STAY} &)`;
const FAMILY = `echo early; ${STAY} & (trap '' TERM; ${STAY}) & ${DAEMON}; set -m; ${STAY} & wait`;

async function pidsIn(box: ReturnType<typeof workspace>, count: number) {
  const read = () => box.text("pids").trim().split("\n").map(Number);
  await vi.waitFor(() => expect(read()).toHaveLength(count), PATIENTLY);
  const pids = read();
  onTestFinished(() => {
    for (const pid of pids.filter(isAlive)) process.kill(pid, "SIGKILL");
  });
  return pids;
}

test.each([
  ["stdout and stderr keep their order", "for n in 1 2; do echo o$n; echo e$n >&2; done", "o1\ne1\no2\ne2\n"],
  ["the standard streams can be opened by name", "echo 1; echo 2 >/dev/stdout; echo 3 >/dev/stderr", "1\n2\n3\n"],
  ["the output is a pipe", "[ -p /dev/stdout ] && echo pipe", "pipe\n"],
  ["stdin is closed", "cat; read line; echo $?", "1\n"],
  ["SIGPIPE ends a writer quietly", "yes | head -n1; echo ${PIPESTATUS[0]}", "y\n141\n"],
  ["colours are dropped", String.raw`printf '\033[31mred\033[0m\r\n1%%\r2%%'`, "red\n2%"],
  ["silence gets a placeholder", "true", "(no output)"],
  [
    "a command may exceed the system's argument limit",
    `wc -c <<E | tr -d ' '\n${"x".repeat(300_000)}\nE\ncat`,
    "300001\n",
  ],
])("%s", async (_, command, text) => {
  expect(await bash(command)).toMatchObject({ text, isError: false });
});

test("a failure is an error that gives the code", async () => {
  expect(await bash("echo no; exit 3")).toMatchObject({
    isError: true,
    text: "no\n\n[The command exited with code 3.]",
    structuredContent: { output: "no\n", exit_code: 3, truncated: false },
  });
  expect((await bash("kill -9 $$")).structuredContent.exit_code).toBe(137);
});

test("the prefix, the environment and the shell come from the options", async () => {
  const { call } = workspace({}, { shellCommandPrefix: "A=1", env: () => ({ B: "2" }), shellPath: "/bin/sh" });
  expect((await call("bash", { command: "echo $A $B $0" })).text).toBe("1 2 /bin/sh\n");
});

test("a missing shell or directory is named", async () => {
  expect((await workspace({}, { shellPath: "/no/sh" }).call("bash", { command: ":" })).text).toMatch(/shell \/no\/sh/);
  expect((await workspace({}, { cwd: "/no/dir" }).call("bash", { command: ":" })).text).toMatch(/no longer exists/);
});

test.each([3000, 1_000_000])("of %i lines both ends are shown, and all are in a private file", async (lines) => {
  vi.stubEnv("TMPDIR", scratchFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  const { text, details } = await bash(`awk 'BEGIN { for (n = 1; n <= ${lines}; n++) print n }'`);
  const all = Array.from({ length: lines }, (_, n) => `${n + 1}\n`);
  const middle = `[Lines 16-${lines - 40} are left out.]\n`;
  expect(text.replace(/, [\d.]+ .B/, "")).toBe(
    `${all.slice(0, 15).join("")}${middle}${all.slice(-40).join("")}\n[${lines} lines. Full output: ${details.fullOutputPath}]`,
  );
  expect(fs.readFileSync(details.fullOutputPath, "utf8") === all.join("")).toBe(true);
  expect(fs.statSync(details.fullOutputPath).mode & 0o077).toBe(0);
});

test("without a temporary directory, the ends of a long line come with the reason it was not saved", async () => {
  const { cwd, path } = workspace({ line: `${"😀".repeat(50_000)}end\n` });
  const calls = JSON.stringify([["bash", { command: "cat line >/dev/stdout" }]]);
  const env = { ...process.env, TMPDIR: path("missing") };
  const printed = execFileSync(process.execPath, [await buildHost(), calls], { cwd, env, encoding: "utf8" });
  expect(printed).toMatch(/^(😀){750}….*…(😀){248}end\n\n\[.* not saved: ENOENT/u);
});

test("the call returns when the shell exits, and what it left may print on", async () => {
  const box = workspace();
  const command = "(until [ -e go ]; do sleep .05; done; seq 100000 && touch survived) & echo done";
  expect((await box.call("bash", { command })).text).toBe("done\n");
  box.put("go", "");
  await vi.waitFor(() => expect(box.exists("survived")).toBe(true), PATIENTLY);
});

test("an abort ends the whole tree and keeps the output", async () => {
  const box = workspace();
  const abort = new AbortController();
  const result = box.call("bash", { command: FAMILY }, { signal: abort.signal });
  const pids = await pidsIn(box, 4);
  abort.abort();
  expect(await result).toMatchObject({ isError: true, text: expect.stringMatching(/^early\n.*aborted/s) });
  await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), PATIENTLY);
});

test("a timeout comes from the call, else from the options", async () => {
  const { call } = workspace({}, { bashTimeoutSeconds: 0.1 });
  expect((await call("bash", { command: "sleep 300" })).text).toMatch(/timed out after 0.1 seconds/);
  expect((await call("bash", { command: "sleep 300", timeout: 0.2 })).text).toMatch(/after 0.2 seconds/);
});

test.each([0, -1, 1e12])("a timeout of %d is invalid", async (timeout) => {
  expect((await bash("echo ran", { timeout })).text).toMatch(/^Invalid arguments for bash:\n- timeout: /);
});

test.each([false, true])("SIGKILL of the agent ends the whole tree (background: %s)", async (background) => {
  const box = workspace();
  const calls = JSON.stringify([["bash", { command: FAMILY, background }]]);
  const host = spawn(process.execPath, [await buildHost(), calls], { cwd: box.cwd, stdio: "ignore" });
  onTestFinished(() => void host.kill("SIGKILL"));
  const pids = await pidsIn(box, 4);
  host.kill("SIGKILL");
  await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), PATIENTLY);
});

test("what a finished command left neither holds up the agent's exit nor outlives it", async () => {
  const box = workspace();
  const calls = JSON.stringify([["bash", { command: "sleep 300 & echo $! >pids" }]]);
  execFileSync(process.execPath, [await buildHost(), calls], { cwd: box.cwd });
  const pids = await pidsIn(box, 1);
  await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), PATIENTLY);
});

test("progress shows the output while the command runs", async () => {
  const box = workspace();
  const command = "echo first; until [ -e shown ]; do sleep .02; done; cat shown";
  const { text } = await box.call(
    "bash",
    { command },
    { progress: ({ content }) => box.put("shown", textOf(content)) },
  );
  expect(text).toBe("first\nfirst\n");
});

test("output reads the same however it is split", () => {
  const bytes = Buffer.from("a😀\x1b[1;31mé\x1b[0m\r\n\x1b]0;title\x1b\\日\x1b(B!");
  const property = fc.property(fc.uniqueArray(fc.nat(bytes.length)), (cuts) => {
    const decoder = new OutputDecoder();
    const edges = [0, ...cuts.sort((a, b) => a - b)];
    expect(edges.map((at, n) => decoder.write(bytes.subarray(at, edges[n + 1]))).join("")).toBe("a😀é\n日!");
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("the user's own command streams, and can be cancelled", async () => {
  const abort = new AbortController();
  const pieces: string[] = [];
  const onOutput = (text: string) => pieces.push(text) && abort.abort();
  const result = await runShell({ command: "echo hi; exec sleep 300", cwd: "/", signal: abort.signal, onOutput });
  expect([result, pieces]).toEqual([{ output: "hi\n", cancelled: true, truncated: false }, ["hi\n"]]);
});

test("stopping a job ends what its shell left running", async () => {
  const jobs = new Jobs();
  const box = workspace({}, { jobs });
  await box.call("bash", { command: `${STAY} &`, background: true });
  const pids = await pidsIn(box, 1);
  expect((await box.call("bash", { job: "job-1", command: "stop" })).text).toMatch(/job-1 was stopped/);
  await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), PATIENTLY);
});

test("a command ends with an agent that dies while starting it", async () => {
  const box = workspace();
  const calls = JSON.stringify([["bash", { command: "echo $$ >pids; kill -KILL $PPID; exec sleep 300" }]]);
  // Holds the agent inside `spawn`, as a busy machine may, until the command has killed it.
  const stall = `import cp from "node:child_process"; import { syncBuiltinESMExports } from "node:module";
    const { spawn } = cp;
    cp.spawn = (...args) => { const child = spawn(...args); while (args[1].join().includes("$PPID")); return child; };
    syncBuiltinESMExports();`;
  const args = ["--import", `data:text/javascript,${encodeURIComponent(stall)}`, await buildHost(), calls];
  const host = spawn(process.execPath, args, { cwd: box.cwd, stdio: "ignore" });
  onTestFinished(() => void host.kill("SIGKILL"));
  const pids = await pidsIn(box, 1);
  await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), PATIENTLY);
});

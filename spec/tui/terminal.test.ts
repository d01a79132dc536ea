import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { isAlive, until } from "../support/helpers.ts";
import { converse, desk, editorHolds } from "./harness.ts";

const HANGING = { text: "Half a thought and the rest", chunk: 14, hangAfter: 2 };

test.each([
  ["SIGTERM", 143],
  ["SIGHUP", 129],
  ["SIGINT", 130],
  ["SIGQUIT", 131],
])("%s in the middle of a reply restores the terminal and saves the turn", async (signal, code) => {
  const { open, logs } = await desk([HANGING]);
  const terminal = await open();
  terminal.submit("go");
  await terminal.shows("Half a thought");
  expect(terminal.leftoverModes()).toContain("alternate_on");
  process.kill(terminal.pid, signal);
  expect(await terminal.exited()).toBe(code);
  expect(terminal.leftoverModes()).toEqual([]);
  expect(readFileSync(logs()[0]!, "utf8")).toMatch(/Half a thought[\s\S]*"aborted"/);
});

test("a hangup ends reprise although an extension never finishes its shutdown", async () => {
  const { open, write } = await desk();
  write(
    "stuck.ts",
    'export default (pi) => pi.on("session_shutdown", () => new Promise(() => setInterval(() => {}, 99)));',
  );
  const terminal = await open(["-e", "stuck.ts"]);
  process.kill(terminal.pid, "SIGHUP");
  expect(await terminal.exited()).toBe(129);
});

test("closing the terminal saves the turn and ends the process", async () => {
  const { open, logs } = await desk([HANGING]);
  const terminal = await open();
  terminal.submit("go");
  await terminal.shows("Half a thought");
  const { pid } = terminal;
  terminal.close();
  await until(() => !isAlive(pid));
  expect(readFileSync(logs()[0]!, "utf8")).toMatch(/Half a thought[\s\S]*"aborted"/);
});

test.each([
  ["an uncaught error", "throw new Error('Kaboom')", 1],
  ["an unhandled rejection", "Promise.reject(new Error('Kaboom'))", 1],
  ["process.exit", "process.exit(7)", 7],
])("%s restores the terminal", async (_, code, exitCode) => {
  const { open, write, cwd } = await desk();
  write("fault.cjs", `process.on("SIGUSR2", () => { ${code} })`);
  const terminal = await open([], { env: { NODE_OPTIONS: `--require ${cwd}/fault.cjs` } });
  process.kill(terminal.pid, "SIGUSR2");
  expect(await terminal.exited()).toBe(exitCode);
  expect(terminal.leftoverModes()).toEqual([]);
  expect(terminal.screen().trim()).toBe(exitCode === 1 ? "reprise: Kaboom" : "");
});

test("a failure to start is printed on a restored terminal", async () => {
  const terminal = (await desk()).launch(["--model", "nonesuch"]);
  expect(await terminal.exited()).toBe(1);
  expect(terminal.leftoverModes()).toEqual([]);
  await terminal.shows(/^reprise: .*nonesuch/);
});

test("Ctrl+C ends a start that hangs", async () => {
  const { launch, write } = await desk();
  write(
    "../.reprise/extensions/slow.js",
    'export default () => { console.log("Loading"); return new Promise(() => {}); }',
  );
  const terminal = launch();
  await terminal.shows("Loading");
  terminal.press("C-c");
  expect(await terminal.exited()).toBe(130);
  expect(terminal.leftoverModes()).toEqual([]);
});

test("Ctrl+Z gives the shell its terminal, fg takes it back at its new size, and Ctrl+C twice leaves", async () => {
  const terminal = await (await desk()).open();
  terminal.type("draft");
  terminal.press("C-z");
  await terminal.shows("Press Enter for fg");
  expect(terminal.leftoverModes()).toEqual([]);
  terminal.resize(50, 12);
  await terminal.has("pane_width", "50");
  terminal.press("Enter");
  await terminal.shows(/\n─{50}\n draft\n─{50}\n/);
  terminal.type("\x1b[1089::99;5u");
  await editorHolds(terminal, "");
  terminal.type("\x03\x03");
  expect(await terminal.exited()).toBe(0);
  expect(terminal.leftoverModes()).toEqual([]);
});

test("from 300 columns to 20 and back, with wide text and a picker open, nothing is lost", async () => {
  const text = `${"日本語のテキスト😀".repeat(8)}\n\n| 名前 | 値 |\n|---|---|\n| 長い長い長い名前 | 1 |\n\nThe end.`;
  const terminal = await (await desk([{ text }])).open([], { columns: 300 });
  await converse(terminal, "go", "The end.");
  terminal.type("入力中のテキストがとても長い");
  terminal.resize(20, 24);
  await terminal.shows(/The end\.[\s\S]*\n─{20}\n入力中のテキストが\nとても長い\n─{20}\n[\s\S]*mock-1/);
  terminal.press("C-l");
  await terminal.shows("❯ ✓ mock-1");
  terminal.resize(3, 2);
  await terminal.hides("mock-1");
  terminal.resize(300, 24);
  terminal.press("Escape");
  await terminal.shows(/(日本語のテキスト😀){8}[\s\S]*\n─{300}\n 入力中のテキストがとても長い\n/);
});

test.each(["xterm-256color", "xterm-kitty", "screen", "no-such-terminal"])(
  "TERM=%s with NO_COLOR has no colours",
  async (TERM) => {
    const terminal = await (await desk([{ text: "# Hi\n\n```js\nlet a = 1;\n```" }])).open([], {
      env: { TERM, NO_COLOR: "1" },
    });
    await converse(terminal, "go", "let a");
    terminal.type("/");
    await terminal.shows("❯ model");
    expect(await terminal.written()).not.toMatch(/\x1b\[(\d+;)*([34][0-8]|9\d|10\d)(;\d+)*m/);
  },
);

test("the theme follows the terminal's background, and a theme file is used by its name", async () => {
  const { open, write } = await desk();
  const env = { COLORTERM: "truecolor" };
  const terminal = await open([], { env });
  const accent = (screen = terminal) =>
    /38;2;(\d+;\d+;\d+)m(?:\x1b\[\d+m)*reprise/.exec(screen.screen({ colours: true }))?.[1];
  terminal.type("\x1b]11;rgb:0000/0000/0000\x1b\\");
  await terminal.until("dark colours", () => accent() !== undefined);
  const dark = accent();
  terminal.type("\x1b]11;rgb:ffff/ffff/ffff\x07");
  await terminal.until("light colours", () => accent() !== dark);
  await editorHolds(terminal, "");

  const { DARK } = await import("../../cli/tui/theme/palettes.ts");
  write("../.reprise/themes/mine.json", {
    name: "mine",
    vars: { sea: "#010203" },
    colors: { ...DARK.colors, accent: "sea" },
  });
  const themed = await open(["--use-theme", "mine"], { env });
  await themed.until("the file's colours", () => accent(themed) === "1;2;3");
});

test.skipIf(!existsSync("/proc/self/status"))("an idle screen writes nothing, and its process sleeps", async () => {
  const terminal = await (await desk()).open();
  await converse(terminal, "go", "Done.");
  const activity = () => {
    const wakeUps = /^voluntary_ctxt_switches:\s+(\d+)/m.exec(readFileSync(`/proc/${terminal.pid}/status`, "utf8"))![1];
    return { wakeUps, written: terminal.output().length };
  };
  await vi.waitFor(async () => {
    const before = activity();
    await sleep(1500);
    expect(activity()).toEqual(before);
  }, 30_000);
});

test("on request the transcript stays in the scrollback, and Ctrl+D leaves", async () => {
  const terminal = await (await desk(undefined, { fullscreenExitOutput: "transcript" })).open();
  await converse(terminal, "hello", "Done.");
  terminal.press("C-d");
  expect(await terminal.exited()).toBe(0);
  await terminal.shows(/❯ hello\s+Done\.\n\nTo resume: reprise --session /);
});

import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash } from "../support/helpers.ts";
import { converse, desk, editorHolds } from "./harness.ts";

const UNTIL_GO = "while [ ! -e go ]; do sleep 0.05; done";

test("Enter steers the next turn, Alt+Enter follows the run, and both show while they wait", async () => {
  const { open, write, prompts } = await desk([
    { calls: [bash(UNTIL_GO), bash(`${UNTIL_GO} `)] },
    { text: "Steered." },
    { text: "Followed." },
  ]);
  const terminal = await open();
  terminal.submit("start");
  await terminal.shows("turn 1 › 2 tools running");
  terminal.type("later\x1b\r");
  terminal.submit("sooner");
  await terminal.shows(/Steering: sooner\n Follow-up: later\n/);
  write("go", "");
  await terminal.shows("Followed.", { not: "Follow-up:" });
  expect(await prompts(1)).toEqual(["start", "sooner"]);
  expect(await prompts(2)).toEqual(["start", "sooner", "later"]);
});

test("Alt+Up takes the queue back with its pastes, and Esc aborts and does the same", async () => {
  const { open, server, prompts } = await desk([{ text: "Thinking aloud", hangAfter: 3 }, { text: "Done." }]);
  const terminal = await open();
  const [first, second] = ["a".repeat(1001), "b\n".repeat(6000).trim()];
  terminal.submit("start");
  const request = await server.request(0);
  terminal.paste(first);
  terminal.paste(second);
  terminal.press("Left", "BSpace", "M-Enter");
  await terminal.shows("Follow-up: b b");
  terminal.press("M-Up");
  await editorHolds(terminal, "[paste #4 +6000 lines]");
  terminal.submit("");
  await terminal.shows("Steering: b b");
  terminal.type("draft");
  terminal.tmux("send-keys", "Escape");
  await request.closed;
  await terminal.shows(/aborted[\s\S]*idle/i, { not: "Steering" });
  terminal.submit("");
  expect((await prompts(1)).at(-1)).toBe(`${second}\n\ndraft`);
});

test("a retry counts down, a failure gives its cause, and /continue goes on", async () => {
  const script = [{ status: 529, message: "Busy now" }, { status: 400, message: "No such thing" }, { text: "Done." }];
  const { open } = await desk(script, { retry: { baseDelayMs: 100_000 } });
  const terminal = await open();
  terminal.submit("go");
  const countdown = /Retrying in ([^─]+)/;
  const first = countdown.exec(await terminal.shows(countdown))![0];
  await terminal.until("the countdown to move", (screen) => countdown.test(screen) && !screen.includes(first));
  terminal.press("Escape");
  await terminal.shows("idle");
  await converse(terminal, "/continue", "No such thing");
  await converse(terminal, "/continue", "Done.");
});

test("after a kill, the session shows what was cut short and goes on when asked", async () => {
  const { open, server } = await desk([
    { text: "Working on it.", calls: [bash("echo be$((1))gun; sleep 100")] },
    { text: "Done." },
  ]);
  const first = await open();
  first.submit("start");
  await first.shows("be1gun");
  first.submit("and this");
  await first.shows("Steering: and this");
  process.kill(first.pid, "SIGKILL");
  await first.exited();

  const second = await open(["-c"], { rows: 40 });
  await second.shows("The last run was interrupted", /Working on it[\s\S]*sleep 100[\s\S]*Steering: and this/);
  expect(server.requests).toHaveLength(1);
  second.press("Enter");
  await second.shows("Done.");
  expect(server.requests[1]!.messages.slice(-2).map(({ role }) => role)).toEqual(["tool", "user"]);
});

test("an approval shows the command or the diff, and takes once, always, no with a reason, or Esc", async () => {
  const edit = { name: "edit", args: { path: "a.txt", edits: [{ oldText: "old", newText: "new" }] } };
  const calls = [edit, bash("touch b"), bash("touch b"), bash("touch c \x1b]0;$(touch d)\x07"), bash("touch e")];
  const { open, write, read, server, cwd } = await desk(calls.map((call) => ({ calls: [call] })));
  write("a.txt", "old\n");
  const terminal = await open(["--ask"]);
  terminal.submit("go");
  await terminal.shows(/Allow edit a.txt\?[\s\S]*- ?old\n.*\+ ?new/);
  terminal.submit("still typing");
  terminal.press("Down");
  await terminal.shows("❯ 2 Yes, for this session");
  expect(read("a.txt")).toBe("old\n");
  terminal.press("Up", "Enter");
  await terminal.shows(/Allow bash\?.*\n +touch b/);
  expect(read("a.txt")).toBe("new\n");
  terminal.press("Down", "Enter");
  await terminal.shows("touch c ␛]0;$(touch d)␇");
  terminal.press("Up", "Enter");
  await terminal.shows("Why not?");
  terminal.submit("too odd");
  expect((await server.request(4)).messages.at(-1)!.text).toContain("too odd");
  await terminal.shows(/Allow bash\?.*\n +touch e/);
  terminal.press("Escape");
  await terminal.shows("idle");
  await editorHolds(terminal, "still typing");
  expect(["b", "c", "d", "e"].filter((name) => existsSync(join(cwd, name)))).toEqual(["b"]);
});

test("/diff shows the changes, /undo takes files and prompt back, and /redo returns them", async () => {
  const calls = [
    { name: "edit", args: { path: "a.txt", edits: [{ oldText: "old", newText: "new" }] } },
    bash("touch made"),
  ];
  const { open, write, read } = await desk([{ calls }, { text: "Done." }]);
  write("a.txt", "old\n");
  const terminal = await open();
  await converse(terminal, "change it", "Done.", "Changed 2 files: a.txt, made (new).");
  terminal.submit("/diff");
  await terminal.shows(/a.txt +\+1 -1\n +made +created\n.*\n.*- ?old.*\n.*\+ ?new/);
  terminal.press("Escape");
  await terminal.hides("whole branch");
  terminal.submit("/undo");
  await terminal.shows(/Undo "change it"\?.*\s+To restore:\s+a.txt/);
  expect(read("a.txt")).toBe("new\n");
  terminal.press("Enter");
  await terminal.shows(/Restored:\s+a.txt[\s\S]*not taken back:\s+\$ touch made/, { not: "Done." });
  await editorHolds(terminal, "change it");
  expect(read("a.txt")).toBe("old\n");
  terminal.press("C-u");
  await converse(terminal, "/redo", "Done.");
  expect(read("a.txt")).toBe("new\n");
});

test("a key sends a command to the background, and /jobs shows its whole log, live, and stops it", async () => {
  const serve = bash(`echo row 1; ${UNTIL_GO}; seq -f 'row %g' 2 9000; sleep 100`);
  const { open, write } = await desk([{ calls: [serve] }, { text: "Started." }]);
  const terminal = await open();
  terminal.submit("serve");
  await terminal.shows("ctrl+s sends the command to the background");
  terminal.press("C-s");
  await terminal.shows("Started.", /1 job +idle/);
  terminal.submit("/jobs");
  await terminal.shows(/❯ job-1.*running/);
  terminal.press("Enter");
  await terminal.shows(/^ row 1\n/, "esc back");
  write("go", "");
  await terminal.shows("row 9000");
  terminal.press("Home");
  await terminal.shows(/^ row 1 /);
  terminal.type("/row 4567");
  await terminal.shows(/row 4566.*\n row 4567.*\n row 4568/);
  terminal.press("Escape", "C-d");
  await terminal.shows("Stop job-1?");
  terminal.press("Enter");
  await terminal.shows(/❯ job-1.*stopped/, { not: "1 job" });
});

test("after Esc at an idle prompt, a job's end waits for the next prompt", async () => {
  const { open, write, server } = await desk([
    { calls: [bash(UNTIL_GO, { background: true })] },
    { text: "Started." },
    { text: "Seen." },
  ]);
  const terminal = await open();
  terminal.submit("serve");
  await terminal.shows("Started.", /1 job +idle/);
  terminal.press("Escape");
  await terminal.shows("will not wake the agent");
  write("go", "");
  await terminal.shows("idle", { not: "1 job" });
  await converse(terminal, "and?", "Seen.");
  expect(server.requests).toHaveLength(3);
  expect(server.requests[2]!.raw.toString()).toMatch(/Background job job-1.*and\?/s);
});

test("Esc at an idle prompt ends neither reprise nor its job if the log cannot be written", async () => {
  const { open, write, read, logs } = await desk([{ calls: [bash(UNTIL_GO, { background: true })] }, { text: "Up." }]);
  const terminal = await open();
  terminal.submit("serve");
  await terminal.shows("Up.", /1 job +idle/);
  write(logs()[0]!, `${read(logs()[0]!)}\n`);
  terminal.press("Escape");
  await terminal.shows("could not be saved");
  terminal.type("still here");
  await editorHolds(terminal, "still here");
});

test("a session that is reopened or played shows what it showed live", async () => {
  const edit = { name: "edit", args: { path: "a.txt", edits: [{ oldText: "old", newText: "new" }] } };
  const { open, launch, write, logs } = await desk(
    [
      { status: 529, message: "Busy now" },
      {
        thinking: "Hmm",
        text: "Some **work**.",
        calls: [edit, bash("echo no; false"), { name: "nonesuch", args: {} }],
      },
      { text: "Half a reply", chunk: 4, hangAfter: 2 },
      { status: 400, message: "No such thing" },
      { calls: [bash("echo be$((1))gun; sleep 100")] },
    ],
    { retry: { baseDelayMs: 1 }, quietStartup: true },
  );
  write("a.txt", "old\n");
  const size = { rows: 70 };
  const live = await open([], size);
  await converse(live, "!echo mine", "│ mine");
  live.submit("first");
  await live.shows("Half");
  live.press("Escape");
  await live.shows("Aborted.", "idle");
  await converse(live, "second", "No such thing");
  live.submit("third");
  await live.shows("be1gun");
  live.press("Escape");
  const transcript = (screen: string) => screen.replace(/\n[─━].*/s, "").trim();
  const shown = transcript(await live.shows(/be1gun.*Aborted\..*idle/s));
  expect(shown).toMatch(/mine.*↻ .*Busy now.*Some work.*\+ new.*✗ \$ echo no.*✗ nonesuch.*Half.*Aborted.*✗ .*No such/s);
  live.press("C-d");
  await live.exited();

  const played = launch(["replay", logs()[0]!, "--play"], size);
  await played.shows("Playing");
  played.press("End");
  for (const terminal of [played, await open(["-c"], size)])
    await terminal.until(`this transcript:\n${shown}\n`, (screen) => transcript(screen) === shown);
});

test("prompts on the command line run in order", async () => {
  const { launch, prompts } = await desk();
  launch(["one", "two"]);
  expect(await prompts(1)).toEqual(["one", "two"]);
});

test("a reload asks before it stops a job", async () => {
  const serve = { name: "bash", args: { command: "echo up; sleep 100", background: true } };
  const { open } = await desk([{ calls: [serve] }, { text: "Started." }]);
  const terminal = await open();
  await converse(terminal, "serve", "Started.", "1 job");
  terminal.submit("/reload");
  await terminal.shows(/Reloading stops 1 background job.*job-1 +echo up/s);
  terminal.press("Enter");
  await terminal.shows("Nothing was reloaded", /1 job +idle/);
});

test("an extension's question takes y and n, and never the Enter of someone who is writing", async () => {
  const { open, write } = await desk();
  const ask = `async (_, { ui }) => ui.notify("Answer: " + (await ui.confirm("Deploy?", "")))`;
  write("ask.ts", `export default (pi) => pi.registerCommand("ask", { handler: ${ask} });`);
  const terminal = await open(["-e", "ask.ts"]);
  terminal.submit("/ask");
  await terminal.shows("Deploy?", "y yes", "asking you");
  terminal.press("n");
  await terminal.shows("Answer: false");
  terminal.submit("/ask");
  await terminal.shows("Deploy?");
  terminal.press("s", "a", "y", "Enter", "Down");
  await terminal.shows("❯ No");
  terminal.press("Escape");
  await editorHolds(terminal, "say");
});

test("the modes that the key passes on its way to plan mode are not offered first for the plan", async () => {
  const { open } = await desk([{ text: "The plan", calls: [{ name: "plan", args: {} }] }]);
  const terminal = await open();
  terminal.press("M-m", "M-m", "M-m");
  await terminal.shows("plan mode");
  terminal.submit("think");
  await terminal.shows("❯ Carry it out, with no questions");
});

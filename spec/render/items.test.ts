import { beforeAll, expect, test } from "vitest";
import { visibleWidth } from "../../cli/tui/text/width.ts";
import { theme } from "../../cli/tui/theme/theme.ts";
import { diffRows } from "../../cli/tui/transcript/diff.ts";
import { queueRows, statusText } from "../../cli/tui/transcript/status.ts";
import { textResult } from "../../events/content.ts";
import { bare, call, emulated, numbered, ready, reply, result, staged, user } from "./support.ts";

beforeAll(ready);

test("a command shows its last lines and its time while it runs, and the rest when unfolded", () => {
  const stage = staged();
  stage.calls(call("a", "bash", { command: "make" }));
  stage.send({ type: "approval.decided", call: "tool:1.0", allow: true });
  expect(stage.text()).toBe("○ $ make  approved, waits its turn");
  stage.send({ type: "tool.launched", actor: "tool:1.0" });
  stage.hear({
    type: "call.progressed",
    actor: "tool:1.0",
    partial: textResult(`${numbered(11).join("\n")}\n10%\r90%`),
  });
  expect(stage.text()).toMatch(/\$ make +0s\n │ … 7 earlier lines · Ctrl\+O to expand\n │ line 8\n[\s\S]*│ 90%$/);
  stage.clock.now += 61_000;
  expect(stage.text()).toMatch(/\$ make +1m 1s\n/);

  stage.say(result("a", `${numbered(12).join("\n")}\n\n[It exited with code 2.]`, { isError: true, durationMs: 1500 }));
  stage.transcript.toolsExpanded = true;
  expect(stage.text()).toMatch(/^✗ \$ make +1\.5s\n ┃ line 1\n[\s\S]*line 12\n ┃ It exited with code 2\.$/);
});

test("one enormous line of output stays folded to a few rows", () => {
  const stage = staged();
  stage.ran("lookup", { url: "u" }, "x".repeat(50_000));
  expect(stage.text().split("\n")).toHaveLength(8);
});

test("a read is one row until it is unfolded, and a failure says why", () => {
  const stage = staged();
  stage.ran("read", { path: "/work/a.ts" }, "let a\nlet b");
  stage.ran("read", { path: "b.ts" }, "There is no such file", { isError: true });
  expect(stage.text()).toBe("✓ read a.ts  2 lines\n ✗ read b.ts\n ┃ There is no such file");
  stage.transcript.toolsExpanded = true;
  expect(stage.rows()[2]).toContain(`${theme.getFgAnsi("syntaxKeyword")}let`);
});

test("the arguments of a call show while they stream", () => {
  const stage = staged();
  const json = JSON.stringify({ path: "big.txt", content: numbered(5000).join("\n") });
  stage.update({ type: "toolcall_start", contentIndex: 0, id: "a", toolName: "write" });
  stage.update({ type: "toolcall_delta", contentIndex: 0, delta: json.slice(0, 40) });
  expect(stage.text()).toMatch(/write big\.txt\n │ line 1\n │ lin$/);
  stage.update({ type: "toolcall_delta", contentIndex: 0, delta: json.slice(40, -2) });
  expect(stage.text()).toMatch(/write big\.txt +54kB\n │ line 4991\n[\s\S]*line 5000$/);
});

test("an edit is a numbered diff in colour, with the changed words marked", async () => {
  const stage = staged({ height: 6 });
  stage.ran("edit", { path: "a.ts" }, "ok", {
    details: { diff: "-1 const size = 10;\n+1 const size = 20;\n+2 more\n 2 end" },
  });
  const screen = await emulated(stage.rows(), 60);
  expect(screen.lines.slice(1)).toEqual([
    " ✓ edit a.ts  +2 -1",
    " │ 1 - const size = 10;",
    " │ 1 + const size = 20;",
    " │ 2 + more",
    " │ 3   end",
  ]);
  expect([7, 20].map((x) => !!screen.cell(x, 3).isInverse())).toEqual([false, true]);
  expect([2, 3].map((y) => screen.cell(7, y).getFgColor())).toEqual([0xf2837f, 0x8fcf8a]);
});

test("reprise's own tools, jobs and reminders are shown in plain words", () => {
  const stage = staged({ width: 80, height: 30 });
  const input = "*** Begin Patch\n*** Update File: a.ts\n*** Add File: b.ts\n*** End Patch";
  stage.ran("apply_patch", { input }, "ok", { details: { diff: " a.ts\n+1 new\n b.ts\n 1 kept\n+2 more" } });
  stage.ran("bash", { command: "serve" }, "up\n\n[You will be told.]", { details: { job: "job-1" } });
  stage.ran("bash", { command: "output", job: "job-1" }, "hit\n\n[job-1 is still running.]");
  stage.say({ role: "custom", customType: "loop-guard", content: "Stop", display: true, timestamp: 0 });
  expect(stage.text().split(/\n+ /)).toEqual([
    ...["✓ edit a.ts, b.ts  +2 -0", "│ a.ts", "│ 1 + new", "│ b.ts", "│ 1   kept", "│ 2 + more"],
    ...["✓ $ serve  in the background as job-1", "│ up"],
    ...["✓ Check on job-1", "│ hit", "│ job-1 is still running."],
    ...["◆ Reminder to the model", "  Stop"],
  ]);
});

test("a unified diff gets its line numbers", () => {
  const patch = "--- a\n+++ a\n@@ -9,2 +9,2 @@\n same\n--- old\n+new\n@@ -20 +20 @@\n-x\n+y\n";
  expect(bare(diffRows(patch, 40))).toEqual([" 9   same", "10 - -- old", "10 + new", " ⋮", "20 - x", "20 + y"]);
});

test("calls made by a call stand under it", () => {
  const stage = staged();
  stage.calls(call("p", "script", { n: 1 }), call("q", "ls", {}));
  stage.send(
    { type: "tool.requested", actor: "tool:1.0", call: call("c", "read", { path: "a" }) },
    { type: "tool.finished", actor: "tool:1.0.0", result: textResult("x") },
    { type: "tool.ended", actor: "tool:1.0.0" },
  );
  stage.say(result("p", "sum"));
  expect(stage.text()).toBe("✓ script n=1\n │ ✓ read a  1 line\n │ sum\n\n ○ ls .");
});

test("a retry takes the place of its error and counts down", () => {
  const stage = staged();
  stage.say(reply([], { stopReason: "error", errorMessage: "Overloaded" }));
  stage.send({ type: "retry.scheduled", actor: "trace:1", attempt: 1, maxAttempts: 3, delayMs: 4000 });
  expect(stage.text()).toBe("↻ Overloaded");
  stage.clock.now += 2500;
  const status = () => bare([statusText(stage.view.getSnapshot().context, stage.clock.now)])[0];
  expect(status()).toContain("Retrying in 2s · 1 of 3");
  stage.send({ type: "turn.started", actor: "turn:2" });
  expect(status()).toBe("");
});

test("failures are marked on the scrollbar, but for one that was tried again", () => {
  const stage = staged({ height: 10 });
  stage.say(reply([], { stopReason: "error", errorMessage: "Overloaded" }));
  stage.send({ type: "retry.scheduled", actor: "trace:1" });
  for (let nth = 0; nth < 100; nth++) stage.ran("lookup", {}, "a\nb", { isError: nth === 75 });
  stage.rows();
  stage.transcript.toTop();
  expect(
    bare(stage.rows())
      .map((row) => row.at(-1))
      .join(""),
  ).toBe("┃││││││■││");
});

test("thinking and summaries fold", () => {
  const stage = staged();
  stage.say(reply([{ type: "thinking", thinking: "Hmm" }]), {
    role: "compactionSummary",
    summary: "Gist",
    tokensBefore: 152_000,
    timestamp: 0,
  });
  expect(stage.text()).toBe("▾ Thinking\n   Hmm\n\n ▸ Compacted from 152k tokens");
  stage.transcript.thinkingHidden = true;
  stage.transcript.toolsExpanded = true;
  expect(stage.text()).toBe("▸ Thinking\n\n ▾ Compacted from 152k tokens\n   Gist");
});

test("a ! command shows its output as it comes, then how it ended", () => {
  const stage = staged();
  stage.send({ type: "shell.started", command: "make", excludeFromContext: true });
  stage.hear({ type: "shell.printed", shell: 1, text: "built" });
  expect(stage.text()).toMatch(/!! make {2}hidden from the model +0s\n │ built$/);
  stage.say({
    role: "bashExecution",
    command: "make",
    output: "broke",
    exitCode: 2,
    cancelled: false,
    truncated: false,
    timestamp: 0,
  });
  expect(stage.text()).toBe("✗ ! make  exit code 2\n ┃ broke");
});

test("queued messages are listed, each on one row", () => {
  const queue = [
    { id: 1, lane: "followUp" as const, messages: [user("then rest")] },
    { id: 2, lane: "steer" as const, messages: [user("go\nleft")] },
  ];
  expect(bare(queueRows(queue, 40, "Alt+Up"))).toEqual([
    " Steering: go left",
    " Follow-up: then rest",
    " ↳ Alt+Up to edit",
  ]);
});

test("extensions draw their own calls, messages and entries, and cannot break the screen", async () => {
  const says = (...rows: string[]) => ({ render: () => rows });
  const broken = () => {
    throw new Error("oops");
  };
  const stage = staged({
    width: 40,
    height: 10,
    renderers: {
      tools: new Map([
        [
          "todo",
          {
            renderCall: (args: any) => says(`Todo ${args.n}`),
            renderResult: () => says(`\x1b]0;x\x07\x1b[41m${"w".repeat(99)}`),
          },
        ],
      ]),
      messages: new Map([["note", broken]]),
      entries: new Map([["mark", (entry: any) => says(`Mark ${entry.data}`)]]),
    },
  });
  stage.ran("todo", { n: 3 }, "ok");
  stage.say({ role: "custom", customType: "note", content: "", display: true, timestamp: 0 });
  for (const customType of ["mark", "unknown"])
    stage.send({ type: "entry.appended", entry: { type: "custom", customType, data: 7 } });
  const screen = await emulated(stage.rows(), 40);
  expect(screen.lines.filter(Boolean)).toEqual([
    " ✓ Todo 3",
    ` │ ${"w".repeat(35)}…`,
    " This could not be drawn: oops",
    " Mark 7",
  ]);
  expect(screen).toMatchObject({ obeyed: [], isClean: true });
});

test("extensions rewrite Markdown, and reword folded thinking and the working sign", () => {
  const markdown = (text: string, { messageType }: { messageType: string }) => `${text} (${messageType})`;
  const stage = staged({ renderers: { markdown, thinkingLabel: "Pondering" } });
  stage.transcript.thinkingHidden = true;
  stage.send({ type: "trace.started", actor: "trace:1" });
  stage.say(user("hi"), reply([{ type: "thinking", thinking: "Hmm" }]));
  for (const delta of ["a", "b"]) {
    stage.update({ type: "text_delta", contentIndex: 0, delta });
    stage.rows();
  }
  expect(stage.text()).toBe("❯ hi (user)\n\n ▸ Pondering\n\n ab (assistant)");
  const status = (look: object) => statusText(stage.view.getSnapshot().context, stage.clock.now, look);
  expect(bare([status({ message: "Brewing", frames: ["*"] }), status({ visible: false })])).toEqual([
    "* Brewing 0s",
    "",
  ]);
});

function everyKindOfItem(text: string, width: number) {
  const stage = staged({ width, height: 900 });
  const markdown = `${text}\n\n\`\`\`${text}\n${text}\n\`\`\`\n\n| ${text} |\n|-|\n| [${text}](https://a.test/${text}) |`;
  stage.say(
    user(text),
    reply([{ type: "thinking", thinking: text }]),
    reply(markdown, { stopReason: "error", errorMessage: text }),
  );
  const args = { path: text, command: text, content: text, pattern: text, glob: text, [text]: [text] };
  for (const name of ["read", "write", "edit", "bash", "grep", text])
    stage.ran(name, args, text, { details: { diff: `-1 ${text}\n+1 ${text}!\n 2 ${text}\n${text}` } });
  for (const name of ["read", "write", "edit", "bash", "grep"])
    stage.ran(name, { path: 1, command: null, content: {}, pattern: [] }, text, { isError: true });
  stage.say(
    {
      role: "bashExecution",
      command: text,
      output: text,
      cancelled: true,
      truncated: true,
      fullOutputPath: text,
      timestamp: 0,
    },
    { role: "custom", customType: text, content: text, display: true, timestamp: 0 },
    { role: "branchSummary", summary: text, fromId: null, timestamp: 0 },
  );
  stage.update({ type: "toolcall_start", contentIndex: 0, id: "s", toolName: "write" });
  stage.update({ type: "toolcall_delta", contentIndex: 0, delta: JSON.stringify(args).slice(0, -1) });
  const folded = stage.rows();
  stage.transcript.toolsExpanded = true;
  return [...folded, ...stage.rows()];
}

test("control sequences and tags are inert wherever text is shown", async () => {
  const rows = everyKindOfItem(
    "a\x1b]0;title\x07\x1b]52;c;eA==\x07\x1b[2J\x1b[6n\x1b[5m\x9b2J\x07\x1b_-\x07{bold}z{/}",
    100,
  );
  expect(rows.join("").replace(/\x1b\[(?!5m)[\d;]*m|\x1b\]8;;[!-~]*\x07/g, "")).not.toMatch(/[\x00-\x1f\x7f-\x9f]/);
  const screen = await emulated(rows, 100);
  expect(screen).toMatchObject({ obeyed: [], isClean: true });
  expect(screen.lines[1]).toBe(" ❯ a2J{bold}z{/}");
});

test.each([1, 8, 12, 20, 33, 41, 300])("every kind of item fits in %i columns", (width) => {
  const rows = everyKindOfItem("日本語のテキスト😀 e\u0301\tand-a-long-word-that-goes-on", width);
  expect(rows.filter((row) => visibleWidth(row) > width)).toEqual([]);
});

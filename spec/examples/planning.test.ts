import { describe, expect, test } from "vitest";
import { call, project } from "../extension-ui/project.ts";

const write = call("write", { path: "made.txt", content: "hi" });

describe("plan-mode", () => {
  test("--plan searches but changes nothing, also after a resume, until /plan ends it", async () => {
    const touch = call("bash", { command: "touch touched" });
    const { run, read, results, server } = await project(
      [write, touch, call("ls"), { text: "The plan" }, write, { text: "Still" }, write, { text: "Made" }],
      { "a.txt": "" },
    );
    expect((await run("-e", "plan-mode", "--plan", "-p", "go")).stdout).toBe("The plan\n");
    await run("-e", "plan-mode", "-c", "-p", "do it");
    const blocked = expect.stringContaining("in plan mode");
    expect(results()).toEqual([blocked, blocked, expect.stringContaining("a.txt"), blocked]);
    expect([read("made.txt"), read("touched")]).toEqual([undefined, undefined]);

    await run("-e", "plan-mode", "-c", "-p", "/plan", "now");
    expect(read("made.txt")).toBe("hi");
    expect(server.requests.at(-1)!.raw.toString()).toContain("Plan mode is off");
  });

  test("a subagent cannot change anything either", async () => {
    const delegate = call("subagent", { title: "Try", task: "try" });
    const { run, read, server } = await project([delegate, write, { text: "Could not" }, { text: "ok" }]);
    await run("-e", "plan-mode", "-e", "subagents", "--plan", "-p", "go");
    expect(server.requests[2].messages.at(-1)!.text).toContain("in plan mode");
    expect(read("made.txt")).toBeUndefined();
  });

  test("in the terminal, the user asks for changes, and accepts the plan", async () => {
    const propose = (text: string) => ({ text, ...call("plan") });
    const { open, read, results } = await project([
      call("bash", { command: "echo looked" }),
      propose("First plan"),
      propose("Second plan"),
      write,
      { text: "Finished" },
    ]);
    const terminal = await open("-e", "plan-mode");
    terminal.type("\x1b[112;7u");
    await terminal.shows("plan mode");
    terminal.submit("go");
    await terminal.shows("Carry it out");
    terminal.press("Down", "Down", "Down", "Enter");
    await terminal.shows("What should change?");
    terminal.submit("shorter");
    await terminal.shows(/Second plan.*Carry it out/s);
    terminal.press("Enter");
    await terminal.shows("Finished");
    await terminal.hides("plan mode");
    expect(results().slice(0, 2)).toEqual([expect.stringContaining("looked"), expect.stringContaining("shorter")]);
    expect(read("made.txt")).toBe("hi");
  });
});

describe("todo", () => {
  const list = (...statuses: string[]) =>
    call("todo", { items: statuses.map((status, index) => ({ text: `Step ${index + 1}`, status })) });

  test("the list needs no approval, refuses a wrong status, and is back in sight after a resume", async () => {
    const { run, open, results, server } = await project([
      list("done", "active", "pending"),
      list("soon"),
      { text: "ok" },
    ]);
    await run("-e", "todo", "--ask", "-p", "go");
    expect(results()).toEqual(["1 of 3 done", expect.stringContaining("status")]);

    server.script = ({ index }) => (index === 3 ? list("done", "done", "done") : { text: "Finished" });
    const terminal = await open("-e", "todo", "-c");
    await terminal.shows(/Todo · 1 of 3 done\s+✓ Step 1\s+● Step 2\s+○ Step 3/);
    terminal.submit("go on");
    await terminal.shows("Finished");
    await terminal.hides("Todo ·");
    terminal.submit("/todos");
    await terminal.shows("✓ Step 3");
  });

  test("the model hears of its open list again after a compaction", async () => {
    const { run, server } = await project(
      ({ index }) => (index === 0 ? list("active") : { text: `## Goal\n${"Words ".repeat(50)}` }),
      {
        "~/.reprise/settings.json": '{"compaction": {"keepRecentTokens": 1}}',
        "compact.ts": `export default (pi) => pi.registerCommand("squeeze", {
        handler: (_, ctx) => new Promise((onComplete, onError) => ctx.compact({ onComplete, onError })) });`,
      },
    );
    await run("-e", "todo", "-e", "compact.ts", "-p", "go", "more", "/squeeze", "and now");
    expect(server.requests.at(-1)!.raw.toString()).toContain("- active: Step 1");
  });
});

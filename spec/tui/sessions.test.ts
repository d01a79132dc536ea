import { expect, test } from "vitest";
import { gate } from "../support/helpers.ts";
import type { SeenRequest } from "../support/model-server.ts";
import { converse, desk, editorHolds } from "./harness.ts";

const echo = ({ messages, body }: SeenRequest) => ({
  text: body.tools ? `Re: ${messages.at(-1)!.text}.` : "## Goal\nA summary.",
});

test("/name, /session, /export, /new and /resume, and the way back is printed on exit", async () => {
  const { open, read } = await desk(echo);
  const terminal = await open();
  await converse(terminal, "apples", "Re: apples");
  await converse(terminal, "quinces", "Re: quinces");
  terminal.submit("/name Fruit \x1b[200~{bold}\x1b]0;owned\x07\x1b[201~");
  await terminal.shows("· Fruit {bold}");
  await terminal.has("pane_title", "reprise - Fruit {bold} - project");
  terminal.submit("/session");
  await terminal.shows(/Messages +2 prompts, 2 replies/, /Fresh input +\$/);
  terminal.submit("/context");
  await terminal.shows(/Tool definitions +\d/);
  terminal.submit("/export out.md");
  await terminal.shows("Exported to out.md");
  expect(read("out.md")).toContain("Re: quinces");
  terminal.submit("/export out.md");
  await terminal.shows("Replace this file?");
  terminal.press("Escape");

  terminal.submit("/new");
  await converse(terminal, "pears", "Re: pears", { not: "apples" });
  terminal.submit("/resume");
  await terminal.shows(/❯ pears.*open.*\n +Fruit/);
  terminal.type("quinces");
  await terminal.shows(/❯ Fruit/);
  terminal.press("Enter");
  await terminal.shows("Re: apples", { not: "pears" });

  terminal.submit("/quit");
  expect(await terminal.exited()).toBe(0);
  const words = /To resume: reprise (.*)/.exec(terminal.screen())![1]!.split(" ");
  await (await open(words)).shows("Re: quinces");
});

test("-r renames and deletes sessions, and leaves when none is chosen", async () => {
  const { open, launch, logs } = await desk(echo);
  for (const prompt of ["apples", "pears"]) await launch(["-p", prompt]).exited();
  const terminal = await open(["-r"]);
  await terminal.shows(/❯ pears.*\n +apples/);
  terminal.press("C-d");
  await terminal.shows("for good?");
  terminal.press("Up", "Enter");
  await terminal.shows(/1\/1[\s\S]*❯ apples/);
  expect(logs()).toHaveLength(1);
  terminal.press("C-r");
  await terminal.shows("Name the session");
  terminal.submit("Kept");
  await terminal.shows("❯ Kept");
  terminal.press("Escape");
  expect(await terminal.exited()).toBe(0);
});

test("/tree searches, filters, labels, and moves with a summary of the branch that is left", async () => {
  const { open, prompts } = await desk(echo);
  const terminal = await open([], { rows: 30 });
  await converse(terminal, "apples", "Re: apples");
  await converse(terminal, "pears", "Re: pears");
  terminal.type("\x1b\x1b");
  await terminal.shows(/❯ • assistant: Re: pears.*you are here/);
  terminal.press("C-u");
  await terminal.hides("assistant:");
  terminal.type("pea");
  await terminal.shows(/1\/1[\s\S]*❯ • user: pears/);
  terminal.press("L");
  await terminal.shows("─ Label");
  terminal.submit("wrong turn");
  await terminal.shows("[wrong turn] user: pears");
  terminal.press("Enter");
  await terminal.shows("Summarise the branch");
  terminal.press("Down", "Enter");
  await editorHolds(terminal, "pears");
  terminal.press("C-u");
  await converse(terminal, "plums", "Re: plums");
  expect(await prompts(3)).toEqual(["apples", expect.stringContaining("## Goal\nA summary."), "plums"]);
  terminal.submit("/tree");
  await terminal.shows(/├─ • branch summary[\s\S]*└─ {3}\[wrong turn\] user: pears/);
  terminal.press("C-l");
  await terminal.shows(/labelled ─+ 1\/1/);
});

test("moving in /tree offers to bring the files along", async () => {
  const script = [
    { calls: [{ name: "edit", args: { path: "a.txt", oldText: "old", newText: "new" } }] },
    { text: "Done." },
  ];
  const { open, write, read } = await desk(script, { branchSummary: { skipPrompt: true } });
  write("a.txt", "old");
  const terminal = await open();
  await converse(terminal, "change it", "Done.");
  terminal.submit("/tree");
  await terminal.shows("you are here");
  terminal.press("Down", "Enter");
  await terminal.shows(/Bring the files along\?[\s\S]*a.txt/);
  terminal.press("Down", "Enter");
  await terminal.shows("Restored:");
  expect(read("a.txt")).toBe("old");
});

test("/fork and /clone make new logs, /import opens one, and /copy sets the clipboard", async () => {
  const { open, logs } = await desk(echo);
  const terminal = await open();
  await converse(terminal, "apples", "Re: apples");
  await converse(terminal, "pears", "Re: pears");
  const [original] = logs();
  terminal.submit("/fork");
  await terminal.shows(/apples\n ❯ pears\s+enter/);
  terminal.press("Enter");
  await terminal.shows("Forked", { not: "Re: pears" });
  await editorHolds(terminal, "pears");
  terminal.press("C-u");
  terminal.submit("/clone");
  await terminal.shows("Cloned");
  expect(logs()).toHaveLength(3);
  terminal.submit("/import nothing.jsonl");
  await terminal.shows("does not exist");
  await converse(terminal, `/import ${original}`, "Re: pears");
  terminal.submit("/copy");
  await terminal.shows("Copied");
  expect(terminal.tmux("show-buffer")).toBe("Re: pears.");
});

test("/compact passes its instructions on, and a prompt sent meanwhile waits in sight", async () => {
  const summarised = gate();
  const { open, server, prompts } = await desk(
    (request) => ({ ...echo(request), ...(request.index === 2 && { hangAfter: 1, until: summarised.opened }) }),
    { compaction: { keepRecentTokens: 1 } },
  );
  const terminal = await open();
  await converse(terminal, "apples", "Re: apples");
  await converse(terminal, "pears", "Re: pears");
  terminal.submit("/compact keep the fruit");
  expect((await server.request(2)).raw.toString()).toContain("keep the fruit");
  terminal.submit("plums");
  await terminal.shows(/Follow-up: plums[\s\S]*Compacting/);
  summarised.open();
  await terminal.shows(/Compacted[\s\S]*Re: plums/i);
  expect((await prompts(3))[0]).toContain("## Goal\nA summary.");
});

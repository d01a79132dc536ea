import { expect, test } from "vitest";
import { bash, gate } from "../support/helpers.ts";
import { converse, desk } from "./harness.ts";

const paragraphs = (count: number) => Array.from({ length: count }, (_, n) => `Paragraph ${n + 1}.`).join("\n\n");
const mouse = (button: number, column: number, row: number, end = "M") =>
  `\x1b[<${button};${column + 1};${row + 1}${end}`;

test("a reply shows as Markdown, thinking and tool output fold, an edit is a diff, and the footer counts", async () => {
  const edit = { name: "edit", args: { path: "a.js", edits: [{ oldText: "one", newText: "two" }] } };
  const text = "## Plan\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```js\nconst x = 1;\n```\n\nAll **done**.";
  const usage = { input: 1000, cacheRead: 3000, output: 500 };
  const { open, write } = await desk([
    { thinking: "Let me ponder.", calls: [bash("seq 101 112"), edit], usage },
    { text, usage },
  ]);
  write("a.js", "let one;\n");
  write(".git/HEAD", "ref: refs/heads/trunk\n");
  const terminal = await open(["--model", "thinker-2"], { rows: 60 });
  await converse(terminal, "go", "All done.");
  await terminal.shows(
    /│ 1 +│ 2 +│/,
    /Let me ponder[\s\S]*112[\s\S]*- ?let one;\n.*\+ ?let two;[\s\S]*\n Plan\n/,
    /~\/project \(trunk\).*\n ↑8k ↓1k +cache 75% +\$0.023 +2.3%\/200k +thinker-2 · medium/,
    { not: "103" },
  );
  await terminal.showsInColour(/mconst ?\x1b/);
  terminal.press("C-o");
  await terminal.shows("103");
  terminal.press("C-t");
  await terminal.hides("Let me ponder");
});

test("a scrolled transcript stays put while text streams in, and follows again at the end", async () => {
  const rest = gate();
  const { open } = await desk([{ text: paragraphs(200), chunk: 100, hangAfter: 15, until: rest.opened }]);
  const terminal = await open();
  terminal.submit("go");
  await terminal.shows("Paragraph 90.");
  terminal.press("PPage");
  terminal.type(`${mouse(64, 5, 5).repeat(3)}x`);
  const top = (screen: string) => screen.split("\n", 10).map((row) => row.slice(0, 40));
  const before = top(await terminal.shows("\n x\n"));
  rest.open();
  expect(top(await terminal.shows("idle"))).toEqual(before);
  terminal.press("C-Home");
  await terminal.shows("Paragraph 1.");
  terminal.press("C-End");
  await terminal.shows("Paragraph 200.");
  expect(await terminal.written()).not.toContain("\x1b[3J");
});

test("search goes to each match, and a drag selects and copies", async () => {
  const { open } = await desk([{ text: paragraphs(120) }]);
  const terminal = await open();
  await converse(terminal, "go", "Paragraph 120.");
  terminal.type("\x1b[102;6uparagraph 2");
  await terminal.shows(/Paragraph 29\.[\s\S]*11\/11/);
  terminal.press("Enter");
  await terminal.shows(/Paragraph 2\.[\s\S]* 1\/11/);
  terminal.press("Escape");
  const row = (await terminal.hides("Search")).split("\n").findIndex((text) => text.includes("Paragraph 2."));
  terminal.type(mouse(0, 1, row) + mouse(32, 12, row + 2) + mouse(0, 12, row + 2, "m"));
  await terminal.shows("Copied");
  expect(terminal.tmux("show-buffer")).toBe("Paragraph 2.\n\nParagraph 3.");
});

test("control sequences and {tags} are only text, wherever they come from", async () => {
  const evil = (name: string) => `${name}\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\x1b[2J\x9b2J{bold}x{/}`;
  const calls = [
    bash(`cat a.txt # ${evil("command")}`),
    { name: "write", args: { path: evil("path").replace("/", ""), content: evil("content") } },
    { name: "edit", args: { path: "a.txt", edits: [{ oldText: "one", newText: evil("new") }] } },
    { name: evil("tool"), args: { [evil("key")]: evil("value") } },
  ];
  const { open, write } = await desk([
    { thinking: evil("thought"), text: evil("reply"), calls, chunk: 3 },
    { text: "Done." },
  ]);
  write("a.txt", `${evil("context")}\none\n`);
  const terminal = await open(["--name", evil("name")], { rows: 70, columns: 120 });
  await converse(terminal, "go", "Done.", /reply.*\{bold\}x\{\/\}/);
  for (const [command, sign] of [
    ["/diff", "created"],
    ["\x1b[27u/session", "Tokens"],
    ["/tree", "you are here"],
    ["\x1b[27u/resume", "1/1"],
  ]) {
    terminal.submit(command!);
    await terminal.shows(sign!);
  }
  terminal.press("Escape");
  terminal.type("@path");
  await terminal.shows("❯ path");
  terminal.press("Enter");
  await terminal.hides("❯ path");
  expect(await terminal.written()).not.toMatch(/\x1b\]0;owned|\x1b\]52|\x1b\[2J|\x9b/);
});

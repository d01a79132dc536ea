import { expect, test, vi } from "vitest";
import { bash } from "../support/helpers.ts";
import type { Terminal } from "../support/terminal.ts";
import { project } from "./project.ts";
import { numbered } from "./support.ts";

vi.setConfig({ testTimeout: 90_000 });

const waitForFile = "until [ -e go ]; do sleep 0.05; done";

async function prompted(terminal: Terminal) {
  await terminal.shows("mock-1");
  terminal.submit("go on");
  return terminal;
}

test("a reply is drawn as Markdown under thinking that folds, at any width", async () => {
  const text = "## Plan\n\n```js\nconst a = 1\n```\n\n| 名前 | n |\n|---|---|\n| 日本語 | 7 |";
  const shop = await project([{ thinking: "Let me see", text, chunk: 5 }], { theme: "dark" });
  const terminal = await prompted(shop.open([], { rows: 30, env: { COLORTERM: "truecolor" } }));
  await terminal.shows(/Let me see\s+Plan\s+╭─ js\n │ const a = 1[\s\S]*│ 日本語 │ 7 │/);
  await terminal.showsInColour("38;2;187;157;242mconst");
  terminal.press("C-t");
  await terminal.shows("▸ Thinking", { not: "Let me see" });
  terminal.resize(20, 30);
  await terminal.shows(/│ 日本語 │ 7 │[\s\S]*\n─{20}\n[\s\S]*mock-1/);
});

test("calls show live output, a fold and diffs, while the footer follows the charts", async () => {
  const edit = { name: "edit", args: { path: "a.txt", edits: [{ oldText: "old", newText: "new" }] } };
  const usage = { input: 1000, cacheRead: 9000, output: 500 };
  const shop = await project([
    { calls: [bash(`seq -f 'row %g' 9; ${waitForFile}`), bash(waitForFile)], usage },
    { calls: [edit], usage },
    { text: "Finished", usage },
  ]);
  shop.write("a.txt", "the old word\n");
  const terminal = await prompted(shop.open([], { rows: 40, columns: 100 }));
  await terminal.shows(
    /4 earlier lines[\s\S]*row 9 *\n[\s\S]*turn 1 › 2 tools running/,
    /~\/shop \(main\).*\n ↑10k ↓500 {2}cache 90% {2}\$0\.013 {2}5\.\d%\/200k +mock-1 · medium/,
  );
  await terminal.shows(/done +[1-9]\d*s\n/);

  shop.write("go", "");
  await terminal.shows(
    /✓ edit a\.txt {2}\+1 -1 .*\n │ 1 - the old word *\n │ 1 \+ the new word[\s\S]*Finished[\s\S]*idle/,
  );
  terminal.press("C-o");
  await terminal.shows("│ row 1\n");
});

test("a retry counts down", async () => {
  const shop = await project([{ status: 529, message: "Overloaded" }], { retry: { baseDelayMs: 50_000 } });
  const terminal = await prompted(shop.open());
  const [, seconds] = /in (\d+)s/.exec(await terminal.shows(/↻ .*Overloaded[\s\S]*Retrying in \d+s · 1 of \d/))!;
  await terminal.until("the count to fall", (screen) => Number(/in (\d+)s/.exec(screen)?.[1]) < Number(seconds));
  terminal.press("Escape");
  await terminal.shows("Aborted.", { not: / in \d+s/ });
});

test("scrolled by key or wheel, the view stays put while the reply streams on", async () => {
  let goOn = () => {};
  const until = new Promise<void>((resolve) => {
    goOn = resolve;
  });
  const text = numbered(200)
    .map((line) => `${line.padEnd(9, ".")}\n`)
    .join("");
  const shop = await project([{ text, chunk: 10, hangAfter: 102, until }]);
  const terminal = await prompted(shop.open());
  await terminal.shows("line 100");
  terminal.press("PPage");
  const top = (screen: string) => Number(/line (\d+)/.exec(screen)![1]);
  const paged = top(await terminal.shows("for the latest"));
  terminal.type("\x1b[<64;5;5M");
  const wheeled = top(await terminal.until("the wheel to scroll", (screen) => top(screen) < paged));

  goOn();
  expect(top(await terminal.shows("idle"))).toBe(wheeled);
  expect(await terminal.written()).not.toContain("\x1b[3J");
  terminal.press("C-End");
  await terminal.shows("line 200");
});

test("with NO_COLOR there is no colour, and nothing that a model or a file says is obeyed", async () => {
  const trick = "\x1b]2;owned\x07\x1b]52;c;b3duZWQ=\x07\x1b[31m{red-fg}";
  const edit = { name: "edit", args: { path: "a.txt", edits: [{ oldText: "old", newText: `new${trick}` }] } };
  const shop = await project([
    { text: `Look${trick}`, chunk: 3, calls: [edit, bash(`cat a.txt # ${trick}`)] },
    { text: "Finished" },
  ]);
  shop.write("a.txt", `context${trick}\nold\n`);
  const terminal = await prompted(shop.open([], { rows: 40, env: { NO_COLOR: "1" } }));
  await terminal.shows(/Look\{red-fg\}[\s\S]*context\{red-fg\}[\s\S]*Finished/);
  expect(await terminal.written()).not.toMatch(/\x1b\](2;owned|52;)|\x1b\[[\d;]*\b[349][0-8](;[\d;]*)?m/);
});

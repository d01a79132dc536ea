import { test } from "vitest";
import { REPRISE } from "../support/program.ts";
import { Terminal } from "../support/terminal.ts";
import { benchWith, odd, script } from "./support.ts";

test("in the terminal, /mcp opens its menu, a script shows its calls, and Esc ends an endless one", async () => {
  const broken = { command: "sh", args: ["-c", "printf '\\033[2Jno database' >&2; exit 1"] };
  const { home, replies } = await benchWith({ odd: odd({ tools: ["ping"] }, {}), broken });
  const command = [...REPRISE, "--agent-dir", home.agentDir, "--model", "mock/mock-1"];
  const terminal = new Terminal(command, { cwd: home.cwd, env: { HOME: home.root }, columns: 100, rows: 40 });
  await terminal.shows("no database");

  replies.push({ calls: [script("await tools.mcp__odd__ping({ n: 1 });\nfor (;;);")] });
  terminal.submit("go");
  await terminal.shows(/^\W+mcp__odd__ping/m);
  terminal.type("still typing");
  await terminal.shows("still typing");
  terminal.press("C-u", "Escape");
  await terminal.shows("The script was aborted");

  terminal.submit("/mcp");
  await terminal.shows(/broken: failed.*odd: connected, 1 tool/s);
  terminal.press("Down", "Enter");
  await terminal.shows("Show details and tools");
  terminal.press("Enter");
  await terminal.shows(/stdio, from.*\n\W+ping/);
});

import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { REPRISE } from "../support/program.ts";
import { Terminal } from "../support/terminal.ts";
import { home } from "./support.ts";

function login(...args: string[]) {
  const box = home();
  const command = [...REPRISE, "auth", "login", ...args];
  return { box, terminal: new Terminal(command, { cwd: box.root, env: box.env, rows: 60 }) };
}

test("a provider and a method are chosen by number, and the key is never shown", async () => {
  const { box, terminal } = login();
  await terminal.shows("Number:");
  terminal.type("2\r");
  await terminal.shows(/Continue with ChatGPT\n +2 {2}Use an API key\nNumber:/);
  terminal.type("2\r");
  await terminal.shows("API key for OpenAI:");
  terminal.type("sk-typed\r");
  expect(await terminal.exited()).toBe(0);
  expect(box.auth().openai.key).toBe("sk-typed");
  expect(await terminal.written()).not.toContain("sk-typed");
});

test.each([
  [[], "Number:"],
  [["groq"], "API key for Groq:"],
  [["openrouter", "--no-browser"], "paste the address"],
])("Ctrl+C during login %j saves nothing and restores the terminal", async (args, prompt) => {
  const { box, terminal } = login(...args);
  await terminal.shows(prompt);
  terminal.press("C-c");
  expect(await terminal.exited()).toBe(130);
  expect([existsSync(box.path("auth.json")), terminal.leftoverModes()]).toEqual([false, []]);
});

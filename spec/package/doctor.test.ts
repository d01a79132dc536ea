import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const KEY = "sk-made-up-0123456789";

function doctor(files: Record<string, string>, env: Record<string, string> = { ANTHROPIC_API_KEY: KEY }) {
  const home = mkdtempSync(join(tmpdir(), "reprise-doctor-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text, { mode: 0o644 });
  const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home, ...env }, encoding: "utf8" } as const;
  return spawnSync(process.execPath, [resolve("dist/reprise.cjs"), "doctor", "--agent-dir", home], options);
}

test("a sound setup passes, and its key is not shown", () => {
  const { status, stdout } = doctor({});
  expect(stdout).toMatch(/New sessions use anthropic\/[\s\S]*Shell: \S*sh[\s\S]*ripgrep/);
  expect(stdout).not.toContain(KEY);
  expect(status).toBe(0);
});

test.each([
  ["broken settings", { "settings.json": '{\n"retry": 3 }' }, /PROBLEM.*settings\.json.*2/],
  ["a broken model list", { "models.json": "{ providers" }, /PROBLEM.*models\.json/],
  ["an MCP server with no command", { "mcp.json": '{ "mcpServers": { "db": {} } }' }, /PROBLEM.*mcp\.json/],
  ["an unknown key binding", { "keybindings.json": '{ "nope": "ctrl+x" }' }, /PROBLEM.*"nope" is not an action/],
  ["a shell that is not there", { "settings.json": '{ "shellPath": "/no/such/shell" }' }, /PROBLEM.*\/no\/such\/shell/],
  ["credentials that others can read", { "auth.json": "{}" }, /PROBLEM.*chmod 600/],
])("%s is a problem", (_name, files, expected) => {
  const { status, stdout } = doctor(files);
  expect(stdout).toMatch(expected);
  expect(status).toBe(1);
});

test("with no credentials it says how to add some", () => {
  expect(doctor({}, {})).toMatchObject({ status: 1, stdout: expect.stringContaining("reprise auth login") });
});

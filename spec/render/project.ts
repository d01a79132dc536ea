import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { type Script, startModelServer } from "../support/model-server.ts";
import { Terminal, type TerminalOptions } from "../support/terminal.ts";

const PROGRAM = resolve(import.meta.dirname, "../../dist/reprise.cjs");

/** A home with a project in it and a scripted model, for the built program. */
export async function project(script: Script, settings: object = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "reprise-render-")));
  const cwd = join(home, "shop");
  const server = await startModelServer(script);
  onTestFinished(async () => {
    await server.close();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  };
  write(".git/HEAD", "ref: refs/heads/main\n");
  write("../.reprise/models.json", JSON.stringify(server.modelsJson("anthropic-messages", { reasoning: true })));
  write("../.reprise/settings.json", JSON.stringify({ defaultProvider: "mock", defaultModel: "mock-1", ...settings }));
  const sessions = join(home, ".reprise/sessions");
  const start = (...args: string[]) =>
    spawn(process.execPath, [PROGRAM, ...args], { cwd, env: { PATH: process.env.PATH, HOME: home }, stdio: "ignore" });

  return {
    server,
    write,
    start,
    run: (...args: string[]) => once(start(...args), "exit"),
    log: () =>
      join(
        sessions,
        readdirSync(sessions, { recursive: true, encoding: "utf8" }).find((file) => file.endsWith(".jsonl"))!,
      ),
    open(args: string[] = [], { env, ...size }: Partial<TerminalOptions> = {}) {
      const terminal = new Terminal([process.execPath, PROGRAM, ...args], {
        cwd,
        env: { HOME: home, ...env },
        ...size,
      });
      // The program writes to its home as it ends, so that must be over before the home is removed.
      onTestFinished(async () => {
        if (!terminal.fact("pane_title").startsWith("exit")) process.kill(terminal.pid, "SIGTERM");
        await terminal.exited();
      }, 60_000);
      return terminal;
    },
  };
}

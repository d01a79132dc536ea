import { onTestFinished } from "vitest";
import { homeWithModel } from "../support/home.ts";
import type { Script } from "../support/model-server.ts";
import { REPRISE } from "../support/program.ts";
import { Terminal, type TerminalOptions } from "../support/terminal.ts";

/** A home with a project in it and a scripted model, for the built program. */
export async function project(script: Script, settings: object = {}) {
  const { root: home, cwd, server, write, start, run, logs } = await homeWithModel(script, "shop");
  write(".git/HEAD", "ref: refs/heads/main\n");
  write("../.reprise/models.json", JSON.stringify(server.modelsJson("anthropic-messages", { reasoning: true })));
  write("../.reprise/settings.json", JSON.stringify({ defaultProvider: "mock", defaultModel: "mock-1", ...settings }));

  return {
    server,
    write,
    start: (...args: string[]) => start(args).child,
    run: (...args: string[]) => run(args),
    log: () => logs()[0]!,
    open(args: string[] = [], { env, ...size }: Partial<TerminalOptions> = {}) {
      const terminal = new Terminal([...REPRISE, ...args], {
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

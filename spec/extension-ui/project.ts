import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { scratchFolder, writeFile } from "../support/home.ts";
import { type Script, startModelServer } from "../support/model-server.ts";
import { CACHE, REPRISE, startProgram } from "../support/program.ts";
import { Terminal } from "../support/terminal.ts";

export const call = (name: string, args: object = {}) => ({ calls: [{ name, args }] });

/** A throwaway home and project, and the built program against a scripted model. */
export async function project(script: Script = [], files: Record<string, string> = {}) {
  const root = scratchFolder();
  const [home, cwd] = [join(root, "home"), join(root, "work")];
  const server = await startModelServer(script);
  onTestFinished(() => server.close());
  const pathOf = (name: string) => (name.startsWith("~/") ? join(home, name.slice(2)) : join(cwd, name));
  const write = (name: string, text: string) => writeFile(pathOf(name), text);
  mkdirSync(cwd);
  write("~/.reprise/models.json", JSON.stringify(server.modelsJson()));
  for (const [name, text] of Object.entries(files)) write(name, text);
  const env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    HOME: home,
    XDG_CACHE_HOME: CACHE,
  };
  const command = (args: string[]) => ["--model", "mock/mock-1", ...args];
  const start = (...args: string[]) => startProgram(command(args), { cwd, env });

  return {
    server,
    env,
    pathOf,
    write,
    start,
    read: (name: string) => (existsSync(pathOf(name)) ? readFileSync(pathOf(name), "utf8") : undefined),
    run: (...args: string[]) => start(...args).done,
    /** What the model was told of each call, by the last request. */
    results: () => server.requests.at(-1)!.messages.flatMap(({ role, text }) => (role === "tool" ? [text] : [])),

    /** Starts the terminal UI, and waits until the extensions have started. */
    async open(...args: string[]) {
      write("~/ready.ts", `export default (pi) => pi.on("session_start", (_, ctx) => ctx.ui.notify("All started"));`);
      const terminal = new Terminal([...REPRISE, ...command([...args, "-e", pathOf("~/ready.ts")])], {
        cwd,
        env,
      });
      await terminal.until("the program to start", () => terminal.pid > 0);
      // It must not be writing while its folder is removed.
      onTestFinished(async () => {
        process.kill(terminal.pid, "SIGKILL");
        await terminal.exited();
      });
      await terminal.shows("All started");
      return terminal;
    },
  };
}

/** The terminal UI with one extension, whose body has `pi`, Pi's package as `pkg`, and pi-tui as `tk`. */
export async function withExtension(
  body: string,
  { script, files }: { script?: Script; files?: Record<string, string> } = {},
) {
  const source = `import * as pkg from "@earendil-works/pi-coding-agent";
    import * as tk from "@earendil-works/pi-tui";
    export default function (pi) { ${body} }`;
  const made = await project(script, { ...files, "extension.ts": source });
  return { ...made, terminal: await made.open("-e", "extension.ts") };
}

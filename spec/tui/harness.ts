import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { type Script, startModelServer } from "../support/model-server.ts";
import { Terminal, type TerminalOptions } from "../support/terminal.ts";

export const REPRISE = [process.execPath, resolve(import.meta.dirname, "../../dist/reprise.cjs")];
export const bash = (command: string, more = {}) => ({ name: "bash", args: { command, ...more } });

/** A home with a project in it and two scripted models, and the way to open the built program there. */
export async function desk(script: Script = () => ({ text: "Done." }), settings = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "reprise-tui-")));
  const cwd = join(home, "project");
  const server = await startModelServer(script);
  onTestFinished(async () => {
    await server.close();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });
  const write = (path: string, content: string | Uint8Array | object) => {
    mkdirSync(dirname(resolve(cwd, path)), { recursive: true });
    const isText = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(resolve(cwd, path), isText ? content : JSON.stringify(content));
  };
  mkdirSync(cwd);
  const models = server.modelsJson();
  const list = models.providers.mock!.models;
  list.push({ ...list[0]!, id: "thinker-2", name: "thinker-2", reasoning: true });
  write("../.reprise/models.json", models);
  write("../.reprise/settings.json", settings);

  const launch = (args: string[] = [], options: Partial<TerminalOptions> = {}) =>
    new Terminal([...REPRISE, ...args], { cwd, ...options, env: { HOME: home, ...options.env } });
  return {
    home,
    cwd,
    server,
    write,
    launch,
    read: (path: string) => readFileSync(resolve(cwd, path), "utf8"),
    /** Launches, and waits until the footer names a model. */
    async open(args?: string[], options?: Partial<TerminalOptions>) {
      const terminal = launch(args, options);
      await terminal.shows(/(mock-1|thinker-2.*)\s*$/);
      return terminal;
    },
    /** What the user had said by the request with this index. */
    async prompts(index: number) {
      return (await server.request(index)).messages.flatMap(({ role, text }) => (role === "user" ? [text] : []));
    },
    logs: () =>
      readdirSync(home, { recursive: true, encoding: "utf8" })
        .filter((path) => path.includes("sessions") && path.endsWith(".jsonl"))
        .map((path) => join(home, path)),
  };
}

/** Submits a prompt, and waits until its reply shows and the run is over. */
export async function converse(terminal: Terminal, prompt: string, reply: string) {
  terminal.submit(prompt);
  return terminal.until(
    `${reply} and the end of the run`,
    (screen) => screen.includes(reply) && / idle\n/.test(screen),
  );
}

/** The text between the editor's rules. */
export function editorText(screen: string) {
  const rows = screen.split("\n");
  const rules = rows.flatMap((row, index) => (row.startsWith("─") ? [index] : []));
  return rows
    .slice(rules.at(-2)! + 1, rules.at(-1))
    .map((row) => row.slice(1))
    .join("\n");
}

export function editorHolds(terminal: Terminal, text: string) {
  return terminal.until(`the editor to hold ${JSON.stringify(text)}`, (screen) => editorText(screen) === text);
}

/** Holds a scripted reply back until the test lets it go on. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

import { homeWithModel } from "../support/home.ts";
import type { Script } from "../support/model-server.ts";
import { REPRISE } from "../support/program.ts";
import { type Sign, Terminal, type TerminalOptions } from "../support/terminal.ts";

/** A home with a project in it and two scripted models, and the way to open the built program there. */
export async function desk(script: Script = () => ({ text: "Done." }), settings = {}) {
  const { root: home, cwd, server, write, read, logs } = await homeWithModel(script, "project");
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
    read,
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
    logs: () => logs().filter((path) => path.includes("sessions")),
  };
}

/** Submits a prompt, and waits until its reply shows and the run is over. */
export async function converse(terminal: Terminal, prompt: string, reply: string, ...signs: Sign[]) {
  terminal.submit(prompt);
  return terminal.shows(reply, / idle\n/, ...signs);
}

/** The text between the editor's rules. */
function editorText(screen: string) {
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

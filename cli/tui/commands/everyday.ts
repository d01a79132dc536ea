import type { App } from "../app.ts";
import { allCommands, runCommand, type SlashCommand } from "../command.ts";
import { ACTIONS, type Action } from "../input/actions.ts";
import { keybindings } from "../input/keybindings.ts";
import { inertLine } from "../text/inert.ts";
import { truncate } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { factRows } from "../widgets/facts.ts";

const FIRST_KEYS: Action[] = [
  "tui.input.submit",
  "tui.input.newLine",
  "app.message.followUp",
  "app.interrupt",
  "app.history.search",
  "app.jobs.background",
  "app.tools.expand",
  "app.clear",
];

const INIT = `Draft an AGENTS.md at the root of this project: what a coding agent must know to work here.
First read the README, the build and CI files, any instructions for other agents, and some typical source and tests.
Give the exact commands that build, lint and test (all, and one test), the layout, and the conventions and traps that the code does not make plain. Write only what you saw, in under 60 lines, with no general advice.
If AGENTS.md exists, keep what is true in it, and change only what is wrong or missing.`;

const UNCOMMITTED =
  "the uncommitted changes, new files included; if there are none, this branch against the default branch";

function reviewPrompt(subject: string): string {
  return `Review ${subject || UNCOMMITTED}. Change no file.
Read the code around each change, and its callers. Look for wrong behaviour, lost data, security holes and missing tests; leave out matters of taste.
List what you have confirmed, worst first, each with its file and line, the case that goes wrong, and the fix. If you find nothing, say so.`;
}

/** The keys come last, as the end is what stays in sight. */
async function showHelp(app: App): Promise<void> {
  const commands = (await allCommands(app)).map(
    ({ name, argumentHint = "", description }) =>
      [truncate(inertLine(`/${name} ${argumentHint}`), 28), truncate(inertLine(description), 120)] as const,
  );
  const keys = [
    ["/", "A command: the list is above, and /hotkeys has every key"] as const,
    ["@", "Name a file"] as const,
    ["!", "Run a shell command; with !! the model does not see it"] as const,
    ...FIRST_KEYS.map((action) => [keybindings.label(action), ACTIONS[action][1]] as const).filter(([key]) => key),
  ];
  app.stage.show((width) => [theme.bold("Commands"), ...factRows(commands, width)]);
  app.stage.show((width) => [theme.bold("First keys"), ...factRows(keys, width)]);
}

export const commands: SlashCommand[] = [
  { name: "help", description: "Show the commands and the first keys to know", givesWay: true, run: showHelp },
  {
    name: "clear",
    description: "Start afresh; /resume brings this session back",
    givesWay: true,
    run: (app): Promise<void> => runCommand(app, "new"),
  },
  {
    name: "init",
    argumentHint: "[wishes]",
    description: "Have the model draft AGENTS.md for this project",
    givesWay: true,
    run: ({ outbox }, wishes): Promise<void> => outbox.prompt(`${INIT}\n${wishes}`.trimEnd(), [], "followUp"),
  },
  {
    name: "review",
    argumentHint: "[what]",
    description: "Have the model review your changes",
    givesWay: true,
    run: ({ outbox }, subject): Promise<void> => outbox.prompt(reviewPrompt(subject), [], "followUp"),
  },
];

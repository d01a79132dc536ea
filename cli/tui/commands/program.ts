import { readFile } from "node:fs/promises";
import { protectedPaths, saveTrust } from "../../../actors/workspace/index.ts";
import { UserError } from "../../../events/common/errors.ts";
import { shippedPath } from "../../../tools/shipped-path.ts";
import type { App } from "../app.ts";
import type { SlashCommand } from "../command.ts";
import { ACTIONS, type Action } from "../input/actions.ts";
import { keybindings } from "../input/keybindings.ts";
import { Markdown } from "../markdown/markdown.ts";
import { askTrust } from "../pickers/trust.ts";
import { reloadIfAgreed } from "../reloading.ts";
import { inertLine } from "../text/inert.ts";
import { theme } from "../theme/theme.ts";
import { factRows } from "../widgets/facts.ts";

/** Pickers show their own keys. */
const KEY_GROUPS: Record<string, RegExp> = {
  Editing: /^tui\.editor\./,
  Transcript: /^tui\.altScreen\./,
  Agent: /^(tui\.input|app\.(?!tree|models|jobs\.stop|thinking\.save|session\.(toggle|rename|delete)))/,
};

function showHotkeys({ stage, keys }: App): void {
  const bound = (Object.keys(ACTIONS) as Action[]).filter((action) => keybindings.keys(action).length > 0);
  const groups = Object.entries(KEY_GROUPS).map(([title, ids]) => ({
    title,
    facts: bound.filter((id) => ids.test(id)).map((id) => [keybindings.keys(id).join(", "), ACTIONS[id][1]] as const),
  }));
  const added = keys.shortcuts().map(({ key, description = "" }) => [inertLine(key), inertLine(description)] as const);
  for (const { title, facts } of [...groups, { title: "Extensions", facts: added }])
    if (facts.length > 0) stage.show((width) => [theme.bold(title), ...factRows(facts, width)]);
}

async function reload(app: App): Promise<void> {
  const { session, stage } = app;
  if (!session.isIdle) throw new UserError("Wait for the run to end, or abort it, and then /reload.");
  if (!(await reloadIfAgreed(app))) return stage.notify("Nothing was reloaded.");
  stage.notify("Reloaded settings, keys, themes, extensions, skills, templates and context files.");
}

async function trust(app: App): Promise<void> {
  const { agent, stage } = app;
  const answer = await askTrust(stage.layers, protectedPaths(agent.cwd, agent.agentDir));
  if (!answer) return;
  if (answer.remember) await saveTrust(agent.agentDir, agent.cwd, answer.trusted, answer.remember);
  stage.notify(
    `This project is ${answer.trusted ? "" : "not "}trusted${answer.remember ? "" : " until reprise ends"}.`,
  );
  if (answer.trusted === agent.workspace.trust.trusted) return;
  // The answer stands in for `--approve` during this reload alone: it must not reach a session in another folder.
  const { approve } = agent.options;
  agent.options.approve = answer.trusted;
  await reload(app).finally(() => Object.assign(agent.options, { approve }));
}

export const commands: SlashCommand[] = [
  {
    name: "settings",
    description: "Change the common settings",
    run: async (app): Promise<unknown> => (await import("../pickers/settings.ts")).editSettings(app),
  },
  {
    name: "copy",
    description: "Copy the last reply",
    run: ({ session: { lastReplyText }, stage }): void =>
      lastReplyText ? stage.copy(lastReplyText) : stage.flash("There is no reply to copy"),
  },
  {
    name: "find",
    argumentHint: "[text]",
    description: "Search the transcript",
    givesWay: true,
    run: ({ stage }, text): void => stage.transcriptInput.search(text),
  },
  { name: "hotkeys", description: "Show the keys", run: showHotkeys },
  { name: "trust", description: "Decide whether this project's own settings and code load", run: trust },
  { name: "reload", description: "Read settings, keys, extensions and skills again", run: reload },
  {
    name: "changelog",
    description: "Show what is new",
    async run({ stage }): Promise<void> {
      const text = await readFile(shippedPath("CHANGELOG.md"), "utf8");
      // The file's lines are broken for an editor's width, not for this screen's.
      stage.transcript.show(new Markdown(text.replace(/\r?\n +(?=[^\s-])/g, " ")));
    },
  },
  { name: "quit", description: "Leave reprise", run: (app): void => app.quit() },
];

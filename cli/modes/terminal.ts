import type { AgentOptions } from "../../actors/sdk/index.ts";
import type { Arguments } from "../arguments.ts";
import { joinFolder } from "../presence.ts";
import { attachments, messagesIn, type Prompt, promptsOf } from "../prompts.ts";
import { exitAtTheLatest } from "../signals.ts";
import { App } from "../tui/app.ts";
import { farewell } from "../tui/farewell.ts";
import { highlighter } from "../tui/markdown/code.ts";
import { markdownParser } from "../tui/markdown/markdown.ts";
import { offerToGoOn } from "../tui/recovery.ts";
import { divertOutput } from "../tui/system/stray-output.ts";

const WARM_UP_AFTER_MS = 100;

/** Loads what the first reply will need, while the user is still typing. */
function warmUp({ agent, session }: App): void {
  markdownParser();
  highlighter();
  if (session.model) agent.models.wireApi(session.model.api).catch(() => {});
}

/** From the first frame to the point where the user has the word. */
async function begin(app: App, options: AgentOptions, args: Arguments, attached: Prompt): Promise<void> {
  const { stage } = app;
  stage.screen.frames.now();
  await app.start(options);
  setTimeout(() => warmUp(app), WARM_UP_AFTER_MS).unref();
  if (args.has("resume")) {
    const { resumeSession } = await import("../tui/pickers/sessions.ts");
    if (!(await resumeSession(app))) return app.quit();
  }
  if (joinFolder(app.agent))
    await stage.attempt(async () => (await import("../tui/shared-folder.ts")).offerWorktree(app, options));
  const prompts = promptsOf(messagesIn(args, app.agent), attached);
  if (!app.session.model) await stage.attempt(async () => (await import("../tui/first-run.ts")).firstRun(app, options));
  if (prompts.length === 0) return stage.attempt(() => offerToGoOn(app));

  // What has not been sent when a run ends badly goes to the editor.
  await stage.attempt(async () => {
    for (let next = prompts[0]; next; next = prompts[0]) {
      await app.session.idle();
      stage.editor.addToHistory?.(next.text);
      const { outcome } = await app.session.prompt(next.text, { images: next.images, whileBusy: "followUp" });
      prompts.shift();
      if (!["completed", "handled", "queued"].includes(outcome)) break;
    }
  });
  if (prompts.length > 0) stage.restoreDraft(...prompts.map(({ text }) => text));
}

export async function run(given: AgentOptions, args: Arguments): Promise<number> {
  const theme = args.get("use-theme");
  const options = theme ? { ...given, settings: { ...given.settings, theme } } : given;
  const attached = await attachments(args);
  const app = new App();
  const { screen } = app.stage;
  const stopDiverting = divertOutput((text) => app.stage.notify(text));
  begin(app, options, args, attached).catch(screen.fail);
  try {
    return await screen.closed;
  } finally {
    stopDiverting();
    // With the terminal gone, nobody can end an extension that hangs in its shutdown.
    const exitCode = await screen.closed.catch(() => 1);
    if (exitCode > 128) exitAtTheLatest(exitCode);
    await app.close();
    if (app.isStarted) process.stdout.write(farewell(app));
  }
}

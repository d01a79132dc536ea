import type { App } from "./app.ts";
import { runCommand } from "./command.ts";
import type { PromptEditor } from "./editor/editor.ts";
import { matchesKey } from "./input/key.ts";
import { type Handlers, keybindings } from "./input/keybindings.ts";

export interface Shortcut {
  key: string;
  description?: string;
  run(): unknown;
}

const DOUBLE_PRESS_MS = 600;
const QUIT_WINDOW_MS = 2500;
const INTERRUPTED = 130;

/** An extension's shortcut on one of these keys would leave the user unable to send, stop or leave. */
const RESERVED = ["app.interrupt", "app.clear", "app.exit", "tui.input.submit"] as const;

/** The keys that act on the agent while the editor has the keyboard. */
export class AppKeys {
  /** Those of extensions. They go before the app's own. */
  shortcuts: () => readonly Shortcut[] = () => [];
  readonly #app: App;
  readonly #handlers: Handlers;
  #previous = { data: "", at: 0, wasIdle: false };

  constructor(app: App) {
    this.#app = app;
    const { stage } = app;
    const later = (work: () => unknown) => (): void => void app.ready.then(() => stage.attempt(work));
    const command = (name: string): (() => void) => later(() => runCommand(app, name));
    const choices = (): Promise<typeof import("./model-choice.ts")> => import("./model-choice.ts");
    this.#handlers = {
      "app.interrupt": (): boolean => this.#interrupt(),
      "app.clear": (): void => this.#clear(),
      "app.exit": (): unknown => stage.editor.getText() === "" && app.quit(),
      "app.editor.external": later(() => this.editExternally(stage.editor)),
      "app.clipboard.pasteImage": later(async () => (await import("./system/paste.ts")).pasteClipboard(stage)),
      "app.message.followUp": (): void => {
        const { draft } = stage;
        stage.editor.setText("");
        app.outbox.submit(draft, "followUp");
      },
      "app.message.dequeue": later(() => app.outbox.takeBack() || stage.flash("Nothing is queued")),
      "app.message.copy": later(() => stage.transcriptInput.copySelection() || runCommand(app, "copy")),
      "app.tools.expand": (): void => {
        stage.transcript.toolsExpanded = !stage.transcript.toolsExpanded;
      },
      "app.thinking.toggle": later(() =>
        app.agent.settings.set(["hideThinkingBlock"], !stage.transcript.thinkingHidden),
      ),
      "app.thinking.cycle": later(async () => (await choices()).cycleThinking(app)),
      "app.model.cycleForward": later(async () => (await choices()).cycleModel(app, 1)),
      "app.model.cycleBackward": later(async () => (await choices()).cycleModel(app, -1)),
      "app.permissions.cycle": later(() => this.#changeMode()),
      "app.model.select": command("model"),
      "app.session.new": command("new"),
      "app.session.tree": command("tree"),
      "app.session.fork": command("fork"),
      "app.session.resume": command("resume"),
      "app.history.search": later(async () => (await import("./pickers/history.ts")).searchHistory(stage)),
      "app.jobs.background": later(
        () => app.agent.jobs.moveToBackground().length || stage.flash("The model is running no command"),
      ),
    };
  }

  /** Returns whether the key was the app's. */
  handle(data: string): boolean {
    const matches = (action: Parameters<typeof keybindings.matches>[1]): boolean => keybindings.matches(data, action);
    if (matches("tui.editor.historyPrevious") || matches("tui.editor.historyNext")) return false;
    const shortcut = RESERVED.some(matches) ? undefined : this.shortcuts().findLast(({ key }) => matchesKey(data, key));
    const wasIdle = this.#app.isStarted && !this.#app.outbox.isBusy && this.#app.stage.editor.getText() === "";
    if (shortcut) void this.#app.stage.attempt(() => shortcut.run());
    const isTaken = shortcut !== undefined || keybindings.dispatch(data, this.#handlers);
    this.#previous = { data, at: performance.now(), wasIdle };
    return isTaken;
  }

  async editExternally(editor: PromptEditor): Promise<void> {
    const { stage, agent } = this.#app;
    const { editExternally } = await import("./system/external-editor.ts");
    const text = editor.getExpandedText?.() ?? editor.getText();
    editor.setText(await editExternally(stage.screen.terminal, text, agent.settings.current.externalEditor));
  }

  #follows(action: "app.interrupt" | "app.clear", withinMs: number): boolean {
    return performance.now() - this.#previous.at < withinMs && keybindings.matches(this.#previous.data, action);
  }

  /** A question, shown or about to be, is judged again in each mode. So one that was only passed through would settle it. */
  async #changeMode(): Promise<void> {
    const app = this.#app;
    if (app.stage.layers.panel) await runCommand(app, "permissions");
    else if (app.session.approvals.length === 0) await runCommand(app, "permissions", "next");
  }

  #interrupt(): boolean {
    const app = this.#app;
    const { stage } = app;
    if (stage.editor.isShowingAutocomplete?.() || !app.isStarted) return false;
    const opens = app.agent.settings.current.doubleEscapeAction ?? "tree";
    stage.transcript.clearSelection();
    if (app.outbox.isBusy) void stage.attempt(() => app.outbox.abort());
    else if (stage.editor.getText().startsWith("!")) stage.editor.setText("");
    // An Esc that aborted something is not the first of two.
    else if (this.#previous.wasIdle && this.#follows("app.interrupt", DOUBLE_PRESS_MS) && opens !== "none")
      void runCommand(app, opens);
    else void stage.attempt(() => app.session.stayIdle() && stage.flash("Jobs go on, but will not wake the agent"));
    return true;
  }

  #clear(): void {
    const app = this.#app;
    if (!app.isStarted) app.quit(INTERRUPTED);
    else if (this.#follows("app.clear", QUIT_WINDOW_MS)) app.quit();
    else {
      app.stage.editor.setText("");
      app.stage.flash(`${keybindings.label("app.clear")} again to quit`);
    }
  }
}

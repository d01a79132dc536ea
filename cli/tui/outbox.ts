import { UserError } from "../../events/common/errors.ts";
import type { ImageBlock } from "../../events/messages.ts";
import type { App } from "./app.ts";
import { imagesNamedIn } from "./attachments.ts";
import { findCommand } from "./command.ts";

type WhileBusy = "steer" | "followUp";

/** Takes what the user submits to where it belongs: a command, the shell or the model. Nothing typed is lost. */
export class Outbox {
  readonly #app: App;
  /** Settles when all that was submitted has reached the session, which it does in order. */
  #delivered: Promise<unknown> = Promise.resolve();
  #undelivered = 0;
  #doubted: string | undefined;

  constructor(app: App) {
    this.#app = app;
  }

  /** Whether Esc has anything to stop. */
  get isBusy(): boolean {
    return this.#isShellRunning || this.#undelivered > 0 || !this.#app.session.isIdle;
  }

  get #isShellRunning(): boolean {
    return Object.keys(this.#app.session.state.activity.shells).length > 0;
  }

  submit(given: string, whileBusy: WhileBusy): void {
    const { stage } = this.#app;
    const text = given.trimEnd();
    if (text === "") return;
    stage.editor.addToHistory?.(text);
    stage.transcript.toBottom();
    this.#undelivered++;
    this.#delivered = this.#delivered.then(async () => {
      await this.#app.ready;
      await stage.attempt(() =>
        this.#route(text, whileBusy).catch((error) => {
          stage.restoreDraft(text);
          throw error;
        }),
      );
      this.#undelivered--;
    });
  }

  /** Resolves once the session has taken the message. The run goes on after that. */
  prompt(text: string, images: ImageBlock[], whileBusy: WhileBusy): Promise<void> {
    return new Promise((resolve, reject) => {
      let isAccepted = false;
      const onAccepted = (): void => {
        isAccepted = true;
        resolve();
      };
      const run = this.#app.session.prompt(text, { images, whileBusy, onAccepted });
      void this.#app.stage.attempt(() => run.catch((error) => (isAccepted ? Promise.reject(error) : reject(error))));
    });
  }

  /** Moves the queued messages back to the editor. Returns how many there were. */
  takeBack(): number {
    const { steering, followUp } = this.#app.session.clearQueue();
    const texts = [...steering, ...followUp];
    if (texts.length > 0) this.#app.stage.restoreDraft(...texts);
    return texts.length;
  }

  /** Stops the user's own command if one runs, and otherwise the agent. */
  async abort(): Promise<void> {
    if (this.#isShellRunning) return this.#app.session.abortBash();
    const stop = (): Promise<void> => {
      this.takeBack();
      return this.#app.session.abort();
    };
    // A prompt that is still on its way is stopped as it arrives.
    await Promise.all([stop(), this.#undelivered > 0 && this.#delivered.then(stop)]);
  }

  async #route(text: string, whileBusy: WhileBusy): Promise<void> {
    const app = this.#app;
    const [, name, args = ""] = /^\/(\S+)\s*(.*)$/s.exec(text) ?? [];
    const command = name === undefined ? undefined : await findCommand(app, name);
    const [, bangs, shellLine] = /^(!!?)\s*([^\s!].*)$/s.exec(text) ?? [];
    if (command?.run) {
      const ended = app.stage.attempt(() => command.run?.(app, args));
      if (!command.isLong) await ended;
    } else if (shellLine) this.#shell(shellLine, bangs === "!!");
    else if (!command && /^\/[\w:-]+$/.test(text) && text !== this.#doubted) {
      this.#doubted = text;
      throw new UserError(`There is no command ${text}. Submit it again to send it to the model.`);
    } else await this.prompt(text, await imagesNamedIn(text, app.session.cwd), whileBusy);
  }

  #shell(command: string, excludeFromContext: boolean): void {
    const { stage, session } = this.#app;
    if (this.#isShellRunning) throw new UserError("Your last command is still running. Wait for it, or stop it first.");
    void stage.attempt(() => session.bash(command, { excludeFromContext }));
  }
}

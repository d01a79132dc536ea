import { constants } from "node:os";
import { UserError } from "../../events/common/errors.ts";
import { Frames } from "./terminal/frames.ts";
import { Terminal } from "./terminal/terminal.ts";
import { choosePalette } from "./theme/choose.ts";
import { detectAppearance } from "./theme/colour.ts";
import { setTheme, Theme } from "./theme/theme.ts";
import type { Palette } from "./theme/tokens.ts";

export interface ScreenContent {
  /** Exactly `height` rows. */
  render(width: number, height: number): string[];
  /** One key, paste or mouse report. A frame follows by itself. */
  handleInput(data: string): void;
  /** How many rows at the top of the last frame scroll as one. */
  readonly scrollingRows?: number;
}

const SIGNALS = ["SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT"] as const;

/** The full screen, from its first frame to whatever ends it. */
export class Screen {
  readonly terminal: Terminal;
  readonly frames: Frames;
  /** Settles once the terminal is restored: with the code of `close` or of a signal, or with an uncaught error. */
  readonly closed: Promise<number>;
  close: (exitCode?: number) => void = () => {};
  fail: (error: unknown) => void = () => {};
  /** Hears of each key, and of the window's gaining the focus. */
  onUser: () => void = () => {};
  #appearance = detectAppearance();
  #themeChoice: { setting?: string; custom: readonly Palette[] } = { custom: [] };

  constructor(content: ScreenContent) {
    if (!process.stdin.isTTY || !process.stdout.isTTY) throw new UserError("This needs a terminal.");
    this.frames = new Frames(() => {
      const { terminal } = this;
      if (terminal.isEntered) terminal.paint(content.render(terminal.columns, terminal.rows), content.scrollingRows);
    });
    this.terminal = new Terminal({
      input: (data): void => {
        this.onUser();
        content.handleInput(data);
        this.frames.next();
      },
      focused: (): void => this.onUser(),
      cleared: (): void => this.frames.next(),
      background: (colour): void => {
        const appearance = detectAppearance(colour);
        if (appearance === this.#appearance) return;
        this.#appearance = appearance;
        this.useTheme(this.#themeChoice.setting, this.#themeChoice.custom);
      },
    });
    this.closed = this.#run();
    this.useTheme(undefined);
    this.terminal.enter();
  }

  /** Asks for a frame. Any number of calls cost one. */
  readonly requestRender = (): void => this.frames.soon();

  /** Takes a `theme` setting, and follows the terminal between light and dark. Throws if there is no such theme. */
  useTheme(setting: string | undefined, custom: readonly Palette[] = []): void {
    // Both halves of a pair are tried now, while there is someone to tell.
    for (const appearance of ["light", "dark"] as const) choosePalette(setting, appearance, custom);
    setTheme(new Theme(choosePalette(setting, this.#appearance, custom)));
    this.#themeChoice = { setting, custom };
    this.frames.next();
  }

  async #run(): Promise<number> {
    const onSignal = (signal: (typeof SIGNALS)[number]): void => {
      // Ctrl+C in a program that has been handed the terminal is meant for that program.
      const isFromKeyboard = signal === "SIGINT" || signal === "SIGQUIT";
      if (this.terminal.isEntered || !isFromKeyboard) this.close(128 + constants.signals[signal]);
    };
    try {
      return await new Promise<number>((resolve, reject) => {
        this.close = (exitCode = 0): void => resolve(exitCode);
        this.fail = reject;
        process.on("uncaughtException", this.fail);
        for (const signal of SIGNALS) process.on(signal, onSignal);
        for (const event of ["end", "error"]) process.stdin.on(event, () => onSignal("SIGHUP"));
      });
    } finally {
      await this.terminal.drain();
      this.frames.cancel();
      this.terminal.leave();
      process.off("uncaughtException", this.fail);
      // A closing terminal can send SIGHUP twice. Any other second signal ends the process at once.
      for (const signal of SIGNALS) if (signal !== "SIGHUP") process.off(signal, onSignal);
    }
  }
}

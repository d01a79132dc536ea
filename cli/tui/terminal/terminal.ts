import { EventEmitter, once } from "node:events";
import Program from "blessed/lib/program.js";
import { InputSplitter } from "../input/splitter.ts";
import { inertLine } from "../text/inert.ts";
import { Painter } from "./painter.ts";

export interface TerminalListener {
  /** One key, paste or mouse report. */
  input(data: string): void;
  focused(): void;
  /** The screen is blank or has another size, and needs a frame. */
  cleared(): void;
  /** The terminal has told its background colour, as in `rgb:1e1e/1e1e/2e2e`. */
  background(colour: string): void;
}

/** Each mode that the UI needs, and how it is undone. */
const MODES = [
  ["[22;0t", "[23;0t"], // keep the window's title
  ["[?1049h", "[?1049l"], // alternate screen
  ["[?7l", "[?7h"], // no wrapping
  ["[?2004h", "[?2004l"], // marked pastes
  ["[?1002h", "[?1002l"], // clicks, drags and the wheel
  ["[?1006h", "[?1006l"],
  ["[>5u", "[<u"], // kitty keys, with their place on the keyboard
  ["[>4;2m", "[>4m"], // modifyOtherKeys
  ["[?1004h", "[?1004l"], // word of gaining and losing the focus
  ["[?2031h", "[?2031l"], // word of a change between light and dark
];
const ENTER = MODES.map(([on]) => `\x1b${on}`).join("");
const LEAVE = MODES.reduce((text, [, off]) => `\x1b${off}${text}`, "\x1b[m\x1b[?25h");
const ASK_BACKGROUND = "\x1b]11;?\x07";
const ANSWER_WAIT_MS = 200;

export function screenRows(): number {
  return process.stdout.rows || 24;
}

function openProgram(): Program {
  // Inside tmux, blessed would run `tmux -V` and hide the title from tmux.
  const { TMUX } = process.env;
  delete process.env.TMUX;
  // blessed misreads both today's terminfo and today's keys, so it speaks plain xterm and is given no input.
  const program = new Program({ input: new EventEmitter(), output: process.stdout, tput: false, buffer: true });
  if (TMUX !== undefined) process.env.TMUX = TMUX;
  return program;
}

/** The one adapter to blessed and to the terminal. Whatever ends the process, it leaves the terminal as it was. */
export class Terminal {
  /** Whether its window has the focus. Some terminals never tell. */
  hasFocus: boolean | undefined;
  readonly #program = openProgram();
  readonly #painter = new Painter(this.#program);
  readonly #listener: TerminalListener;
  readonly #splitter = new InputSplitter((data) => this.#receive(data));
  #title = "";
  #isEntered = false;
  #answerDueAt = 0;

  constructor(listener: TerminalListener) {
    this.#listener = listener;
    this.#program.on("resize", () => this.redraw());
    process.on("exit", () => this.leave());
    // A closed terminal fails each write. SIGHUP follows, and ends the process in good order.
    process.stdout.on("error", () => {});
    process.stdin.setEncoding("utf8").on("data", (chunk: string) => this.#splitter.write(chunk));
  }

  get columns(): number {
    return process.stdout.columns || 80;
  }

  get rows(): number {
    return screenRows();
  }

  get isEntered(): boolean {
    return this.#isEntered;
  }

  enter(): void {
    if (this.#isEntered) return;
    this.#isEntered = true;
    process.stdin.setRawMode(true).resume();
    this.#program._write(ENTER + ASK_BACKGROUND);
    this.#answerDueAt = performance.now() + ANSWER_WAIT_MS;
    if (this.#title) this.#program.setTitle(this.#title);
    this.redraw();
  }

  leave(): void {
    if (!this.#isEntered) return;
    this.#isEntered = false;
    this.write(LEAVE);
    process.stdin.setRawMode(false).pause();
  }

  /** Waits for an answer that may still be on its way from the terminal. After `leave`, the shell would show it. */
  async drain(): Promise<void> {
    while (performance.now() < this.#answerDueAt) await new Promise((done) => setTimeout(done, 5));
  }

  /** Draws the next frame whole. */
  redraw(): void {
    Object.assign(this.#program, { cols: this.columns, rows: this.rows });
    this.#painter.forget();
    this.#listener.cleared();
  }

  paint(rows: string[], scrollingRows: number = 0): void {
    if (this.#isEntered) this.#painter.paint(rows, scrollingRows);
  }

  setTitle(title: string): void {
    if (inertLine(title) === this.#title) return;
    this.#title = inertLine(title);
    if (this.#isEntered) this.#program.setTitle(this.#title);
  }

  /** For sequences that draw nothing, such as one that sets the clipboard. */
  write(sequence: string): void {
    this.#program._write(sequence);
    this.#program.flush();
  }

  /** Gives the terminal to another program for as long as `work` takes. */
  async handOver<Result>(work: () => Promise<Result>): Promise<Result> {
    this.leave();
    try {
      return await work();
    } finally {
      // No signal tells of a resize made while another job was in the foreground.
      (process.stdout as { _refreshSize?(): void })._refreshSize?.();
      this.enter();
    }
  }

  suspend(): Promise<void> {
    return this.handOver(async () => {
      // With no shell to go back to, the system ignores the signal and no SIGCONT comes.
      const continued = Promise.race([once(process, "SIGCONT"), new Promise((done) => setTimeout(done, 200))]);
      process.kill(0, "SIGTSTP");
      await continued;
    });
  }

  #receive(data: string): void {
    if (data.startsWith("\x1b]11;")) {
      this.#answerDueAt = 0;
      this.#listener.background(data);
    } else if (data.startsWith("\x1b[?997;")) this.write(ASK_BACKGROUND);
    else if (data === "\x1b[I" || data === "\x1b[O") {
      this.hasFocus = data === "\x1b[I";
      if (this.hasFocus) this.#listener.focused();
    } else this.#listener.input(data);
  }
}

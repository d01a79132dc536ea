import { execFileSync } from "node:child_process";
import { constants, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { needs } from "./needs.ts";

export interface TerminalOptions {
  cwd: string;
  /** The program's whole environment, beside PATH, TERM and LANG. */
  env?: Record<string, string | undefined>;
  columns?: number;
  rows?: number;
}

const PATIENCE_MS = 30_000;
const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** Something that a screen holds, or with `not`, lacks. */
export type Sign = string | RegExp | { not: string | RegExp };

function holds(text: string, sign: Sign): boolean {
  if (typeof sign === "string") return text.includes(sign);
  return "not" in sign ? !holds(text, sign.not) : sign.test(text);
}

const named = (sign: Sign) => (typeof sign === "object" && "not" in sign ? `no ${sign.not}` : `${sign}`);

/**
 * A program in a real terminal: a tmux server of its own, which ends with the test. The program is the foreground
 * job of a shell that outlives it, so Ctrl+Z works, and the terminal can be examined after an exit.
 */
export class Terminal {
  readonly #folder: string;

  constructor(command: string[], { cwd, env, columns = 80, rows = 24 }: TerminalOptions) {
    needs("tmux");
    this.#folder = mkdtempSync(join(tmpdir(), "reprise-tmux-"));
    const variables = Object.entries({ PATH: process.env.PATH, TERM: "tmux-256color", LANG: "C.UTF-8", ...env });
    const assignments = variables.flatMap(([name, value]) => (value === undefined ? [] : [`${name}=${value}`]));
    const notePid = ["sh", "-c", 'echo $$ >"$0"; exec "$@"', this.#path("pid")];
    writeFileSync(
      this.#path("run.sh"),
      `set -m; trap : INT
      ${[...notePid, "env", "-i", ...assignments, ...command].map(quote).join(" ")}; code=$?
      while [ -n "$(jobs -s)" ]; do echo "Press Enter for fg"; read; fg >/dev/null; code=$?; done
      stty -a >${quote(this.#path("stty"))}; printf '\\033]2;exit %s\\007' $code; exec cat`,
    );
    writeFileSync(this.#path("tmux.conf"), "set -g status off\nset -s extended-keys on\nset -s set-clipboard on\n");
    onTestFinished(() => this.#end());
    this.tmux(
      ...["-f", this.#path("tmux.conf"), "new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", cwd],
      ...["bash", this.#path("run.sh"), ";", "pipe-pane", `cat >${quote(this.#path("output"))}`],
    );
  }

  tmux(...args: string[]): string {
    return execFileSync("tmux", ["-u", "-S", this.#path("socket"), ...args], { encoding: "utf8", stdio: "pipe" });
  }

  /** Sends exactly these characters, in one write. */
  type(text: string): void {
    this.#sendBuffer(text, "-r");
  }

  /** Presses keys by their tmux names: `Enter`, `Escape`, `C-o`, `M-Up`, `BTab`, `PPage`. */
  press(...keys: string[]): void {
    // A bare ESC would merge with the next key if both came in one read.
    for (const key of keys) key === "Escape" ? this.type("\x1b[27u") : this.tmux("send-keys", key);
  }

  /** Types a line, and presses Enter in a form that is never taken for part of a paste. */
  submit(line: string): void {
    this.type(`${line}\x1b[13u`);
  }

  paste(text: string): void {
    this.#sendBuffer(text, "-p");
  }

  resize(columns: number, rows: number): void {
    this.tmux("resize-window", "-x", `${columns}`, "-y", `${rows}`);
  }

  screen({ colours = false } = {}): string {
    return this.tmux("capture-pane", "-p", ...(colours ? ["-e", "-N"] : []));
  }

  /** What tmux has copied so far of the program's bytes. To assert that something is not there, use `written`. */
  output(): string {
    return this.#read("output").replaceAll("\0", "");
  }

  /** Every byte that the program has written. A NUL is sent after them, and awaited. */
  async written(): Promise<string> {
    const marks = () => this.#read("output").split("\0").length;
    const before = marks();
    writeFileSync(this.fact("pane_tty"), "\0", { flag: constants.O_WRONLY | constants.O_NOCTTY });
    await this.until("the output", () => marks() > before);
    return this.output();
  }

  /** One of tmux's facts about the pane, such as `cursor_x`, `pane_title` or `alternate_on`. */
  fact(name: string): string {
    return this.tmux("display-message", "-p", `#{${name}}`).trim();
  }

  get pid(): number {
    return Number(this.#read("pid"));
  }

  /**
   * Waits until one screen has all the signs, and resolves with it. A frame may be half drawn, and more may follow it,
   * so all that a test expects of a screen belongs in here, not in an `expect` afterwards.
   */
  shows(...signs: Sign[]): Promise<string> {
    return this.until(signs.map(named).join(" and "), (screen) => signs.every((sign) => holds(screen, sign)));
  }

  hides(unwanted: string | RegExp): Promise<string> {
    return this.shows({ not: unwanted });
  }

  /** The same as `shows`, for a screen with its escape sequences. */
  showsInColour(sign: Sign): Promise<string> {
    return this.until(named(sign), () => holds(this.screen({ colours: true }), sign));
  }

  /** Waits until one of tmux's facts has this value. */
  has(name: string, value: string): Promise<string> {
    return this.until(`${name} to be ${value}`, () => this.fact(name) === value);
  }

  async until(what: string, test: (screen: string) => boolean): Promise<string> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(25)) {
      const screen = this.screen();
      if (test(screen)) return screen;
      if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}. The screen:\n${screen}`);
    }
  }

  /** Waits for the program to end, and resolves with its exit code. */
  async exited(): Promise<number> {
    await this.until("the program to end", () => this.#hasExited());
    return Number(this.fact("pane_title").slice("exit ".length));
  }

  /** The modes that are not as a shell expects them. */
  leftoverModes(): string[] {
    const expected = { alternate_on: "0", mouse_any_flag: "0", cursor_flag: "1", wrap_flag: "1" };
    const modes = Object.entries(expected).flatMap(([name, value]) => (this.fact(name) === value ? [] : [name]));
    const output = this.output();
    const pairs = { paste: ["[?2004h", "[?2004l"], kitty: ["[>5u", "[<u"], otherKeys: ["[>4;2m", "[>4m"] };
    for (const [name, [on, off]] of Object.entries(pairs))
      if (output.lastIndexOf(`\x1b${on}`) > output.lastIndexOf(`\x1b${off}`)) modes.push(name);
    return /-icanon|-echo\b/.test(this.#read("stty")) ? [...modes, "raw"] : modes;
  }

  /** Closes the terminal, as closing its window would. */
  close(): void {
    if (!existsSync(this.#folder)) return;
    this.tmux("kill-server");
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }

  /** The program ends first, so that it writes nothing while the test's files are being removed. */
  async #end(): Promise<void> {
    try {
      if (!existsSync(this.#folder) || this.#hasExited() || !this.pid) return;
      for (const signal of ["SIGTERM", "SIGCONT"]) process.kill(this.pid, signal);
      await this.exited();
    } catch {
      // It ended by itself meanwhile, or closing the terminal will end it.
    } finally {
      this.close();
    }
  }

  #hasExited(): boolean {
    return /^exit \d+$/.test(this.fact("pane_title"));
  }

  #sendBuffer(text: string, flag: string): void {
    writeFileSync(this.#path("input"), text);
    this.tmux("load-buffer", "-b", "input", this.#path("input"), ";", "paste-buffer", "-d", flag, "-b", "input");
  }

  #path(name: string): string {
    return join(this.#folder, name);
  }

  #read(name: string): string {
    return existsSync(this.#path(name)) ? readFileSync(this.#path(name), "utf8") : "";
  }
}

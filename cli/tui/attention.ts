import { basename } from "node:path";
import type { View, ViewStore } from "../../projections/view.ts";
import { notification } from "./terminal/abilities.ts";
import type { Terminal } from "./terminal/terminal.ts";
import { inertLine } from "./text/inert.ts";
import { isAsking } from "./transcript/status.ts";

/** Where the terminal does not tell of its focus, someone who has pressed no key for this long is taken to be away. */
const AWAY_AFTER_MS = 15_000;
const ENDINGS: Record<string, string> = { completed: "Done", failed: "Failed", aborted: "" };

/** Keeps the window's title true, and calls someone who is away when a run ends or a question waits. */
export class Attention {
  signal: "auto" | "bell" | "off" = "auto";
  readonly #terminal: Terminal;
  #view: View | undefined;
  /** An extension's, which stands in place of the usual one. */
  #title: string | undefined;
  #questions = 0;
  /** How the last run ended, until the user is back. */
  #ending = "";
  #words = "";
  #lastSeenAt = performance.now();

  constructor(terminal: Terminal, store: ViewStore) {
    this.#terminal = terminal;
    const isSame = (a: View, b: View): boolean => a.session === b.session && a.busySince === b.busySince;
    store
      .select((view) => view, isSame)
      .subscribe((view) => {
        if (!view.outcome) this.#ending = "";
        else if (this.#view?.busySince !== undefined && this.#isAway) this.#ending = ENDINGS[view.outcome] ?? "Stopped";
        this.#view = view;
        this.#update();
      });
  }

  /** Undefined brings back the usual title. */
  setTitle(title: string | undefined): void {
    this.#title = title;
    this.#update();
  }

  async whileAsking<Answer>(question: Promise<Answer>): Promise<Answer> {
    this.#questions++;
    this.#update();
    try {
      return await question;
    } finally {
      this.#questions--;
      this.#update();
    }
  }

  /** Whether an extension, a subagent or a plan waits for an answer. */
  get hasQuestion(): boolean {
    return this.#questions > 0;
  }

  /** The user has pressed a key, or come back to the window. */
  noteUser(): void {
    this.#lastSeenAt = performance.now();
    this.#ending = "";
    this.#update();
  }

  get #isAway(): boolean {
    return !(this.#terminal.hasFocus ?? performance.now() - this.#lastSeenAt < AWAY_AFTER_MS);
  }

  #update(): void {
    if (!this.#view?.session) return;
    const { name, cwd } = this.#view.session;
    const waits = this.hasQuestion || isAsking(this.#view);
    const isWorking = (this.#view.busySince ?? this.#view.compactingSince) !== undefined;
    const words = waits ? "Waiting for you" : isWorking ? "Working" : this.#ending;
    const place = ["reprise", name, basename(cwd)].filter(Boolean).join(" - ");
    const title = inertLine(words ? `${words}: ${place}` : place);
    this.#terminal.setTitle(this.#title ?? title);
    if (words !== this.#words && words && (waits || !isWorking) && this.#isAway && this.signal !== "off")
      this.#terminal.write((this.signal === "auto" && notification(title)) || "\x07");
    this.#words = words;
  }
}

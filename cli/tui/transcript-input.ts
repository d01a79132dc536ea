import { type MouseEvent, parseMouse } from "./input/key.ts";
import { type Handlers, keybindings } from "./input/keybindings.ts";
import { theme } from "./theme/theme.ts";
import type { Transcript } from "./transcript/transcript.ts";
import { type Hint, panel } from "./widgets/chrome.ts";
import { Field } from "./widgets/field.ts";

const SEARCH_HINTS: Hint[] = [
  ["tui.altScreen.searchNext", "next"],
  ["tui.altScreen.searchPrevious", "previous"],
  [{ written: "↑↓" }, "either way"],
  ["tui.altScreen.searchClose", "close"],
];

/** Turns keys and the mouse into scrolling, selecting and searching in a transcript at the top of the screen. */
export class TranscriptInput {
  /** Lines for a step of the wheel. */
  wheelLines = 3;
  copiesOnSelect = true;
  readonly #transcript: Transcript;
  readonly #copy: (text: string) => void;
  #search: Field | undefined;

  readonly #keys: Handlers = {
    "tui.altScreen.pageUp": () => this.#transcript.scrollPages(-1),
    "tui.altScreen.pageDown": () => this.#transcript.scrollPages(1),
    "tui.altScreen.halfPageUp": () => this.#transcript.scrollPages(-0.5),
    "tui.altScreen.halfPageDown": () => this.#transcript.scrollPages(0.5),
    "tui.altScreen.lineUp": () => this.#transcript.scrollBy(-1),
    "tui.altScreen.lineDown": () => this.#transcript.scrollBy(1),
    "tui.altScreen.previousPrompt": () => this.#transcript.toPrompt(-1),
    "tui.altScreen.nextPrompt": () => this.#transcript.toPrompt(1),
    "tui.altScreen.top": () => this.#transcript.toTop(),
    "tui.altScreen.bottom": () => this.#transcript.toBottom(),
    "tui.altScreen.search": () => this.search(this.#search?.text),
    // Text that was copied as it was selected must not keep Ctrl+C from its other work.
    "tui.input.copy": () => !this.copiesOnSelect && this.copySelection(),
  };

  readonly #searchKeys: Handlers = {
    "tui.altScreen.searchNext": () => this.#transcript.nextMatch(1),
    "tui.altScreen.searchPrevious": () => this.#transcript.nextMatch(-1),
    "tui.select.down": () => this.#transcript.nextMatch(1),
    "tui.select.up": () => this.#transcript.nextMatch(-1),
    "tui.altScreen.searchClose": () => this.#endSearch(),
    "app.clear": () => this.#endSearch(),
  };

  constructor(transcript: Transcript, copy: (text: string) => void) {
    this.#transcript = transcript;
    this.#copy = copy;
  }

  search(text: string = ""): void {
    this.#search = new Field({ text, placeholder: "Text to find" });
    this.#transcript.search(text);
  }

  /** Returns false if nothing is selected. */
  copySelection(): boolean {
    const text = this.#transcript.selectedText;
    if (text) this.#copy(text);
    this.#transcript.clearSelection();
    return Boolean(text);
  }

  /** Returns whether the input was for the transcript. During a search, all of it is. */
  handleInput(data: string): boolean {
    const mouse = parseMouse(data);
    const search = this.#search;
    if (mouse) this.#point(mouse);
    else if (!search) return keybindings.dispatch(data, this.#keys);
    else if (!keybindings.dispatch(data, this.#searchKeys) && !keybindings.dispatch(data, this.#keys)) {
      const before = search.text;
      search.handleInput(data);
      if (search.text !== before) this.#transcript.search(search.text);
    }
    return true;
  }

  /** The search field, during a search. */
  searchRows(width: number): string[] | undefined {
    if (!this.#search) return undefined;
    const { index, total } = this.#transcript.matches;
    const count = total > 0 ? `${index}/${total}` : this.#search.text && theme.fg("warning", "no match");
    return panel(width, "Search", this.#search.render(width), SEARCH_HINTS, { corner: count });
  }

  #point({ action, column, row, alt }: MouseEvent): void {
    const FAST = 5;
    const lines = this.wheelLines * (alt ? FAST : 1);
    if (action === "wheelUp" || action === "wheelDown")
      this.#transcript.scrollBy(action === "wheelUp" ? -lines : lines);
    else {
      const { copy, link } = this.#transcript.mouse({ action, x: column, y: row }) ?? {};
      if (copy && this.copiesOnSelect) this.#copy(copy);
      if (link) void import("../../providers/credentials/browser.ts").then(({ openInBrowser }) => openInBrowser(link));
    }
  }

  #endSearch(): void {
    this.#search = undefined;
    this.#transcript.search("");
  }
}

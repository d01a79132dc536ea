import type { TextBuffer } from "../editor/buffer.ts";
import { keybindings } from "../input/keybindings.ts";
import { inertLine } from "../text/inert.ts";
import { List, labelled } from "../widgets/list.ts";
import type { CompletionItem, CompletionProvider, Suggestions } from "./provider.ts";

function placeOf({ text, cursor }: TextBuffer): [lines: string[], line: number, column: number] {
  const before = text.slice(0, cursor).split("\n");
  return [text.split("\n"), before.length - 1, before.at(-1)?.length ?? 0];
}

/** The suggestions under an editor. */
export class CompletionMenu {
  provider: CompletionProvider | undefined;
  /** Called once, when the user begins to write. */
  onFirstEdit: (() => void) | undefined;
  height = 6;
  readonly #buffer: TextBuffer;
  readonly #changed: () => void;
  #open: { list: List<CompletionItem>; prefix: string; forced: boolean } | undefined;
  /** Set while what is shown is for earlier text. */
  #request: AbortController | undefined;

  constructor(buffer: TextBuffer, changed: () => void) {
    this.#buffer = buffer;
    this.#changed = changed;
  }

  get isOpen(): boolean {
    return this.#open !== undefined;
  }

  close(): void {
    this.#request?.abort();
    this.#request = this.#open = undefined;
  }

  /** Follows an edit, opening if the word at the cursor calls for it. */
  update(): void {
    this.onFirstEdit?.();
    this.onFirstEdit = undefined;
    const { text, cursor } = this.#buffer;
    const near = text.slice(Math.max(0, cursor - 500), cursor);
    const word = near.slice(Math.max(near.lastIndexOf(" "), near.lastIndexOf("\n")) + 1);
    const triggers = ["@", ...(this.provider?.triggerCharacters ?? [])];
    const isCommand = text.startsWith("/") && this.#buffer.lineEdge(-1) === 0;
    if (this.#open?.forced && word) void this.#ask(true);
    else if (isCommand || triggers.some((trigger) => word.startsWith(trigger))) void this.#ask(false);
    else this.close();
  }

  /** Tab: completes at once where there is only one way to. */
  async force(): Promise<void> {
    await this.#ask(true);
    if (!this.#request && this.#open?.list.items.length === 1) this.#accept();
  }

  /** Returns what the key did, if the menu took it. */
  handleInput(data: string): "handled" | "submit" | undefined {
    if (!this.#open) return undefined;
    const isEnter = keybindings.matches(data, "tui.select.confirm");
    if (keybindings.matches(data, "tui.select.cancel")) this.close();
    else if (isEnter || keybindings.matches(data, "tui.input.tab")) {
      // A fast typist must not get an item that was offered for fewer letters.
      if (this.#request) return undefined;
      const before = this.#buffer.text;
      const item = this.#accept();
      if (isEnter && (item?.submits || this.#buffer.text.trimEnd() === before)) return "submit";
    } else if (!this.#open.list.handleInput(data)) return undefined;
    return "handled";
  }

  render(width: number, room: number): string[] {
    const list = this.#open?.list;
    if (!list) return [];
    const draw = labelled(list.items, ({ label, description = "" }) => [inertLine(label), inertLine(description)]);
    return list.render(width, Math.min(this.height, room), draw);
  }

  async #ask(forced: boolean): Promise<void> {
    this.#request?.abort();
    const request = new AbortController();
    this.#request = request;
    let found: Suggestions | null | undefined;
    try {
      found = await this.provider?.getSuggestions(...placeOf(this.#buffer), { signal: request.signal, force: forced });
    } catch {
      // A provider that fails has nothing to offer; typing goes on.
    }
    if (request.signal.aborted) return;
    this.#request = undefined;
    const open = found?.items.length ? { list: new List(found.items), prefix: found.prefix, forced } : undefined;
    this.#open = open;
    this.#changed();
    void found?.outdated?.then(() => {
      // The list does not change under a user who has begun to choose.
      if (this.#open === open && !this.#request && !open?.list.index) void this.#ask(forced);
    });
  }

  #accept(): CompletionItem | undefined {
    const item = this.#open?.list.selected;
    if (!item || !this.#open || !this.provider) return undefined;
    const { lines, cursorLine, cursorCol } = this.provider.applyCompletion(
      ...placeOf(this.#buffer),
      item,
      this.#open.prefix,
    );
    const lineStart = lines.slice(0, cursorLine).reduce((sum, line) => sum + line.length + 1, 0);
    this.#buffer.set(lines.join("\n"), lineStart + cursorCol);
    this.close();
    this.update();
    this.#changed();
    return item;
  }
}

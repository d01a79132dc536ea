import { basename } from "node:path";
import { plural } from "../../../events/common/wording.ts";
import { CompletionMenu } from "../completion/menu.ts";
import { parseKey, parsePaste } from "../input/key.ts";
import { type Handlers, keybindings } from "../input/keybindings.ts";
import { screenRows } from "../terminal/terminal.ts";
import { inertLine } from "../text/inert.ts";
import { theme } from "../theme/theme.ts";
import { rule } from "../widgets/chrome.ts";
import type { Focusable } from "../widgets/focusable.ts";
import { History } from "./history.ts";
import { IMAGE_FOLD } from "./pastes.ts";
import { editable, TextArea } from "./text-area.ts";

/** One path and nothing else, as a terminal writes a dropped file. */
const IMAGE_PATH = /^ ?("[^"\n]{1,1000}"|'[^'\n]{1,1000}'|(\\.|[^\s\\]){1,1000}) ?$/;

/** What the app needs of whatever stands in the editor's place. It is the shape of Pi's `EditorComponent`. */
export interface PromptEditor extends Focusable {
  getText(): string;
  setText(text: string): void;
  onSubmit?: (text: string) => void;
  borderColor?: (text: string) => string;
  /** The text with its pastes unfolded. */
  getExpandedText?(): string;
  insertTextAtCursor?(text: string): void;
  addToHistory?(text: string): void;
  isShowingAutocomplete?(): boolean;
}

/** The prompt editor: a text area between two rules, with history and completion. */
export class Editor implements PromptEditor {
  readonly area: TextArea = new TextArea();
  readonly menu: CompletionMenu;
  onSubmit?: (text: string) => void;
  borderColor: (text: string) => string = (text) => theme.fg("borderMuted", text);
  focused = true;
  paddingX = 1;
  /** Shown in the upper rule. */
  label = "";
  readonly history: History = new History();
  /** The images that a text would send, by their paths. */
  imagesIn: (text: string) => string[] = () => [];
  readonly #changed: () => void;
  #attached = { text: "", words: "" };

  readonly #handlers: Handlers = {
    "tui.editor.historyPrevious": () => this.#recall("older") || this.#recallEarlier(),
    "tui.editor.historyNext": () => this.#recall("newer"),
    "tui.input.newLine": () => this.area.buffer.type("\n"),
    "tui.input.submit": () => this.#enter(),
    "tui.input.tab": () => this.#tab(),
    "tui.editor.cursorUp": () => this.area.moveRows(-1) || this.#recall("older") || this.#recallEarlier(),
    "tui.editor.cursorDown": () => this.area.moveRows(1) || this.#recall("newer"),
  };

  /** `changed` asks for a frame when suggestions arrive. */
  constructor(changed: () => void) {
    this.#changed = changed;
    this.menu = new CompletionMenu(this.area.buffer, changed);
  }

  getText(): string {
    return this.area.buffer.text;
  }

  getExpandedText(): string {
    return this.area.buffer.pastes.unfold(this.area.buffer.text);
  }

  setText(text: string): void {
    this.area.buffer.set(editable(text));
    this.menu.close();
  }

  insertTextAtCursor(text: string): void {
    this.area.buffer.insert(editable(text));
    this.menu.close();
  }

  addToHistory(text: string): void {
    this.history.add(this.foldIfHuge(editable(text)));
  }

  /** Text that comes back to the editor is shown whole, unless it can only have been pasted. */
  foldIfHuge(text: string): string {
    return text.length > 10_000 ? this.area.buffer.pastes.fold(text) : text;
  }

  isShowingAutocomplete(): boolean {
    return this.menu.isOpen;
  }

  handleInput(data: string): void {
    const dropped = parsePaste(data) ?? "";
    if (IMAGE_PATH.test(dropped) && this.imagesIn(dropped).length === 1)
      this.insertTextAtCursor(`${this.area.buffer.pastes.foldImage(dropped.trim())} `);
    else this.#edit(data);
  }

  #edit(data: string): void {
    const taken = this.menu.handleInput(data);
    if (taken === "submit") this.#submit();
    if (taken) return;
    const { buffer } = this.area;
    const { text, cursor } = buffer;
    if (keybindings.dispatch(data, this.#handlers)) {
      if (buffer.text !== text || buffer.cursor !== cursor) this.menu.close();
    } else if (this.area.handleInput(data)) {
      const isTyping = parseKey(data).text !== undefined || buffer.text.length < text.length;
      if (isTyping) this.menu.update();
      else this.menu.close();
    }
  }

  render(width: number): string[] {
    const margin = " ".repeat(width > 20 ? this.paddingX : 0);
    const inner = width - 2 * margin.length;
    const height = Math.max(1, Math.min(screenRows() - 6, Math.max(5, Math.floor(screenRows() * 0.3))));
    const { rows, above, below } = this.area.view(inner, height, this.focused);
    const attached = this.#attachedWords();
    return [
      rule(width, this.borderColor, this.label, above ? theme.fg("muted", "↑ more") : ""),
      ...rows.map((row) => margin + row),
      rule(width, this.borderColor, attached && theme.fg("accent", attached), below ? theme.fg("muted", "↓ more") : ""),
      ...this.menu.render(width, Math.max(1, screenRows() - rows.length - 5)),
    ];
  }

  /** A backslash before Enter makes a new line, for terminals that cannot report Shift+Enter. */
  #enter(): void {
    const { buffer } = this.area;
    if (buffer.text[buffer.cursor - 1] === "\\") buffer.replace(buffer.cursor - 1, buffer.cursor, "\n");
    else this.#submit();
  }

  #submit(): void {
    const text = this.getExpandedText();
    this.area.buffer.reset();
    this.menu.close();
    this.onSubmit?.(text);
  }

  #tab(): void {
    const { buffer } = this.area;
    const fold = buffer.pastes.around(buffer.text, buffer.cursor);
    if (fold) buffer.replace(fold.start, fold.end, buffer.pastes.unfold(buffer.text.slice(fold.start, fold.end)));
    else void this.menu.force();
  }

  /** Goes on into earlier sessions, unless the user has written something by the time that they are read. */
  #recallEarlier(): false {
    const text = this.getText();
    this.history.load().then(
      () => this.getText() === text && this.#recall("older") && this.#changed(),
      () => {},
    );
    return false;
  }

  #attachedWords(): string {
    const text = this.getText();
    if (text === this.#attached.text) return this.#attached.words;
    const names = this.imagesIn(this.area.buffer.pastes.unfold(text, IMAGE_FOLD)).map((path) =>
      inertLine(basename(path)),
    );
    const words = names.length > 0 ? `${plural(names.length, "image")} attached: ${names.join(", ")}` : "";
    this.#attached = { text, words };
    return words;
  }

  /** The cursor lands at the edge that lets the next press go on in the same direction. */
  #recall(towards: "older" | "newer"): boolean {
    const text = this.history.step(towards, this.getText());
    if (text === undefined) return false;
    const { buffer } = this.area;
    buffer.set(text);
    if (towards === "older" && this.area.moveRows(-1)) buffer.moveTo(0);
    return true;
  }
}

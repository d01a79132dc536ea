import { plainText } from "../../../events/common/plain-text.ts";
import { parseKey, parsePaste } from "../input/key.ts";
import { type Handlers, keybindings } from "../input/keybindings.ts";
import { CURSOR } from "../terminal/painter.ts";
import { inert } from "../text/inert.ts";
import { truncate } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { type Direction, TextBuffer } from "./buffer.ts";
import { FOLD } from "./pastes.ts";
import { columnOf, placeAt, RowFinder } from "./rows.ts";

export function editable(text: string): string {
  return plainText(text.replace(/\r\n?/g, "\n"));
}

/** Wrapped text that keys edit. It has no frame and no idea of submitting. */
export class TextArea {
  readonly buffer: TextBuffer = new TextBuffer();
  readonly #finder = new RowFinder();
  #width = 79;
  #height = 1;
  /** Where the first row in sight starts. */
  #top = 0;
  /** The column that moves up and down aim for, while the cursor is where the last one left it. */
  #aim = { cursor: -1, column: 0 };
  #jump: Direction | undefined;

  readonly #handlers: Handlers = {
    "tui.editor.cursorLeft": () => this.buffer.moveTo(this.buffer.characterEdge(-1)),
    "tui.editor.cursorRight": () => this.buffer.moveTo(this.buffer.characterEdge(1)),
    "tui.editor.cursorUp": () => this.moveRows(-1) || this.buffer.moveTo(0),
    "tui.editor.cursorDown": () => this.moveRows(1) || this.buffer.moveTo(this.buffer.text.length),
    "tui.editor.pageUp": () => this.moveRows(-this.#height),
    "tui.editor.pageDown": () => this.moveRows(this.#height),
    "tui.editor.cursorWordLeft": () => this.buffer.moveTo(this.buffer.wordEdge(-1)),
    "tui.editor.cursorWordRight": () => this.buffer.moveTo(this.buffer.wordEdge(1)),
    "tui.editor.cursorLineStart": () => this.buffer.moveTo(this.buffer.lineEdge(-1)),
    "tui.editor.cursorLineEnd": () => this.buffer.moveTo(this.buffer.lineEdge(1)),
    "tui.editor.jumpForward": () => (this.#jump = 1),
    "tui.editor.jumpBackward": () => (this.#jump = -1),
    "tui.editor.deleteCharBackward": () => this.buffer.delete(-1),
    "tui.editor.deleteCharForward": () => this.buffer.delete(1),
    "tui.editor.deleteWordBackward": () => this.buffer.killTo(this.buffer.wordEdge(-1)),
    "tui.editor.deleteWordForward": () => this.buffer.killTo(this.buffer.wordEdge(1)),
    "tui.editor.deleteToLineStart": () => this.#killLine(-1),
    "tui.editor.deleteToLineEnd": () => this.#killLine(1),
    "tui.editor.yank": () => this.buffer.yank(),
    "tui.editor.yankPop": () => this.buffer.yankEarlier(),
    "tui.editor.undo": () => this.buffer.undo(),
  };

  /** Returns whether the input meant anything here. */
  handleInput(data: string): boolean {
    const jump = this.#jump;
    this.#jump = undefined;
    const pasted = parsePaste(data);
    const typed = parseKey(data).text;
    if (pasted !== undefined) this.buffer.insert(this.buffer.pastes.fold(editable(pasted)));
    else if (jump && typed) this.#jumpTo(typed, jump);
    else if (keybindings.dispatch(data, this.#handlers)) return true;
    else if (typed) this.buffer.type(typed);
    else return false;
    return true;
  }

  /** Returns false if there is no row to go to. */
  moveRows(count: number): boolean {
    const { buffer } = this;
    const { rows, index } = this.#finder.around(buffer, this.#width, Math.abs(count));
    const from = rows[index];
    const to = rows[Math.max(0, Math.min(rows.length - 1, index + count))];
    if (!from || !to || to === from) return false;
    const column = this.#aim.cursor === buffer.cursor ? this.#aim.column : columnOf(from, buffer.cursor);
    const place = placeAt(to, column);
    // Going down into a paste's marker that began on an earlier row must not lead back up.
    const fold = buffer.pastes.around(buffer.text, place);
    buffer.moveTo(count > 0 && fold && fold.start < to.start ? fold.end : place);
    this.#aim = { cursor: buffer.cursor, column };
    return true;
  }

  /** At most `height` rows that include the cursor's, and whether text is hidden above and below them. */
  view(width: number, height: number, hasFocus: boolean = true): { rows: string[]; above: boolean; below: boolean } {
    const { buffer } = this;
    // The last column is the cursor's.
    this.#width = Math.max(1, width - 1);
    this.#height = height;
    const { rows, index } = this.#finder.around(buffer, this.#width, height);
    const kept = rows.findLastIndex((row) => row.start <= this.#top);
    const first = Math.max(0, index - height + 1, Math.min(kept, index, rows.length - height));
    const shown = rows.slice(first, first + height);
    this.#top = shown[0]?.start ?? 0;
    const styled = (text: string): string => inert(text).replace(FOLD, (marker) => theme.fg("accent", marker));
    return {
      rows: shown.map(({ start, text }, offset) => {
        if (first + offset !== index || !hasFocus) return truncate(styled(text), width, "");
        const column = buffer.cursor - start;
        return styled(text.slice(0, column)) + CURSOR + styled(text.slice(column));
      }),
      above: this.#top > 0,
      below: (shown.at(-1)?.end ?? 0) < buffer.text.length,
    };
  }

  /** At the edge of a line, it is the line break that goes. */
  #killLine(direction: Direction): void {
    const edge = this.buffer.lineEdge(direction);
    this.buffer.killTo(edge === this.buffer.cursor ? this.buffer.characterEdge(direction) : edge);
  }

  #jumpTo(character: string, direction: Direction): void {
    const { text, cursor } = this.buffer;
    const place = direction > 0 ? text.indexOf(character, cursor + 1) : text.lastIndexOf(character, cursor - 1);
    if (place >= 0) this.buffer.moveTo(place);
  }
}

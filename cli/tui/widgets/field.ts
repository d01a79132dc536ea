import { editable, TextArea } from "../editor/text-area.ts";
import { parsePaste } from "../input/key.ts";
import { CURSOR } from "../terminal/painter.ts";
import { inertLine } from "../text/inert.ts";
import { truncate } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import type { Focusable } from "./focusable.ts";

export interface FieldOptions {
  placeholder?: string;
  text?: string;
  /** Shows a dot for each character. */
  isSecret?: boolean;
}

/** One line of input, with the editor's keys. */
export class Field implements Focusable {
  readonly #area = new TextArea();
  readonly #options: FieldOptions;

  constructor(options: FieldOptions = {}) {
    this.#options = options;
    this.text = options.text ?? "";
  }

  get text(): string {
    return this.#area.buffer.text;
  }

  set text(text: string) {
    this.#area.buffer.set(editable(text).replaceAll("\n", " "));
  }

  handleInput(data: string): boolean {
    const pasted = parsePaste(data);
    if (pasted === undefined) return this.#area.handleInput(data);
    this.#area.buffer.insert(editable(pasted).replace(/\n+$/, "").replaceAll("\n", " "));
    return true;
  }

  render(width: number): string[] {
    const { placeholder = "", isSecret } = this.#options;
    const inner = width - 4;
    let rows = this.#area.view(inner, 3).rows;
    if (this.text === "") rows = [CURSOR + theme.fg("dim", truncate(inertLine(placeholder), inner))];
    else if (isSecret) rows = ["•".repeat(Math.max(1, Math.min(this.text.length, inner - 1))) + CURSOR];
    return rows.map((row, index) => (index === 0 ? ` ${theme.fg("muted", "›")} ` : "   ") + row);
  }
}

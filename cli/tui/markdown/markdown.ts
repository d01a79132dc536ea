import type { Component } from "../text/component.ts";
import { inert } from "../text/inert.ts";
import { withoutMarks } from "../text/marks.ts";
import { allRows, type Rows } from "../text/rows.ts";
import { wrapMarked } from "../text/wrap.ts";
import { lookVersion, painter } from "../theme/look.ts";
import type { Flow } from "./flow.ts";

/** Calling it has the parser loaded, for a caller that knows that Markdown is on its way. */
export const markdownParser = painter(() => import("./flow.ts"));

/** A sentence or two, which needs no parser. */
const PLAIN = /^[A-Za-z][\w ,.:;!?'"()-]{0,500}$/;

/** Outside text, drawn as Markdown. */
export class Markdown implements Component {
  #text: string;
  #drawn: { flow: Flow; width: number; look: number; length: number } | undefined;

  constructor(text: string = "") {
    this.#text = text;
  }

  setText(text: string): void {
    // An escape sequence that arrived in two pieces can only be removed whole now.
    if (!text.startsWith(this.#text) || text.includes("\x1b")) this.invalidate();
    this.#text = text;
  }

  /** As `setText`, for a text that is known to start with the last one. It costs only what was added. */
  growTo(text: string): void {
    if (text.length < this.#text.length) this.invalidate();
    this.#text = text;
  }

  invalidate(): void {
    this.#drawn = undefined;
  }

  rows(width: number): Rows {
    const text = this.#text;
    const parser = PLAIN.test(text) && !text.includes("_") ? undefined : markdownParser();
    if (!parser) return text.trim() === "" ? [] : wrapMarked(inert(text).trim(), width);
    const look = lookVersion();
    if (this.#drawn?.width !== width || this.#drawn.look !== look)
      this.#drawn = { flow: new parser.Flow(width), width, look, length: 0 };
    const drawn = this.#drawn;
    if (drawn.length < text.length) drawn.flow.append(inert(text.slice(drawn.length)));
    drawn.length = text.length;
    return drawn.flow.rows;
  }

  render(width: number): string[] {
    return allRows(this.rows(width)).map(withoutMarks);
  }
}

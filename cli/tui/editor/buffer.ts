import { graphemes } from "../text/width.ts";
import { Pastes } from "./pastes.ts";

export type Direction = -1 | 1;

const UNDO_DEPTH = 200;
const KILL_RING_SIZE = 30;
/** Longer than any grapheme or word that a move has to find the edge of. */
const REACH = 256;

function classOf(grapheme: string): "space" | "word" | "other" {
  return /^\s/.test(grapheme) ? "space" : /^[\p{L}\p{N}_]/u.test(grapheme) ? "word" : "other";
}

/** Text and a cursor, with undo and a kill ring. Places are offsets, and a folded paste is one character. */
export class TextBuffer {
  readonly pastes: Pastes = new Pastes();
  #text = "";
  #cursor = 0;
  #undo: { text: string; cursor: number }[] = [];
  #killRing: string[] = [];
  /** Runs of typing or deleting are undone together, and runs of kills are yanked together. */
  #lastEdit: "type" | "delete" | "kill" | "yank" | undefined;

  get text(): string {
    return this.#text;
  }

  get cursor(): number {
    return this.#cursor;
  }

  /** Starts afresh, with nothing to undo. */
  reset(): void {
    this.set("");
    this.#undo = [];
  }

  set(text: string, cursor: number = text.length): void {
    this.replace(0, this.#text.length, text);
    this.#cursor = cursor;
  }

  moveTo(place: number): void {
    const fold = this.pastes.around(this.#text, place);
    this.#cursor = fold && fold.start < place && place < fold.end ? fold.start : place;
    this.#lastEdit = undefined;
  }

  replace(from: number, to: number, text: string, joinsLastEdit: boolean = false): void {
    if (from === to && text === "") return;
    if (!joinsLastEdit) this.#undo.push({ text: this.#text, cursor: this.#cursor });
    if (this.#undo.length > UNDO_DEPTH) this.#undo.shift();
    this.#text = this.#text.slice(0, from) + text + this.#text.slice(to);
    this.#cursor = from + text.length;
    this.#lastEdit = undefined;
  }

  insert(text: string): void {
    this.replace(this.#cursor, this.#cursor, text);
  }

  type(text: string): void {
    this.replace(this.#cursor, this.#cursor, text, this.#lastEdit === "type" && text.trim() !== "");
    this.#lastEdit = "type";
  }

  delete(direction: Direction): void {
    const [from, to] = this.#spanTo(this.characterEdge(direction));
    if (from === to) return;
    this.replace(from, to, "", this.#lastEdit === "delete");
    this.#lastEdit = "delete";
  }

  killTo(place: number): void {
    const [from, to] = this.#spanTo(place);
    if (from === to) return;
    const killed = this.#text.slice(from, to);
    const earlier = this.#lastEdit === "kill" ? (this.#killRing.shift() ?? "") : "";
    this.#killRing.unshift(place < this.#cursor ? killed + earlier : earlier + killed);
    this.#killRing.splice(KILL_RING_SIZE);
    this.replace(from, to, "");
    this.#lastEdit = "kill";
  }

  yank(): void {
    if (!this.#killRing[0]) return;
    this.insert(this.#killRing[0]);
    this.#lastEdit = "yank";
  }

  yankEarlier(): void {
    const yanked = this.#killRing[0];
    if (this.#lastEdit !== "yank" || !yanked) return;
    this.#killRing = [...this.#killRing.slice(1), yanked];
    this.replace(this.#cursor - yanked.length, this.#cursor, this.#killRing[0] ?? "");
    this.#lastEdit = "yank";
  }

  undo(): void {
    const before = this.#undo.pop();
    if (!before) return;
    this.#text = before.text;
    this.moveTo(before.cursor);
  }

  lineEdge(direction: Direction, from: number = this.#cursor): number {
    if (direction < 0) return from === 0 ? 0 : this.#text.lastIndexOf("\n", from - 1) + 1;
    const end = this.#text.indexOf("\n", from);
    return end < 0 ? this.#text.length : end;
  }

  characterEdge(direction: Direction): number {
    return this.#pastFold(direction, this.#cursor + direction * (this.#ahead(direction)[0]?.length ?? 0));
  }

  /** Past any spaces, then past a word or a run of punctuation. A line break is a step of its own. */
  wordEdge(direction: Direction): number {
    let place = this.#cursor;
    let run = "space";
    for (const grapheme of this.#ahead(direction)) {
      if (grapheme === "\n") return place === this.#cursor ? place + direction : place;
      if (run !== "space" && classOf(grapheme) !== run) break;
      run = classOf(grapheme);
      const next = place + direction * grapheme.length;
      place = this.#pastFold(direction, next);
      if (place !== next) break;
    }
    return place;
  }

  /** The graphemes on one side of the cursor, nearest first. */
  #ahead(direction: Direction): string[] {
    const [from, to] = this.#spanTo(Math.max(0, this.#cursor + direction * REACH));
    const found = graphemes(this.#text.slice(from, to));
    return direction < 0 ? found.reverse() : found;
  }

  #pastFold(direction: Direction, place: number): number {
    const fold = this.pastes.around(this.#text, place);
    if (!fold || place === fold.start || place === fold.end) return place;
    return direction < 0 ? fold.start : fold.end;
  }

  #spanTo(place: number): [number, number] {
    return [Math.min(place, this.#cursor), Math.max(place, this.#cursor)];
  }
}

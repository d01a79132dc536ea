import { itemAt } from "../../../projections/view/sequence.ts";
import { put, type View } from "../../../projections/view/state.ts";
import type { Still } from "./reel.ts";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16, 64];
/** A change that can be seen stays at least this long, and no wait lasts longer than the other. */
const MIN_HOLD_MS = 150;
const MAX_HOLD_MS = 3000;

/** The log holds a reply a second at a time. In between, the text that comes next is typed out. */
function typedOut(from: View, to: View, fraction: number): View {
  if (from.epoch !== to.epoch) return from;
  let view = from;
  const written = (index: number): number => {
    const item = itemAt(from.items, index);
    return item?.kind === "text" || item?.kind === "thinking" ? item.text.length : 0;
  };
  const growing = [];
  for (let index = Math.max(0, from.items.length - 1); index < to.items.length; index++) {
    const item = itemAt(to.items, index);
    if (item?.kind === "text" || item?.kind === "thinking")
      growing.push({ item, index, added: item.text.length - written(index) });
    else if (index >= from.items.length) break;
  }
  let budget = Math.floor(fraction * growing.reduce((sum, { added }) => sum + added, 0));
  for (const { item, index, added } of growing) {
    if (budget <= 0) break;
    view = put(view, index, { ...item, text: item.text.slice(0, written(index) + budget), live: budget < added });
    budget -= added;
  }
  return view;
}

/** A place in some stills, which moves with the time it is given. More stills may be added while it plays. */
export class Playhead {
  index = 0;
  isPlaying = true;
  speed = 1;
  readonly #stills: readonly Still[];
  /** How long the present still has been held, at normal speed. */
  #heldMs = 0;
  /** Where it was last told to go. The log may not have been read that far yet. */
  #goal = 0;

  constructor(stills: readonly Still[]) {
    this.#stills = stills;
  }

  get still(): Still {
    return this.#stills[this.index] as Still;
  }

  get #next(): Still | undefined {
    return this.#stills[this.index + 1];
  }

  get isAtEnd(): boolean {
    return !this.#next;
  }

  get #holdMs(): number {
    const { still } = this;
    const next = this.#next ?? still;
    return Math.max(next.view.items === still.view.items ? 0 : MIN_HOLD_MS, Math.min(MAX_HOLD_MS, next.at - still.at));
  }

  get #fraction(): number {
    return this.#heldMs && this.#heldMs / this.#holdMs;
  }

  /** The time in the session. */
  get now(): number {
    return this.still.at + this.#fraction * Math.max(0, (this.#next?.at ?? 0) - this.still.at);
  }

  get view(): View {
    return this.#next && this.#heldMs > 0
      ? typedOut(this.still.view, this.#next.view, this.#fraction)
      : this.still.view;
  }

  advance(ms: number): void {
    if (!this.isPlaying) {
      if (this.#goal > this.index) this.goTo(this.#goal);
      return;
    }
    this.#goal = 0;
    this.#heldMs += ms * this.speed;
    for (; this.#next && this.#heldMs >= this.#holdMs; this.index++) this.#heldMs -= this.#holdMs;
    if (this.isAtEnd) this.#heldMs = 0;
  }

  /** At the end, it starts again. */
  toggle(): void {
    const isPlaying = this.isAtEnd || !this.isPlaying;
    if (this.isAtEnd) this.goTo(0);
    this.isPlaying = isPlaying;
  }

  changeSpeed(direction: -1 | 1): void {
    this.speed = SPEEDS[SPEEDS.indexOf(this.speed) + direction] ?? this.speed;
  }

  /** Pauses there. */
  goTo(index: number): void {
    this.#goal = index;
    this.index = Math.max(0, Math.min(index, this.#stills.length - 1));
    this.#heldMs = 0;
    this.isPlaying = false;
  }

  /** Goes to where a turn begins, or to the end if there is no such turn. */
  goToTurn(turn: number): void {
    const index = this.#stills.findIndex((still) => still.turn >= turn);
    this.goTo(index < 0 ? this.#stills.length - 1 : index);
  }

  /** Backwards, the first stop is the start of the present turn. */
  stepTurn(direction: -1 | 1): void {
    this.goToTurn(direction > 0 ? this.still.turn + 1 : (this.#stills[this.index - 1]?.turn ?? 0));
  }
}

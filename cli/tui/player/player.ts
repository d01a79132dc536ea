import { elapsed } from "../../../events/common/wording.ts";
import { createView } from "../../../projections/view.ts";
import { matchesKey, parseKey } from "../input/key.ts";
import { keybindings } from "../input/keybindings.ts";
import type { ScreenContent } from "../screen.ts";
import { SessionRows } from "../session-rows.ts";
import { spread } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { Transcript } from "../transcript/transcript.ts";
import { TranscriptInput } from "../transcript-input.ts";
import { type Hint, hintRows } from "../widgets/chrome.ts";
import { Playhead } from "./playhead.ts";
import type { Reel } from "./reel.ts";

export interface PlayerOwner {
  requestRender(): void;
  copy(text: string): void;
  suspend(): void;
  quit(): void;
}

const HINTS: Hint[] = Object.entries({
  space: "pause",
  "← →": "step",
  "[ ]": "turn",
  "0-9": "go to",
  "- +": "speed",
  "/": "search",
  q: "quit",
}).map(([written, does]) => [{ written }, does]);

/** A recorded session on the usual screen, with controls where the editor would be. */
export class Player implements ScreenContent {
  scrollingRows = 0;
  readonly transcript: Transcript;
  readonly #reel: Reel;
  readonly #owner: PlayerOwner;
  readonly #playhead: Playhead;
  readonly #view = createView();
  readonly #rows = new SessionRows(this.#view);
  readonly #input: TranscriptInput;
  /** The digits of a turn's number, while they are typed. */
  #typed = "";
  #advancedAt: number | undefined;

  constructor(reel: Reel, owner: PlayerOwner) {
    this.#reel = reel;
    this.#owner = owner;
    this.#playhead = new Playhead(reel.stills);
    this.transcript = new Transcript(this.#view, {
      cwd: reel.last.view.session?.cwd ?? "",
      requestRender: owner.requestRender,
      now: (): number => this.#playhead.now,
      keys: { expand: keybindings.label("app.tools.expand"), bottom: keybindings.label("tui.altScreen.bottom") },
    });
    this.#input = new TranscriptInput(this.transcript, owner.copy);
  }

  handleInput(data: string): void {
    if (this.#input.handleInput(data) || this.#takeTurnNumber(data)) return;
    const { transcript } = this;
    const head = this.#playhead;
    const { quit, suspend } = this.#owner;
    const seek = (move: () => void) => (): void => {
      move();
      transcript.toBottom();
    };
    const keys: Record<string, () => void> = {
      space: () => head.toggle(),
      left: seek(() => head.goTo(head.index - 1)),
      right: seek(() => head.goTo(head.index + 1)),
      "[": seek(() => head.stepTurn(-1)),
      "]": seek(() => head.stepTurn(1)),
      home: seek(() => head.goTo(0)),
      end: seek(() => head.goTo(Number.POSITIVE_INFINITY)),
      "-": () => head.changeSpeed(-1),
      "+": () => head.changeSpeed(1),
      "=": () => head.changeSpeed(1),
      up: () => transcript.scrollBy(-1),
      down: () => transcript.scrollBy(1),
      "/": () => this.#input.search(),
      q: quit,
    };
    const name = Object.keys(keys).find((key) => parseKey(data).text === key || matchesKey(data, key));
    if (name) keys[name]?.();
    else
      keybindings.dispatch(data, {
        "app.tools.expand": (): void => {
          transcript.toolsExpanded = !transcript.toolsExpanded;
        },
        "app.thinking.toggle": (): void => {
          transcript.thinkingHidden = !transcript.thinkingHidden;
        },
        "app.suspend": suspend,
        "app.interrupt": quit,
        "app.clear": quit,
        "app.exit": quit,
      });
  }

  #takeTurnNumber(data: string): boolean {
    const { text = "" } = parseKey(data);
    const typed = this.#typed;
    if (/^\d+$/.test(text)) this.#typed = (typed + text).slice(0, 7);
    else if (typed === "") return false;
    else this.#typed = matchesKey(data, "backspace") ? typed.slice(0, -1) : "";
    if (matchesKey(data, "enter")) {
      this.#playhead.goToTurn(Number(typed));
      this.transcript.toBottom();
    }
    return true;
  }

  render(width: number, height: number): string[] {
    const head = this.#playhead;
    const now = performance.now();
    head.advance(now - (this.#advancedAt ?? now));
    const isMoving = head.isPlaying && !head.isAtEnd;
    this.#advancedAt = isMoving ? now : undefined;
    if (isMoving) this.#owner.requestRender();

    this.#view.trigger.restored({ view: head.view });
    const controls = this.#input.searchRows(width) ?? this.#controls(width);
    const below = ["", ...this.#rows.queue(width), ...controls, ...this.#rows.footer(width)].slice(
      -Math.max(1, height - 1),
    );
    this.scrollingRows = height - below.length;
    return [...this.transcript.render(width, this.scrollingRows), ...below];
  }

  #controls(width: number): string[] {
    const { index, still, now, speed, isPlaying, isAtEnd } = this.#playhead;
    const { stills, last } = this.#reel;
    const total = stills.length - 1;
    const played = Math.round((width * index) / Math.max(1, total));
    const state = theme.fg("accent", theme.bold(isAtEnd ? "■ End" : isPlaying ? "► Playing" : "‖ Paused"));
    const place = this.#typed
      ? `Go to turn ${this.#typed}${theme.inverse(" ")} ${theme.fg("dim", `of ${last.turn}, then Enter`)}`
      : `${state} ${theme.fg("muted", `${speed}× · turn ${still.turn}/${last.turn} · ${elapsed(now - (stills[0]?.at ?? now))}`)}`;
    const record = width < 70 ? "" : theme.fg("dim", `record ${index}/${total} `);
    return [
      theme.fg("accent", "━".repeat(played)) + theme.fg("borderMuted", "─".repeat(width - played)),
      spread(` ${place}`, record, width),
      ...hintRows(HINTS, width),
      theme.fg("borderMuted", "─".repeat(width)),
    ];
  }
}

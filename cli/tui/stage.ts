import { messageOf } from "../../events/common/errors.ts";
import type { SessionState } from "../../projections/state.ts";
import { createView, type ViewStore } from "../../projections/view.ts";
import { Editor, type PromptEditor } from "./editor/editor.ts";
import { parseMouse } from "./input/key.ts";
import { keybindings } from "./input/keybindings.ts";
import { Layers } from "./layers.ts";
import { Screen, type ScreenContent } from "./screen.ts";
import { CURSOR } from "./terminal/painter.ts";
import type { Component } from "./text/component.ts";
import { safeRow } from "./text/inert.ts";
import { theme } from "./theme/theme.ts";
import { statusText } from "./transcript/status.ts";
import { Transcript } from "./transcript/transcript.ts";
import { TranscriptInput } from "./transcript-input.ts";

export type NoticeLevel = "info" | "warning" | "error";

/** What the stage asks of whoever drives it. */
export interface Director {
  queueRows(width: number): string[];
  footerRows(width: number): string[];
  borderColor(text: string): string;
  /** A key that is of use just now, if there is one. */
  hint(): string;
  /** Is offered each key before the editor, and returns whether it took it. */
  handleKey(data: string): boolean;
  submit(text: string): void;
}

const FLASH_MS = 2500;
const TYPING_PAUSE_MS = 700;

/**
 * Lays out the screen and routes input; it knows nothing of the agent. From the top: the transcript, the queue,
 * widgets, the editor or a panel in its place, widgets, the footer. The public fields are read for each frame.
 */
export class Stage implements ScreenContent {
  readonly screen: Screen;
  readonly view: ViewStore = createView();
  readonly requestRender = (): void => this.screen.requestRender();
  readonly layers: Layers = new Layers(() => this.screen.frames.next());
  readonly transcript: Transcript = new Transcript(this.view, {
    cwd: process.cwd(),
    requestRender: this.requestRender,
  });
  readonly transcriptInput: TranscriptInput;
  readonly ownEditor: Editor = new Editor(() => this.screen.frames.next());
  readonly above: Map<string, Component> = new Map();
  readonly below: Map<string, Component> = new Map();
  /** These see all input first. Undefined swallows it. */
  readonly inputFilters: Set<(data: string) => string | undefined> = new Set();
  /** Gets every key, and passes on to the app those that it has no use for. */
  customEditor: PromptEditor | undefined;
  footer: Component | undefined;
  /** Words what the agent is doing, given the usual words. */
  describeWork: (usual: string) => string = (usual) => usual;
  scrollingRows = 0;
  #lastKeyAt = Number.NEGATIVE_INFINITY;
  readonly #director: Director;
  #earlyNotices: [string, NoticeLevel][] | undefined = [];
  #flash = { text: "", until: 0 };

  constructor(director: Director) {
    this.#director = director;
    this.transcriptInput = new TranscriptInput(this.transcript, (text) => this.copy(text));
    this.ownEditor.onSubmit = (text): void => director.submit(text);
    this.screen = new Screen(this);
  }

  /** The editor in use. */
  get editor(): PromptEditor {
    return this.customEditor ?? this.ownEditor;
  }

  /** What the user has written, with pastes unfolded. */
  get draft(): string {
    return this.editor.getExpandedText?.() ?? this.editor.getText();
  }

  /** Gives text back to the user, before whatever they have written since. */
  restoreDraft(...texts: string[]): void {
    const shown = this.customEditor ? texts : texts.map((text) => this.ownEditor.foldIfHuge(text));
    this.editor.setText([...shown, this.editor.getText()].filter((text) => text.trim()).join("\n\n"));
    this.requestRender();
  }

  /** Shows a session in place of the transcript. What was said before there was one stays. */
  open(session: SessionState): void {
    const early = this.#earlyNotices ?? [];
    this.#earlyNotices = undefined;
    this.view.trigger.opened({ session });
    for (const notice of early) this.notify(...notice);
  }

  /** Adds a line to the transcript. */
  notify(message: string, level: NoticeLevel = "info"): void {
    this.#earlyNotices?.push([message, level]);
    this.view.trigger.heard({ news: { delta: { type: "notice", level, message } } });
    this.requestRender();
  }

  /** Adds rows to the transcript. */
  show(render: (width: number) => string[]): void {
    this.transcript.show({ render });
    this.requestRender();
  }

  /** Says something for a moment, in the editor's rule. */
  flash(text: string): void {
    this.#flash = { text, until: performance.now() + FLASH_MS };
    this.screen.frames.next();
  }

  /** Runs what a key or a command asks for. A failure is shown, and ends nothing. */
  async attempt(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.notify(messageOf(error), "error");
    }
    this.requestRender();
  }

  /** Waits until the user has stopped typing, so that a key meant for the editor cannot answer a question. */
  async typingPause(): Promise<void> {
    const remainingMs = (): number => this.#lastKeyAt + TYPING_PAUSE_MS - performance.now();
    while (remainingMs() > 0) await new Promise((done) => setTimeout(done, remainingMs()));
  }

  /** For a panel that leaves a key to the app. */
  passOn(data: string): void {
    this.#director.handleKey(data);
  }

  copy(text: string): void {
    void this.attempt(async () => {
      await (await import("./system/clipboard.ts")).copyText(this.screen.terminal, text);
      this.flash("Copied");
    });
  }

  render(width: number, height: number): string[] {
    const rowsOf = (widgets: Map<string, Component>): string[] =>
      [...widgets.values()].flatMap((one) => one.render(width));
    const panel = this.layers.panel?.render(width) ?? this.transcriptInput.searchRows(width);
    const focus = panel ?? this.#editorRows(width);
    const footer = this.footer?.render(width) ?? this.#director.footerRows(width);

    // What has the keyboard comes first, then the footer. Widgets may take only what the transcript can spare.
    const cursorRow = focus.findIndex((row) => row.includes(CURSOR));
    const focusStart = Math.max(0, Math.min(focus.length - height, cursorRow < 0 ? focus.length : cursorRow));
    const middle = focus.slice(focusStart, focusStart + height);
    const bottom = footer.slice(0, height - middle.length);
    let room = Math.floor((height - middle.length - bottom.length) * 0.75);
    const spare = (rows: string[]): string[] => {
      const kept = rows.slice(0, room);
      room -= kept.length;
      return kept;
    };
    const [queue, above, below] = [this.#director.queueRows(width), rowsOf(this.above), rowsOf(this.below)].map(spare);
    const dock = [queue, above, middle, below, bottom].flatMap((rows) => rows ?? []);
    const gap = height - dock.length > 4 ? [""] : [];
    this.scrollingRows = height - dock.length - gap.length;
    const transcript = this.scrollingRows > 0 ? this.transcript.render(width, this.scrollingRows) : [];
    return this.layers.drawOverlays([...transcript, ...gap, ...dock], width);
  }

  handleInput(given: string): void {
    let data: string | undefined = given;
    for (const filter of this.inputFilters) data &&= filter(data);
    if (!data) return;
    const { terminal } = this.screen;
    const mouse = parseMouse(data);
    const overlay = this.layers.focusedOverlay(terminal.columns, terminal.rows)?.component;
    const { panel } = this.layers;
    if (!mouse && !panel) this.#lastKeyAt = performance.now();

    if (keybindings.matches(data, "app.suspend")) void this.attempt(() => terminal.suspend());
    else if (overlay) overlay.handleInput(data);
    else if (panel && (!mouse || (mouse.action.startsWith("wheel") && mouse.row > this.scrollingRows)))
      panel.handleInput(data);
    else if ((mouse || !this.editor.isShowingAutocomplete?.()) && this.transcriptInput.handleInput(data)) return;
    // Ctrl+C is never a custom editor's, so that there is always a way out.
    else if (this.customEditor && !keybindings.matches(data, "app.clear")) this.customEditor.handleInput(data);
    else if (!this.#director.handleKey(data)) this.editor.handleInput(data);
  }

  #editorRows(width: number): string[] {
    const { editor, ownEditor } = this;
    const flashMs = this.#flash.until - performance.now();
    if (flashMs > 0) this.screen.frames.after(flashMs);
    const note = flashMs > 0 ? theme.fg("accent", safeRow(this.#flash.text, width)) : "";
    const status = statusText(this.view.getSnapshot().context, Date.now());
    const label = [status && this.describeWork(status), note || this.#director.hint()]
      .filter(Boolean)
      .join(theme.fg("dim", " · "));
    editor.borderColor = (text): string => this.#director.borderColor(text);
    ownEditor.label = label;
    return editor !== ownEditor && label
      ? [safeRow(` ${label}`, width), ...editor.render(width)]
      : editor.render(width);
  }
}

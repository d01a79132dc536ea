import { pastPrompts } from "../../actors/archive/index.ts";
import type { Agent, AgentOptions, Session } from "../../actors/sdk/index.ts";
import { onApproval } from "../../actors/sdk/index.ts";
import type { TrustAnswer } from "../../actors/workspace/index.ts";
import { messageText } from "../../events/content.ts";
import type { News } from "../../projections/news.ts";
import { AppKeys } from "./app-keys.ts";
import { approve } from "./approvals.ts";
import { imagePathsIn } from "./attachments.ts";
import { Attention } from "./attention.ts";
import { builtInCompletion, readyCompletion } from "./completion/built-in.ts";
import type { CompletionProvider } from "./completion/provider.ts";
import { keybindings } from "./input/keybindings.ts";
import { Outbox } from "./outbox.ts";
import { Preferences } from "./preferences.ts";
import { SessionRows } from "./session-rows.ts";
import { type Director, Stage } from "./stage.ts";
import type { Component } from "./text/component.ts";
import { theme } from "./theme/theme.ts";
import { userInterfaceOf } from "./user-interface.ts";
import { welcome } from "./welcome.ts";

/** Text that streams reads no better at more than 20 frames a second. */
const STREAMING_FRAME_MS = 50;
/** Text that comes several rows at a time is too fast to read, and gets half as many. */
const RUSH_CHARS = 200;

/** A command that has run this long may be one that never ends. */
const BACKGROUND_HINT_AFTER_MS = 3000;

function frameAfter({ delta }: News): number | undefined {
  const piece = delta?.type === "reply.streamed" ? delta.event : undefined;
  if (piece && "delta" in piece && piece.delta.length > RUSH_CHARS) return 2 * STREAMING_FRAME_MS;
  return delta && STREAMING_FRAME_MS;
}

/** Ties the stage to an agent: its news folds into the view, and keys become commands to the session. */
export class App implements Director {
  readonly stage: Stage = new Stage(this);
  readonly attention: Attention = new Attention(this.stage.screen.terminal, this.stage.view);
  readonly keys: AppKeys = new AppKeys(this);
  readonly outbox: Outbox = new Outbox(this);
  readonly preferences: Preferences = new Preferences(this);
  /** Texts for the footer, by who set them. */
  readonly statuses: Map<string, string> = new Map();
  readonly completion: CompletionProvider = builtInCompletion(this);
  /** Settles when the current session can take a prompt. */
  ready: Promise<void> = Promise.resolve();
  #agent: Agent | undefined;
  readonly #rows = new SessionRows(this.stage.view);
  #commandSince: number | undefined;
  #shownId: string | undefined;
  #header: Component | undefined;
  #isReady: (() => void) | undefined;

  constructor() {
    const { ownEditor, screen } = this.stage;
    ownEditor.menu.provider = this.completion;
    ownEditor.menu.onFirstEdit = (): void => readyCompletion(this);
    ownEditor.imagesIn = (text): string[] => imagePathsIn(text, this.#agent?.cwd ?? process.cwd());
    ownEditor.history.source = (): Promise<string[]> =>
      this.ready.then(() => pastPrompts(this.agent.store, this.agent.cwd));
    screen.onUser = (): void => this.attention.noteUser();
    this.#holdPrompts();
  }

  get isStarted(): boolean {
    return this.#agent !== undefined;
  }

  get agent(): Agent {
    if (!this.#agent) throw new Error("The agent has not started yet.");
    return this.#agent;
  }

  get session(): Session {
    return this.agent.session;
  }

  /** Opens an agent, in place of any before it. */
  async start(options: AgentOptions): Promise<void> {
    this.#holdPrompts();
    await this.close();
    const { createAgent } = await import("../../actors/create-agent.ts");
    const agent = await createAgent({
      ...options,
      mode: "tui",
      ui: userInterfaceOf(this),
      askTrust: async (what): Promise<TrustAnswer | undefined> =>
        (await import("./pickers/trust.ts")).askTrust(this.stage.layers, what),
      onSession: (session, owner): void => this.#follow(session, owner),
      onShutdown: (): void => void this.session.idle().then(() => this.quit()),
    });
    agent.sessions$.subscribe(() => {
      this.setHeader(this.#header);
      this.#isReady?.();
      this.#isReady = undefined;
      this.stage.screen.frames.next();
    });
  }

  async close(): Promise<void> {
    await this.#agent?.close();
  }

  quit(exitCode: number = 0): void {
    this.stage.screen.close(exitCode);
  }

  /** Undefined brings back the usual header. */
  setHeader(header: Component | undefined): void {
    this.#header = header;
    this.stage.transcript.header = header ?? welcome(this.agent);
    this.stage.requestRender();
  }

  queueRows(width: number): string[] {
    return this.#rows.queue(width, keybindings.label("app.message.dequeue"));
  }

  footerRows(width: number): string[] {
    const statuses = [...this.statuses].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, text]) => text);
    return this.#rows.footer(width, { statuses, isAsking: this.attention.hasQuestion });
  }

  borderColor(text: string): string {
    if (this.stage.editor.getText().startsWith("!")) return theme.fg("bashMode", text);
    return theme.getThinkingBorderColor(this.#agent?.session.thinkingLevel ?? "off")(text);
  }

  hint(): string {
    const key = keybindings.label("app.jobs.background");
    this.#commandSince = this.#agent?.jobs.canMoveToBackground ? (this.#commandSince ?? Date.now()) : undefined;
    const isLong = Date.now() - (this.#commandSince ?? Number.POSITIVE_INFINITY) > BACKGROUND_HINT_AFTER_MS;
    return key && isLong ? theme.fg("dim", `${key} sends the command to the background`) : "";
  }

  handleKey(data: string): boolean {
    return this.keys.handle(data);
  }

  submit(text: string): void {
    this.outbox.submit(text, "steer");
  }

  #holdPrompts(): void {
    if (this.#isReady) return;
    this.ready = new Promise((resolve) => {
      this.#isReady = resolve;
    });
  }

  #follow(session: Session, agent: Agent): void {
    const { stage } = this;
    this.#agent = agent;
    this.#holdPrompts();
    // A reload opens the same session again, and what is on screen stays.
    if (session.id !== this.#shownId) {
      stage.open(session.state);
      for (const message of session.messages)
        if (message.role === "user") stage.editor.addToHistory?.(messageText(message));
    }
    this.#shownId = session.id;
    this.preferences.load();
    session.news$.subscribe((news) => {
      stage.view.trigger.heard({ news });
      stage.screen.frames.soon(frameAfter(news));
    });
    onApproval(session, (request, signal) => approve(this, request, signal));
  }
}

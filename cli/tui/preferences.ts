import type { Subscription } from "rxjs";
import type { Settings } from "../../actors/workspace/index.ts";
import type { App } from "./app.ts";
import { keybindings } from "./input/keybindings.ts";
import { loadKeybindings } from "./input/keybindings-file.ts";
import { imageProtocol } from "./terminal/abilities.ts";
import { loadThemes } from "./theme/choose.ts";
import type { Palette } from "./theme/tokens.ts";
import type { Scenery } from "./transcript/scene.ts";

export function imagesOf({ terminal = {} }: Settings): Scenery["images"] {
  const protocol = terminal.showImages === false ? undefined : imageProtocol(terminal.images);
  return protocol && { protocol, columns: terminal.imageWidthCells || 60 };
}

/** Keeps the screen in step with the workspace's settings, themes and keys. */
export class Preferences {
  /** The themes that came from files. */
  palettes: Palette[] = [];
  readonly #app: App;
  #watch: Subscription | undefined;

  constructor(app: App) {
    this.#app = app;
  }

  load(): void {
    const { agent, stage } = this.#app;
    for (const problem of loadKeybindings(agent.agentDir)) stage.notify(problem, "warning");
    const keys = { expand: keybindings.label("app.tools.expand"), bottom: keybindings.label("tui.altScreen.bottom") };
    stage.transcript.configure({ cwd: agent.cwd, keys });
    let { theme } = agent.settings.current;
    this.#watch?.unsubscribe();
    this.#watch = agent.settings.changes$.subscribe((settings) => {
      this.#apply(settings);
      if (settings.theme !== theme) void stage.attempt(() => stage.screen.useTheme(settings.theme, this.palettes));
      theme = settings.theme;
    });
    this.#apply(agent.settings.current);
    void stage.attempt(() => this.loadThemes());
  }

  async loadThemes(): Promise<void> {
    const { agent, stage } = this.#app;
    const { palettes, problems } = await loadThemes(agent.resources.themePaths.map(({ path }) => path));
    this.palettes = palettes;
    for (const problem of problems) stage.notify(problem, "warning");
    stage.screen.useTheme(agent.settings.current.theme, palettes);
  }

  #apply(settings: Settings): void {
    const { transcript, transcriptInput, ownEditor, requestRender } = this.#app.stage;
    const { fullscreenWheelScrollLines: wheelLines, hideThinkingBlock = false } = settings;
    if (transcript.thinkingHidden !== hideThinkingBlock) transcript.thinkingHidden = hideThinkingBlock;
    transcript.configure({ images: imagesOf(settings) });
    this.#app.attention.signal = settings.notifications ?? "auto";
    transcript.padding = settings.outputPad ?? 1;
    transcript.scrollbar = settings.fullscreenScrollbar ?? "auto";
    transcriptInput.copiesOnSelect = settings.fullscreenCopyOnSelect ?? true;
    // Terminals on macOS speed the wheel up themselves.
    transcriptInput.wheelLines =
      typeof wheelLines === "number" ? Math.max(1, Math.round(wheelLines)) : process.platform === "darwin" ? 1 : 3;
    ownEditor.paddingX = Math.min(settings.editorPaddingX ?? 1, 3);
    ownEditor.menu.height = Math.max(3, settings.autocompleteMaxVisible ?? 8);
    requestRender();
  }
}

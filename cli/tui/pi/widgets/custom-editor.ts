import { Editor, type EditorOptions, type EditorTheme, type TUI } from "@earendil-works/pi-tui";
import { keybindingsManager } from "../keys.ts";

/** pi-tui's editor, which leaves the keys that act on the agent to reprise. Custom editors extend it. */
export class CustomEditor extends Editor {
  readonly actionHandlers: Map<string, () => void> = new Map();
  onEscape?: () => void;
  onCtrlD?: () => void;
  onPasteImage?: () => void;
  /** Is offered each key, and returns whether it took it. */
  onExtensionShortcut?: (data: string) => boolean;
  /** Subclasses read this, though Pi declares it private. */
  protected readonly keybindings: object;

  constructor(tui: TUI, theme: EditorTheme, keybindings: object, options?: EditorOptions) {
    super(tui, theme, options);
    this.keybindings = keybindings;
  }

  /** Takes an action over from reprise. */
  onAction(action: string, handler: () => void): void {
    this.actionHandlers.set(action, handler);
  }

  override handleInput(data: string): void {
    const handlers = [
      ["app.interrupt", !this.isShowingAutocomplete() && this.onEscape],
      ["app.exit", this.getText() === "" && this.onCtrlD],
      ["app.clipboard.pasteImage", this.onPasteImage],
      ...this.actionHandlers,
    ] as const;
    const [, own] = handlers.find(([action, handler]) => handler && keybindingsManager.matches(data, action)) ?? [];
    if (own) own();
    else if (!this.onExtensionShortcut?.(data)) super.handleInput(data);
  }
}

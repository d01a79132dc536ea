import type { AutocompleteProvider, EditorComponent } from "@earendil-works/pi-tui";
import { messageText } from "../../../events/content.ts";
import type { CompletionProvider } from "../completion/provider.ts";
import type { PromptEditor } from "../editor/editor.ts";
import { PASTE_END, PASTE_START } from "../input/key.ts";
import { inert } from "../text/inert.ts";
import { getEditorTheme } from "./component-themes.ts";
import { type Guest, guardOf } from "./guest.ts";
import { keybindingsManager } from "./keys.ts";
import type { Venue } from "./venue.ts";

/** `CustomEditor` passes the keys that are not for editing to the two handlers. */
type ForeignEditor = EditorComponent & {
  isShowingAutocomplete?(): boolean;
  onExtensionShortcut?(data: string): boolean;
  onEscape?(): void;
};
type EditorFactory = (tui: object, theme: object, keybindings: object) => ForeignEditor;

/** Puts an extension's editor in the place of reprise's. The draft goes over, and comes back if the editor fails. */
function seatEditor(venue: Venue, editor: ForeignEditor, onGone: () => void): Guest<ForeignEditor> {
  const { app, stage, host, guests, overlays } = venue;
  const { ownEditor, layers } = stage;
  let { draft } = stage;
  let key = "";
  const guest = guests.admit(editor, guardOf(host), {
    hasKeyboard: (): boolean => !layers.panel && !overlays.focused,
    leave(): void {
      stage.customEditor = undefined;
      ownEditor.setText(draft);
      onGone();
    },
  });
  const edit = (doing: string, change: () => void): void => {
    guest.use(doing, change);
    draft = guest.use("getText", () => editor.getExpandedText?.() ?? editor.getText()) ?? draft;
  };
  const seated: PromptEditor = {
    render(width): string[] {
      editor.borderColor = seated.borderColor;
      return guest.render(width);
    },
    handleInput(data): void {
      key = data;
      edit("handleInput", () => editor.handleInput(data));
    },
    getText: (): string => guest.use("getText", () => editor.getText()) ?? draft,
    getExpandedText: (): string => guest.use("getText", () => editor.getExpandedText?.()) ?? seated.getText(),
    setText: (text): void => edit("setText", () => editor.setText(text)),
    insertTextAtCursor: (text): void => edit("insertTextAtCursor", () => editor.insertTextAtCursor?.(text)),
    isShowingAutocomplete: (): boolean => guest.use("render", () => editor.isShowingAutocomplete?.()) ?? false,
    addToHistory(text): void {
      ownEditor.addToHistory(text);
      guest.use("addToHistory", () => editor.addToHistory?.(text));
    },
  };
  stage.customEditor = seated;
  edit("setEditorComponent", () => {
    editor.onSubmit = (text): void => {
      editor.setText("");
      app.submit(text);
    };
    editor.onExtensionShortcut ??= (data): boolean => app.handleKey(data);
    editor.onEscape ??= (): void => void app.handleKey(key);
    editor.setPaddingX?.(ownEditor.paddingX);
    editor.setAutocompleteMaxVisible?.(ownEditor.menu.height);
    editor.setAutocompleteProvider?.(ownEditor.menu.provider as AutocompleteProvider);
    for (const message of app.session.messages)
      if (message.role === "user") editor.addToHistory?.(inert(messageText(message)));
    editor.setText(draft);
  });
  return guest;
}

/** A provider that fails is named, and the one below it answers from then on. */
function stacked({ host }: Venue, below: CompletionProvider, own: CompletionProvider): CompletionProvider {
  const guard = guardOf(host);
  let provider = own;
  const drop = (): void => {
    provider = below;
  };
  return {
    // Pi's editor always asks at a `#`, so providers do not name it.
    triggerCharacters: [...new Set(["#", ...[below, own].flatMap(({ triggerCharacters = [] }) => triggerCharacters)])],
    async getSuggestions(...args): ReturnType<CompletionProvider["getSuggestions"]> {
      const ask = async (): ReturnType<CompletionProvider["getSuggestions"]> => {
        try {
          return await provider.getSuggestions(...args);
        } catch (error) {
          if (args[3].signal.aborted) return null;
          drop();
          throw error;
        }
      };
      return (await guard("getSuggestions", ask)?.catch(() => below.getSuggestions(...args))) ?? null;
    },
    applyCompletion: (...args): ReturnType<CompletionProvider["applyCompletion"]> =>
      guard("applyCompletion", () => provider.applyCompletion(...args), drop) ?? below.applyCompletion(...args),
  };
}

/** The part of `ctx.ui` that is about the prompt editor. */
export function editingOf(venue: Venue): object {
  const { app, stage, tui, onEnd } = venue;
  const { menu } = stage.ownEditor;
  let custom: { factory: EditorFactory; guest: Guest<ForeignEditor> } | undefined;
  onEnd(() => {
    menu.provider = app.completion;
  });
  return {
    getEditorText: (): string => stage.draft,
    setEditorText(text: string): void {
      stage.editor.setText(String(text ?? ""));
      stage.requestRender();
    },
    pasteToEditor(text: string): void {
      stage.editor.handleInput(PASTE_START + text + PASTE_END);
      stage.requestRender();
    },
    getEditorComponent: (): EditorFactory | undefined => custom?.factory,
    setEditorComponent(factory: EditorFactory | undefined): void {
      custom?.guest.remove();
      if (!factory) return;
      const guest = seatEditor(venue, factory(tui, getEditorTheme(), keybindingsManager), () => {
        custom = undefined;
      });
      if (stage.customEditor) custom = { factory, guest };
    },
    addAutocompleteProvider(wrap: (current: CompletionProvider) => CompletionProvider): void {
      const below = menu.provider ?? app.completion;
      const provider = stacked(venue, below, wrap(below));
      menu.provider = provider;
      custom?.guest.use("setAutocompleteProvider", (editor) => editor.setAutocompleteProvider?.(provider));
    },
  };
}

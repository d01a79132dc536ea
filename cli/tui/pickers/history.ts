import type { Stage } from "../stage.ts";
import { inertLine } from "../text/inert.ts";
import { theme } from "../theme/theme.ts";
import { Picker } from "../widgets/picker.ts";

const LEAD_CHARS = 20;

function wordsOf(query: string): string[] {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

/** One row of a prompt, which starts late if that is what it takes to show the first word looked for. */
function excerpt(prompt: string, query: string, width: number): string {
  const at = prompt.toLowerCase().indexOf(wordsOf(query)[0] ?? "");
  const from = at < width - LEAD_CHARS ? 0 : Math.max(0, at - LEAD_CHARS);
  return `${from ? theme.fg("dim", "…") : ""}${inertLine(prompt.slice(from, from + 2 * width).toWellFormed())}`;
}

/** Puts an earlier prompt in the editor, in place of what is there. */
export async function searchHistory({ layers, editor, ownEditor, requestRender }: Stage): Promise<void> {
  const { history, area } = ownEditor;
  let isLoading = true;
  const picker: Picker<string> = new Picker<string>({
    title: "Earlier prompts",
    placeholder: "Words to find",
    items: (query): string[] =>
      history.prompts.filter((prompt) => wordsOf(query).every((word) => prompt.toLowerCase().includes(word))),
    draw: (prompt, width): string => excerpt(prompt, picker.query, width),
    empty: (): string => (isLoading ? "Reading earlier sessions…" : "No prompt in this folder has those words."),
    keys: { "app.history.search": (): void => picker.list.moveBy(1) },
    verb: "edit",
    choose: (prompt): void => finish(prompt),
    cancel: (): void => finish(),
  });
  let finish = (_prompt?: string): void => {};
  const chosen = layers.open<string>((done) => {
    finish = done;
    return picker;
  });
  void history
    .load()
    .catch(() => {})
    .then(() => {
      isLoading = false;
      picker.refresh();
      requestRender();
    });
  const prompt = await chosen;
  if (prompt !== undefined) editor.setText(editor === ownEditor ? prompt : area.buffer.pastes.unfold(prompt));
}

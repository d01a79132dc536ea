import { Editor } from "../editor/editor.ts";
import { keybindings } from "../input/keybindings.ts";
import type { Layers } from "../layers.ts";
import { screenRows } from "../terminal/terminal.ts";
import { inert, inertLine } from "../text/inert.ts";
import { visibleWidth } from "../text/width.ts";
import { wrap } from "../text/wrap.ts";
import { theme } from "../theme/theme.ts";
import { answering, type Draft } from "./answering.ts";
import { type Hint, hintRows, panel } from "./chrome.ts";
import { Field, type FieldOptions } from "./field.ts";
import { fuzzyFilter } from "./fuzzy.ts";
import { labelled } from "./list.ts";
import { Picker } from "./picker.ts";

/** All text in a question is made inert here. */
export interface Question {
  title: string;
  message?: string;
  signal?: AbortSignal;
  /** Shown in the corner, and asked for each frame: for a countdown. */
  corner?(): string;
  /** What the user may be writing, if the question comes unasked. */
  draft?: Draft;
}

export interface Choice<Value> {
  value: Value;
  label: string;
  description?: string;
}

const SEARCHABLE_FROM = 9;
export const YES_OR_NO: Hint[] = [
  [{ written: "y" }, "yes"],
  [{ written: "n" }, "no"],
];

/** What of the title is not in the rule goes above the message. */
function messageRows({ title, message }: Question, width: number, room: number): string[] {
  const fits = visibleWidth(titleOf({ title })) <= width - 4;
  const text = [fits ? title.replace(/^.*\n*/, "") : title, message].filter(Boolean).join("\n");
  if (!text || room < 1) return [];
  const rows = wrap(inert(text), width - 2).map((row) => ` ${row}`);
  return rows.length < room ? [...rows, ""] : rows.length === room ? rows : [...rows.slice(0, room - 1), " …"];
}

function titleOf({ title }: Question): string {
  return inertLine(title.split("\n", 1)[0] ?? "");
}

/** With the user's `draft`, a short list takes a digit, or `y` and `n` for Yes and No, and leaves other text to the draft. */
export function choose<Value>(
  layers: Layers,
  question: Question & { start?: Value },
  choices: readonly Choice<Value>[],
): Promise<Value | undefined> {
  const isSearchable = choices.length >= SEARCHABLE_FROM;
  const draft = isSearchable ? undefined : question.draft;
  const [yes, no] = [/^yes\b/i, /^no\b/i].map((word) => choices.find(({ label }) => word.test(label)));
  const byLetter: Record<string, Choice<Value> | undefined> = draft && yes && no ? { y: yes, n: no } : {};
  return layers.open<Value>((done) => {
    const picker = new Picker<Choice<Value>>({
      title: titleOf(question),
      corner: question.corner,
      placeholder: isSearchable ? "Type to search" : undefined,
      above: (width, room): string[] => messageRows(question, width, room),
      items: (query): Choice<Value>[] => fuzzyFilter(choices, query, ({ label }) => label),
      draw: labelled(choices, ({ label, description = "" }) => [inertLine(label), inertLine(description)]),
      start: ({ value }): boolean => value === question.start,
      choose: ({ value }): void => done(value),
      cancel: done,
      hints: byLetter.y && YES_OR_NO,
    });
    if (!draft) return picker;
    const answerTo = (key: string): (() => void) | undefined => {
      const choice = /^\d$/.test(key) ? choices[Number(key) - 1] : key.length === 1 && byLetter[key];
      return choice ? (): void => done(choice.value) : undefined;
    };
    return {
      render: (width): string[] => picker.render(width),
      handleInput: answering(draft, answerTo, (data) => picker.handleInput(data)),
    };
  }, question.signal);
}

export async function confirm(layers: Layers, question: Question & { start?: boolean }): Promise<boolean> {
  const choices = [true, false].map((value) => ({ value, label: value ? "Yes" : "No" }));
  return (await choose(layers, question, choices)) ?? false;
}

export function askLine(layers: Layers, question: Question & FieldOptions): Promise<string | undefined> {
  const field = new Field(question);
  const hints: Hint[] = [
    ["tui.input.submit", "done"],
    ["tui.select.cancel", "cancel"],
  ];
  return layers.open<string>(
    (done) => ({
      render(width): string[] {
        const input = field.render(width);
        const body = [...messageRows(question, width, screenRows() - input.length - 6), ...input];
        return panel(width, titleOf(question), body, hints, { corner: question.corner?.() });
      },
      handleInput: (data): boolean =>
        keybindings.dispatch(data, { "tui.input.submit": () => done(field.text), "tui.select.cancel": () => done() }) ||
        field.handleInput(data),
    }),
    question.signal,
  );
}

/** Asks for any number of lines. `editExternally` hands the text to the user's own editor. */
export function askText(
  layers: Layers,
  question: Question & { text?: string; editExternally(editor: Editor): void },
): Promise<string | undefined> {
  const editor = new Editor(() => {});
  editor.setText(question.text ?? "");
  editor.borderColor = (text): string => theme.fg("borderAccent", text);
  editor.label = theme.bold(titleOf(question));
  const hints: Hint[] = [
    ["tui.input.submit", "done"],
    ["tui.input.newLine", "new line"],
    ["app.editor.external", "your editor"],
    ["tui.select.cancel", "cancel"],
  ];
  return layers.open<string>((done) => {
    editor.onSubmit = done;
    const keys = {
      "tui.select.cancel": (): void => done(),
      "app.editor.external": (): void => question.editExternally(editor),
    };
    return {
      render: (width): string[] => [
        ...messageRows(question, width, 4),
        ...editor.render(width),
        ...hintRows(hints, width),
      ],
      handleInput: (data): unknown => keybindings.dispatch(data, keys) || editor.handleInput(data),
    };
  }, question.signal);
}

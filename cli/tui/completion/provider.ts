export interface CompletionItem {
  value: string;
  label: string;
  description?: string;
  /** Enter sends the line as well as completing it. */
  submits?: boolean;
}

export interface Suggestions {
  items: CompletionItem[];
  /** The text before the cursor that an item replaces. */
  prefix: string;
  /** Settles when asking again may give other items. */
  outdated?: Promise<unknown>;
}

/** The shape of Pi's `AutocompleteProvider`, so that extensions can wrap or replace the built-in one. */
export interface CompletionProvider {
  /** Characters that open the menu at the start of a word, beside `/` and `@`. */
  triggerCharacters?: string[];
  /** `force` means that the user pressed Tab. */
  getSuggestions(
    lines: string[],
    cursorLine: number,
    cursorCol: number,
    options: { signal: AbortSignal; force?: boolean },
  ): Promise<Suggestions | null>;
  applyCompletion(
    lines: string[],
    cursorLine: number,
    cursorCol: number,
    item: CompletionItem,
    prefix: string,
  ): { lines: string[]; cursorLine: number; cursorCol: number };
}

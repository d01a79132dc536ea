import { parseKey } from "../input/key.ts";
import { keybindings } from "../input/keybindings.ts";

/** For this long after someone last wrote, a letter or a digit is more of their text, and no answer. */
const STILL_WRITING_MS = 1500;

export interface Draft {
  getText(): string;
  insertTextAtCursor?(text: string): void;
}

/**
 * The input of a question that one letter or digit can answer. `answerTo` gives what such a key does, if anything.
 * Someone who goes on writing has not seen the question: their text joins the draft, and their Enter is no answer.
 */
export function answering(
  draft: Draft,
  answerTo: (key: string) => (() => void) | undefined,
  otherwise: (data: string) => void,
): (data: string) => void {
  let wasTyping = false;
  let wroteAt = draft.getText() === "" ? -Infinity : performance.now();
  return (data) => {
    const { text = "" } = parseKey(data);
    const isTyping = text !== "";
    const answer = isTyping ? answerTo(text.toLowerCase()) : undefined;
    if (answer && performance.now() - wroteAt > STILL_WRITING_MS) answer();
    else if (isTyping || (wasTyping && keybindings.matches(data, "tui.select.confirm")))
      draft.insertTextAtCursor?.(text);
    else otherwise(data);
    wasTyping = isTyping;
    if (isTyping) wroteAt = performance.now();
  };
}

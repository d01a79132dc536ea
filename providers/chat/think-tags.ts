export const OPENING_TAG = "<think>";
export const CLOSING_TAG = "</think>";

export interface TagSplitter {
  push(piece: string): void;
  /** Gives up what was held back as the possible start of a tag. */
  end(): void;
}

/** Parts the thinking that a reply opens with from its answer, for servers that leave the model's tags in the text. */
export function tagSplitter(onThinking: (piece: string) => void, onAnswer: (piece: string) => void): TagSplitter {
  let stage: "start" | "thinking" | "gap" | "answer" = "start";
  let held = "";

  function push(piece: string): void {
    if (stage === "answer") return void onAnswer(piece);
    const text = held + piece;
    const trimmed = text.trimStart();
    held = "";
    if (stage === "thinking") think(text);
    else if (stage === "gap") trimmed && enter("answer", trimmed);
    else if (trimmed.startsWith(OPENING_TAG)) enter("thinking", trimmed.slice(OPENING_TAG.length));
    else if (OPENING_TAG.startsWith(trimmed)) held = text;
    else enter("answer", text);
  }

  function enter(next: typeof stage, text: string): void {
    stage = next;
    push(text);
  }

  function think(text: string): void {
    const closing = text.indexOf(CLOSING_TAG);
    const last = text.lastIndexOf("<");
    if (closing < 0 && last >= 0 && CLOSING_TAG.startsWith(text.slice(last))) held = text.slice(last);
    onThinking(text.slice(0, closing < 0 ? text.length - held.length : closing));
    if (closing >= 0) enter("gap", text.slice(closing + CLOSING_TAG.length));
  }

  return { push, end: () => (stage === "thinking" ? onThinking : onAnswer)(held) };
}

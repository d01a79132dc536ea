// Marks take no room. They tell selection and search what a row means, and never reach the terminal.

/** What comes before is a margin or a border, and not part of the text. */
export const TEXT_STARTS = "\x1b_>\x07";
/** The row goes on from the one above. */
export const CONTINUES = "\x1b_+\x07";
/** The same, where the break took the place of a space. */
export const CONTINUES_AFTER_SPACE = "\x1b_ \x07";
/** What comes after is not part of the text. */
export const TEXT_ENDS = "\x1b_<\x07";
/** The whole row is not part of the text. */
export const ORNAMENT = "\x1b_-\x07";
/** A click on the row folds or unfolds its item. */
export const HANDLE = "\x1b_*\x07";

export function withoutMarks(row: string): string {
  return row.replace(/\x1b_[^\x07]\x07/g, "");
}

export function isContinuation(row: string): boolean {
  return row.startsWith(CONTINUES) || row.startsWith(CONTINUES_AFTER_SPACE);
}

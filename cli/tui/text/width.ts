import { eastAsianWidth } from "get-east-asian-width";

/** What takes no room in a row: SGR, OSC 8 links, and APC markers such as the cursor's. */
export const STYLES = /\x1b\[[\d;:]*m|\x1b(?:\]8;|_)[^\x07\x1b]*(?:\x07|\x1b\\)/g;
const AROUND_STYLES = new RegExp(`(${STYLES.source})`);

// Alphabets, punctuation, arrows, boxes, ticks and spinners. Text made only of these never starts Intl.Segmenter.
const NOT_NARROW =
  /[^ -~\xa0-\xac\xae-\u02ff\u0370-\u0482\u2010-\u2027\u2030-\u205e\u2190-\u2319\u2500-\u25fc\u2713-\u2727\u276f\u2800-\u28ff]/;

/** Intl.Segmenter copies its whole input for each segment, so long text goes through it in windows. */
const WINDOW = 256;
let segmenter: Intl.Segmenter | undefined;

/** Whether each UTF-16 unit of `text` is one grapheme of one column. */
export function isNarrow(text: string): boolean {
  return !NOT_NARROW.test(text);
}

/** The characters of unstyled text as a reader counts them. */
export function graphemes(text: string): string[] {
  if (isNarrow(text)) return text.split("");
  segmenter ??= new Intl.Segmenter();
  const found: string[] = [];
  for (let start = 0; start < text.length; ) {
    let end = start + WINDOW;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    const window = Array.from(segmenter.segment(text.slice(start, end)), ({ segment }) => segment);
    // The last one may go on past the window.
    if (end < text.length && window.length > 1) end -= window.pop()?.length ?? 0;
    found.push(...window);
    start = end;
  }
  return found;
}

export function graphemeWidth(grapheme: string): number {
  if (grapheme.length === 1 && isNarrow(grapheme)) return 1;
  if (/^\p{Emoji_Presentation}|^\p{Emoji}[\ufe0f\u{1f3fb}-\u{1f3ff}]/u.test(grapheme)) return 2;
  let width = 0;
  for (const letter of grapheme.replace(/[\p{Mn}\p{Me}\p{Cf}\p{Cc}\u1160-\u11ff]/gu, ""))
    width += eastAsianWidth(letter.codePointAt(0) ?? 0);
  return width;
}

export function stripStyles(row: string): string {
  return row.includes("\x1b") ? row.replace(STYLES, "") : row;
}

/** The columns that a styled row takes. */
export function visibleWidth(row: string): number {
  const text = stripStyles(row);
  return isNarrow(text) ? text.length : graphemes(text).reduce((sum, one) => sum + graphemeWidth(one), 0);
}

/** A row as text and styles in turn: the odd places hold one escape sequence each. */
export function runsOf(row: string): string[] {
  return row.split(AROUND_STYLES);
}

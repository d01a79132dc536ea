import { Lexer, Marked, type Token } from "marked";
import { plainText } from "../../events/common/plain-text.ts";
import { LiteralTokenizer } from "../literal-markdown.ts";

// Parsing a paragraph takes time in the square of its marks. Prose that is meant to be read stays far below these.
const LONGEST_PROSE_CHARS = 50_000;
const MOST_PARAGRAPH_MARKS = 1000;

const lexer = new Marked();

/** The Markdown tokens of a text, unless it is too long or too deeply nested to parse. */
function tokensOf(text: string, tokenizer?: LiteralTokenizer): Token[] | undefined {
  const isCrowded = (paragraph: string): boolean => (paragraph.match(/[*_]+/g)?.length ?? 0) > MOST_PARAGRAPH_MARKS;
  if (text.length > LONGEST_PROSE_CHARS || text.split(/\n>?\n/).some(isCrowded)) return undefined;
  try {
    return new Lexer({ gfm: true, tokenizer }).lex(text);
  } catch {
    return undefined;
  }
}

export function proseTokens(text: string): Token[] | undefined {
  return tokensOf(text, new LiteralTokenizer());
}

/** A code block that nothing in the text can close. */
export function fenced(given: string, language: string = ""): string {
  const text = plainText(given).trimEnd();
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** Whether a viewer would show the text as it was meant, with no markup of its own and nothing fetched. */
export function isInertProse(text: string): boolean {
  const tokens = tokensOf(text);
  let isInert = tokens !== undefined;
  lexer.walkTokens(tokens ?? [], (token) => {
    if (token.type === "html" || token.type === "image" || token.type === "def") isInert = false;
    if (token.type === "del" && !token.raw.startsWith("~~")) isInert = false;
    if (token.type === "link" && /^\W*(?!https?:|mailto:)[a-z][^/.]*[:&]/i.test(token.href)) isInert = false;
  });
  return isInert;
}

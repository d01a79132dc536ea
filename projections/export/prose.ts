import { Marked, type Token } from "marked";

/** Parsing some texts takes quadratic time, and no reply that is meant to be read is longer. */
const LONGEST_PROSE_CHARS = 50_000;

const lexer = new Marked();

/** The Markdown tokens of a text, unless it is too long or too deeply nested to parse. */
export function proseTokens(text: string): Token[] | undefined {
  try {
    return text.length > LONGEST_PROSE_CHARS ? undefined : lexer.lexer(text);
  } catch {
    return undefined;
  }
}

/** Whether a viewer would show the text as it was meant, with no markup of its own and nothing fetched. */
export function isInertProse(text: string): boolean {
  const tokens = proseTokens(text);
  let isInert = tokens !== undefined;
  lexer.walkTokens(tokens ?? [], (token) => {
    if (token.type === "html" || token.type === "image" || token.type === "def") isInert = false;
    if (token.type === "link" && /^\W*(?!https?:|mailto:)[a-z][^/.]*[:&]/i.test(token.href)) isInert = false;
  });
  return isInert;
}

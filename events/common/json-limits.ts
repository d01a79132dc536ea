// `JSON.parse` takes any nesting, and fifty times the memory of a text that is all brackets. Whatever then walks the
// value, `JSON.stringify` included, runs out of stack. So JSON from outside is measured before it is parsed.
import { UserError } from "./errors.ts";

export const MAX_JSON_DEPTH = 500;
/** Room for what a line of a log puts around the deepest event. */
export const MAX_RECORD_DEPTH: number = MAX_JSON_DEPTH + 10;
const MAX_CONTAINERS = 2_000_000;
const [QUOTE, BACKSLASH] = [0x22, 0x5c];

export class JsonLimitError extends UserError {}

function tooDeep(maxDepth: number): JsonLimitError {
  return new JsonLimitError(`the JSON is nested more than ${maxDepth} levels deep`);
}

function hasMoreThan(most: number, text: string, character: string): boolean {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) if (++count > most) return true;
  return false;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

function measure(text: string, maxDepth: number): void {
  // Nearly every text is settled by this, at the speed of a search for one byte.
  if (text.length <= maxDepth || !(hasMoreThan(maxDepth / 2, text, "[") || hasMoreThan(maxDepth / 2, text, "{")))
    return;
  let [depth, containers] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    if (text.charCodeAt(at) === QUOTE) at = closingQuote(text, at);
    else if (text[at] === "]" || text[at] === "}") depth--;
    else if (text[at] === "[" || text[at] === "{") {
      if (++depth > maxDepth) throw tooDeep(maxDepth);
      if (++containers > MAX_CONTAINERS) throw new JsonLimitError("the JSON has over two million arrays and objects");
    }
  }
}

/** As `JSON.parse`, within the limits. */
export function parseJson(text: string, maxDepth: number = MAX_JSON_DEPTH): ReturnType<typeof JSON.parse> {
  measure(text, maxDepth);
  return JSON.parse(text);
}

/** As `parseJson`, but a string may hold a raw line break or tab, as models write them. */
export function parseLenientJson(text: string, maxDepth?: number): ReturnType<typeof JSON.parse> {
  try {
    return parseJson(text, maxDepth);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  let isInString = false;
  const escaped = text.replace(/\\.|["\n\r\t]/gs, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString && /^\s$/.test(token) ? JSON.stringify(token).slice(1, -1) : token;
  });
  return parseJson(escaped, maxDepth);
}

/** As `JSON.stringify`, for a value that `parseJson` must take back. */
export function jsonWithinLimits(value: object): string {
  try {
    const text = JSON.stringify(value);
    measure(text, MAX_JSON_DEPTH);
    return text;
  } catch (error) {
    throw error instanceof RangeError && error.message.includes("stack") ? tooDeep(MAX_JSON_DEPTH) : error;
  }
}

/** Why `parseJson` threw, in words that quote nothing of the text. */
export function jsonFaultOf(error: unknown): string {
  return error instanceof JsonLimitError ? error.message : "it is not JSON";
}

/** For a prompt and what is attached to it: several times the largest context window. */
export const MAX_INPUT_BYTES = 32 * 1024 * 1024;

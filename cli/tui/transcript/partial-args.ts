import { parse } from "jsonc-parser";

const WINDOW_CHARS = 2000;

/** What can be told from unfinished JSON at a fixed cost: its first fields, and the last lines of its text. */
export function glimpse(json: string): { args: Record<string, unknown>; tail?: string } {
  let args: Record<string, unknown> = {};
  try {
    args = Object(parse(json.slice(0, WINDOW_CHARS)));
  } catch {
    // Nested deeper than the stack.
  }
  if (json.length <= WINDOW_CHARS) return { args };
  const end = json.slice(-WINDOW_CHARS);
  return { args, tail: String(parse(`"${end.slice(end.indexOf("\\n") + 2)}`) ?? "") };
}

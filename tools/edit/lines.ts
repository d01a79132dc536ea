/** The lines of a text, each with its ending. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function newlinesBetween(text: string, start: number, end: number): number {
  let count = 0;
  for (let at = text.indexOf("\n", start); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

export function lineNumberAt(text: string, offset: number): number {
  return newlinesBetween(text, 0, offset) + 1;
}

export function withLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

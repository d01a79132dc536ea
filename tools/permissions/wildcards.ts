/** The literal pieces between the stars of a pattern. `\*` is a plain star, and `\\` a backslash. */
export function piecesOf(pattern: string): string[] {
  const pieces = [""];
  for (const [token] of pattern.matchAll(/\\[\\*]|./gs))
    if (token === "*") pieces.push("");
    else pieces[pieces.length - 1] += token.slice(-1);
  return pieces;
}

export function literalPattern(text: string): string {
  return text.replace(/[\\*]/g, "\\$&");
}

/** Searches piece by piece, where a regular expression could backtrack for minutes on a long command. */
export function matchesWildcards(pattern: string, text: string): boolean {
  const [first = "", ...middle] = piecesOf(pattern);
  const last = middle.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** `git push *` also means `git push` alone, and so does `git push:*`, as other agents spell it. */
export function matchesCommand(pattern: string, command: string): boolean {
  if (matchesWildcards(pattern, command)) return true;
  return /[ :]\*$/.test(pattern) && matchesWildcards(`${pattern.slice(0, -2)} *`, `${command} `);
}

// A tool shows a private key with something before each line, or in part. So its lines are secrets of their own.

const OPENING = /-----BEGIN [A-Z\d ]*PRIVATE KEY[A-Z ]*-----/g;
const MOST_CHARS = 16_000;
/** An encrypted key names its cipher first. */
const MOST_HEADER_LINES = 4;
const SHORTEST = { line: 40, lastLine: 8 };

/** A leading plus may be a diff's. */
function base64In(line: string): string {
  return line.match(/[A-Za-z\d/][A-Za-z\d+/]*=*/g)?.at(-1) ?? "";
}

function bodyOf(lines: string[]): string[] {
  const body: string[] = [];
  for (const [index, line] of lines.entries()) {
    const isLast = body.length > 0 && lines[index + 1]?.includes("-----END");
    const text = base64In(line);
    if (line.includes("-----END")) break;
    if (text.length >= (isLast ? SHORTEST.lastLine : SHORTEST.line)) body.push(text);
    else if (body.length || index > MOST_HEADER_LINES) break;
  }
  return body;
}

/** The lines of each private key that begins in the text. */
export function privateKeysIn(text: string): string[][] {
  if (!text.includes("-----BEGIN")) return [];
  return [...text.matchAll(OPENING)]
    .map(({ index }) => bodyOf(text.slice(index, index + MOST_CHARS).split(/\r?\n|(?:\\r)?\\n/)))
    .filter((body) => body.length);
}

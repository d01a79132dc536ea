import { type OpenFile, piecesOf, readRange } from "./disk.ts";

/** Twice the longest event that is recorded, and half the longest string that Node can make. */
export const MAX_LINE_BYTES: number = 256 * 1024 * 1024;
const NEWLINE = 10;

export interface Line {
  /** Empty for a line past the limit. */
  text: string;
  /** The offset after the line, if that has its newline. */
  end?: number;
  fault?: string;
}

function lineAt(file: OpenFile, from: number, to: number): Line {
  if (to - from > MAX_LINE_BYTES) return { text: "", fault: `it is longer than ${MAX_LINE_BYTES / 2 ** 20} MB` };
  return { text: readRange(file, from, to - from).toString() };
}

/** The lines from an offset on, in a file of any size. */
export function* linesOf(file: OpenFile, from: number = 0): Generator<Line> {
  const { size } = file.disk.fstatSync(file.fd);
  let start = from;
  for (const [chunk, offset] of piecesOf(file, from, size)) {
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) {
      const end = offset + at + 1;
      // A line that began in an earlier chunk is read again, so that nothing is held for one that never ends.
      if (start < offset) yield { ...lineAt(file, start, end - 1), end };
      else yield { text: chunk.toString("utf8", start - offset, at), end };
      start = end;
    }
  }
  if (start < size) yield lineAt(file, start, size);
}

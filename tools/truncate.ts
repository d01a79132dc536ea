export const MAX_LINES = 2000;
export const MAX_BYTES = 50 * 1024;
/** Stands where a line was cut short. */
export const ELLIPSIS = "…";
const NEWLINE = 10;

export interface Truncation {
  content: string;
  truncated: boolean;
  truncatedBy: "lines" | "bytes" | null;
  totalLines: number;
  totalBytes: number;
  outputLines: number;
  outputBytes: number;
  /** The tail starts inside a line. */
  lastLinePartial: boolean;
  /** The head ends inside its only line. */
  firstLineExceedsLimit: boolean;
  maxLines: number;
  maxBytes: number;
}

export interface Limits {
  maxLines?: number;
  maxBytes?: number;
}

export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  const power = Math.min(3, Math.floor(Math.log2(bytes) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${"KMG"[power - 1]}B`;
}

/** Adds remarks from the tool below its output. */
export function withNotes(text: string, notes: readonly string[]): string {
  if (notes.length === 0) return text;
  const remarks = `[${notes.join(" ")}]`;
  return text === "" ? remarks : `${text}${text.endsWith("\n") ? "" : "\n"}\n${remarks}`;
}

/** Takes four bytes at a step, since a command may print gigabytes. */
export function countNewlines(bytes: Uint8Array): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const lastWord = bytes.length - 4;
  let count = 0;
  let at = 0;
  for (; at <= lastWord; at += 4) {
    const word = view.getInt32(at, true) ^ 0x0a0a0a0a;
    const zeroBytes = ~((((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >>> 7) & 0x01010101;
    count += Math.imul(zeroBytes, 0x01010101) >>> 24;
  }
  for (; at < bytes.length; at++) if (bytes[at] === NEWLINE) count++;
  return count;
}

function countLines(bytes: Uint8Array): number {
  return countNewlines(bytes) + (bytes.length > 0 && bytes.at(-1) !== NEWLINE ? 1 : 0);
}

/** The nearest offset in one direction that is not inside a UTF-8 character. */
export function characterBoundary(bytes: Uint8Array, offset: number, direction: 1 | -1): number {
  let at = offset;
  while (Math.abs(at - offset) < 3 && ((bytes[at] ?? 0) & 0xc0) === 0x80) at += direction;
  return at;
}

function describe(all: Buffer, kept: Buffer, maxLines: number, maxBytes: number): Truncation {
  const truncated = kept.length < all.length;
  const outputLines = countLines(kept);
  return {
    content: kept.toString(),
    truncated,
    truncatedBy: truncated ? (outputLines === maxLines ? "lines" : "bytes") : null,
    totalLines: truncated ? countLines(all) : outputLines,
    totalBytes: all.length,
    outputLines,
    outputBytes: kept.length,
    lastLinePartial: false,
    firstLineExceedsLimit: false,
    maxLines,
    maxBytes,
  };
}

/** Keeps the first whole lines that fit, or else the start of the first line. */
export function truncateHead(text: string, { maxLines = MAX_LINES, maxBytes = MAX_BYTES }: Limits = {}): Truncation {
  const all = Buffer.from(text);
  let end = all.length <= maxBytes && countLines(all) <= maxLines ? all.length : 0;
  for (let lines = 0; lines < maxLines && end < all.length; lines++) {
    const next = all.indexOf(NEWLINE, end) + 1 || all.length;
    if (next > maxBytes) break;
    end = next;
  }
  const firstLineExceedsLimit = end === 0 && all.length > maxBytes;
  if (firstLineExceedsLimit) end = characterBoundary(all, maxBytes, -1);
  return { ...describe(all, all.subarray(0, end), maxLines, maxBytes), firstLineExceedsLimit };
}

/** Keeps the last whole lines that fit, and the end of a line that could never fit. */
export function truncateTail(text: string, { maxLines = MAX_LINES, maxBytes = MAX_BYTES }: Limits = {}): Truncation {
  const all = Buffer.from(text);
  let start = all.length;
  let lastLinePartial = false;
  for (let lines = 0; lines < maxLines && start > 0; lines++) {
    const previous = start < 2 ? 0 : all.lastIndexOf(NEWLINE, start - 2) + 1;
    if (all.length - previous > maxBytes) {
      lastLinePartial = start - previous > maxBytes && all.length - start < maxBytes;
      if (lastLinePartial) start = characterBoundary(all, all.length - maxBytes, 1);
      break;
    }
    start = previous;
  }
  return { ...describe(all, all.subarray(start), maxLines, maxBytes), lastLinePartial };
}

/** Cuts a line after `maxLength` UTF-16 units, never inside a character. */
export function clipLine(line: string, maxLength: number): string {
  if (line.length <= maxLength) return line;
  return line.slice(0, maxLength).replace(/[\ud800-\udbff]$/, "") + ELLIPSIS;
}

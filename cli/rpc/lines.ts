import type { Readable } from "node:stream";

/** Room for a prompt with several large images. */
export const MAX_LINE_BYTES: number = 64 * 1024 * 1024;
const NEWLINE = 10;

export interface LineListener {
  onLine(line: string): void;
  /** Called as soon as a line passes the limit. The rest of it is dropped as it arrives. */
  onTooLong(): void;
  onEnd(): void;
}

/** Splits on LF alone. `readline` also splits on U+2028, which JSON strings may hold, and has no limit. */
export function readLines(input: Readable, listener: LineListener): void {
  const decoder = new TextDecoder();
  let held: Buffer[] = [];
  let bytes = 0;
  const hold = (piece: Buffer): void => {
    if (bytes > MAX_LINE_BYTES) return;
    bytes += piece.length;
    held.push(piece);
    if (bytes <= MAX_LINE_BYTES) return;
    held = [];
    listener.onTooLong();
  };
  const release = (): void => {
    const line = decoder.decode(held.length === 1 ? held[0] : Buffer.concat(held));
    [held, bytes] = [[], 0];
    if (/\S/.test(line)) listener.onLine(line);
  };
  input.on("data", (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      hold(chunk.subarray(start, end));
      release();
      start = end + 1;
    }
    if (start < chunk.length) hold(chunk.subarray(start));
  });
  input.on("error", () => listener.onEnd());
  input.on("end", () => {
    release();
    listener.onEnd();
  });
}

import { type OpenFile, readRange } from "./disk.ts";

const CHUNK_BYTES = 1 << 20;
const NEWLINE = 10;

/** The lines from an offset on, in a file of any size. `end` is the offset after a line, if that has its newline. */
export function* linesOf(file: OpenFile, from: number = 0): Generator<{ text: string; end?: number }> {
  const { size } = file.disk.fstatSync(file.fd);
  let held: Buffer[] = [];
  for (let offset = from; offset < size; offset += CHUNK_BYTES) {
    const chunk = readRange(file, offset, Math.min(CHUNK_BYTES, size - offset));
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const text = held.length
        ? Buffer.concat([...held, chunk.subarray(0, end)]).toString()
        : chunk.toString("utf8", start, end);
      held = [];
      start = end + 1;
      yield { text, end: offset + start };
    }
    if (start < chunk.length) held.push(chunk.subarray(start));
  }
  if (held.length) yield { text: Buffer.concat(held).toString() };
}

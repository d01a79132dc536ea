import { headerIn, readRange } from "../kernel/index.ts";
import { withFile } from "./with-file.ts";

const CHUNK_BYTES = 1 << 20;
/** More than the start of a record with the longest path. */
const OVERLAP_BYTES = 16_384;
const MARK = '"type":"session.opened"';
const OPENED =
  /^\{"seq":\d+,"at":\d+,"event":\{"type":"session\.opened","cwd":("(?:[^"\\\n]|\\["\\bfnrt]|\\u[\da-f]{4})*")/;

/** The folder in which a log was last open, which after a move is not its header's. It reads back from the end. */
export function lastFolderOf(path: string): string | undefined {
  return withFile(path, (file) => {
    const header = headerIn(file)?.header;
    const { size } = file.disk.fstatSync(file.fd);
    for (let end = size; header && end > 0; end -= CHUNK_BYTES) {
      const from = Math.max(0, end - CHUNK_BYTES);
      const chunk = readRange(file, from, Math.min(size, end + OVERLAP_BYTES) - from);
      for (let at = chunk.lastIndexOf(MARK); at > 0; at = chunk.lastIndexOf(MARK, at - 1)) {
        const start = chunk.lastIndexOf("\n", at) + 1;
        const quoted = start > 0 && OPENED.exec(chunk.toString("utf8", start, start + OVERLAP_BYTES))?.[1];
        if (quoted) return JSON.parse(quoted.replace(/[\0-\x1f]/g, "")) as string;
      }
    }
    return header?.cwd;
  });
}

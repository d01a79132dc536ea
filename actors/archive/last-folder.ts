import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { headerAt, headerIn, readRange } from "../kernel/index.ts";
import { formerPathsOf } from "./former-paths.ts";
import { idOf, logsIn, type SessionStore } from "./locate.ts";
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

/** Every log, with the folder in which it began. One header tells of all the logs beside it, unless the store is flat. */
export function* firstFolders(store: SessionStore): Generator<[log: string, cwd: string]> {
  const known = new Map<string, string | undefined>();
  for (const log of logsIn(store)) {
    const key = store.isFlat ? log : dirname(log);
    const cwd = known.get(key) ?? headerAt(log)?.cwd;
    known.set(key, cwd);
    if (cwd) yield [log, cwd];
  }
}

/** The logs that began in a folder that is gone, and went on in one of these, or in a place from which it was moved. */
export function movedTo(store: SessionStore, folders: readonly string[]): string[] {
  const places = folders.flatMap((folder) => [{ path: folder, until: Infinity }, ...formerPathsOf(store, folder)]);
  return [...firstFolders(store)].flatMap(([log, cwd]) => {
    const last = !existsSync(cwd) && lastFolderOf(log);
    return places.some(({ path, until }) => path === last && (headerAt(log)?.at ?? 0) <= until) ? log : [];
  });
}

export function sessionWithId(store: SessionStore, cwd: string, id: string): string | undefined {
  const begun = logsIn(store, cwd).find((path) => idOf(path) === id && headerAt(path)?.cwd === cwd);
  if (begun || !formerPathsOf(store, cwd).length) return begun;
  return movedTo(store, [cwd]).find((path) => idOf(path) === id);
}

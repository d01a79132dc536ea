// A folder keeps its inode and its time of birth when it is moved within a disk. Under those, a note names each path
// at which it had a session, and is dated by the last one.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shortId } from "../../events/common/hash.ts";
import { PRIVATE_FILE, PRIVATE_FOLDER } from "../kernel/index.ts";
import type { SessionStore } from "./locate.ts";

interface FormerPath {
  path: string;
  /** A session that began there later is another folder's. */
  until: number;
}

function notesOn({ folderNotes }: SessionStore, cwd: string): string | undefined {
  const { ino, birthtimeNs } = statSync(cwd, { bigint: true });
  return folderNotes && birthtimeNs ? join(folderNotes, `${ino}-${birthtimeNs}`) : undefined;
}

export function noteFolder(store: SessionStore, cwd: string): void {
  try {
    const notes = notesOn(store, cwd);
    if (!notes) return;
    const note = join(notes, shortId(cwd));
    if (!existsSync(note)) {
      mkdirSync(notes, { recursive: true, mode: PRIVATE_FOLDER });
      writeFileSync(note, cwd, { mode: PRIVATE_FILE });
    }
    utimesSync(note, new Date(), new Date());
  } catch {
    // After a move, `--session` still finds the session.
  }
}

/** Where this very folder had sessions before it was moved, unless something else stands there now. */
export function formerPathsOf(store: SessionStore, cwd: string): FormerPath[] {
  try {
    const notes = notesOn(store, cwd);
    return (notes ? readdirSync(notes).map((name) => join(notes, name)) : [])
      .map((note) => ({ path: readFileSync(note, "utf8"), until: Math.round(statSync(note).mtimeMs) }))
      .filter(({ path }) => !existsSync(path));
  } catch {
    return [];
  }
}

// A folder keeps its inode and its time of birth when it is moved within a disk. A note by inode lists its paths.
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PRIVATE_FILE, PRIVATE_FOLDER } from "../kernel/index.ts";
import type { SessionStore } from "./locate.ts";

interface Note {
  file: string;
  /** Tells a folder from an earlier one whose inode it has. */
  born: string;
  paths: string[];
}

function noteOn({ folderNotes }: SessionStore, cwd: string): Note | undefined {
  let note: Note | undefined;
  try {
    const { ino, birthtimeNs } = statSync(cwd, { bigint: true });
    if (!folderNotes || !birthtimeNs) return undefined;
    note = { file: join(folderNotes, String(ino)), born: String(birthtimeNs), paths: [] };
    const { born, paths } = JSON.parse(readFileSync(note.file, "utf8"));
    return born === note.born ? { ...note, paths: paths.map(String) } : note;
  } catch {
    return note;
  }
}

export function noteFolder(store: SessionStore, cwd: string): void {
  const note = noteOn(store, cwd);
  if (!note || note.paths.includes(cwd)) return;
  try {
    mkdirSync(store.folderNotes as string, { recursive: true, mode: PRIVATE_FOLDER });
    writeFileSync(note.file, JSON.stringify({ born: note.born, paths: [...note.paths, cwd] }), { mode: PRIVATE_FILE });
  } catch {
    // After a move, `--session` still finds the session.
  }
}

/** Where this very folder had sessions before it was moved, unless something else stands there now. */
export function formerPathsOf(store: SessionStore, cwd: string): string[] {
  return noteOn(store, cwd)?.paths.filter((path) => !existsSync(path)) ?? [];
}

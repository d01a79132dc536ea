import fs from "node:fs";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { codeOf } from "../../../events/common/errors.ts";
import { ancestorsOf, isInside, realPath } from "../../../tools/files/paths.ts";

/** `mode` is `st_mode`. A link's bytes are its target. */
export interface FileContent {
  bytes: Uint8Array;
  mode?: number;
  /** It has other names too. */
  isLinked?: true;
}

/** The user's files, as undo sees them. Undefined stands for no file. */
export interface Files {
  /** What the log calls a file. One in the project is named from its root, so that a fork or a move takes it along. */
  nameOf(path: string): string;
  statsOf(name: string): Omit<FileContent, "bytes"> | undefined;
  /** When it last changed or, if it is gone, the folder that held it. A file made there after `until` hides that. */
  changedAt(name: string, until: number): number;
  read(name: string): FileContent | undefined;
  /** Refuses a file that no longer holds `present`. With `signal` it gives up its wait for another writer. */
  write(
    name: string,
    wanted: FileContent | undefined,
    present: FileContent | undefined,
    signal?: AbortSignal,
  ): Promise<void>;
}

/** The clock of a file system lags by up to a tick. */
const TICK_MS = 10;
const { S_IFMT, S_IFLNK } = fs.constants;
const isLink = (mode: number = 0): boolean => (mode & S_IFMT) === S_IFLNK;

function statsAt(path: string): fs.Stats | undefined {
  try {
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    return stats?.isDirectory() ? undefined : stats;
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

function contentAt(path: string): FileContent | undefined {
  const stats = statsAt(path);
  if (!stats) return undefined;
  if (stats.isSymbolicLink()) return { bytes: fs.readlinkSync(path, "buffer"), mode: stats.mode };
  if (!stats.isFile()) throw new Error("it is no longer a file");
  return { bytes: fs.readFileSync(path), mode: stats.mode, isLinked: stats.nlink > 1 || undefined };
}

/** As git does, since the history holds no folders of their own. */
function removeEmptyFolders(root: string, from: string): void {
  for (
    let folder = from;
    folder !== root && isInside(root, folder) && !fs.readdirSync(folder).length;
    folder = dirname(folder)
  )
    fs.rmdirSync(folder);
}

async function put(
  path: string,
  { bytes, mode, isLinked }: FileContent,
  present: FileContent | undefined,
): Promise<void> {
  const { replaceFile } = await import("../../../tools/files/replace.ts");
  // Writing through a hard link that a command has made would change the file at its other end.
  const keepsFile = present && (isLinked || !present.isLinked) && !isLink(present.mode) && !isLink(mode);
  if (present && !keepsFile) fs.rmSync(path);
  if (!present && fs.existsSync(path)) fs.rmdirSync(path);
  fs.mkdirSync(dirname(path), { recursive: true });
  if (isLink(mode)) return fs.symlinkSync(Buffer.from(bytes), path);
  // A private file is never open to others, not even for a moment.
  if (!keepsFile) fs.writeFileSync(path, bytes, { flag: "wx", mode: mode && mode & 0o7777 });
  else if (Buffer.compare(bytes, present.bytes)) await replaceFile(path, bytes, present.bytes);
  if (mode !== undefined && mode !== fs.statSync(path).mode) fs.chmodSync(path, mode & 0o7777);
}

function lastBirthIn(folder: string): number {
  const birthOf = (name: string): number =>
    fs.lstatSync(resolve(folder, name), { throwIfNoEntry: false })?.birthtimeMs ?? 0;
  return fs.readdirSync(folder).reduce((last, name) => Math.max(last, birthOf(name)), 0);
}

export function localFiles(cwd: string): Files {
  /** Many files go from one folder at once. */
  let newest: { of: string; at: number } | undefined;
  const pathOf = (name: string): string => resolve(realPath(cwd), name);
  return {
    nameOf(path: string): string {
      const root = [cwd, realPath(cwd)].find((folder) => isInside(folder, path));
      return root ? relative(root, path).replaceAll(sep, "/") : path;
    },
    statsOf(name): ReturnType<Files["statsOf"]> {
      const stats = statsAt(pathOf(name));
      return stats && { mode: stats.mode, isLinked: stats.nlink > 1 || undefined };
    },
    changedAt(name, until): number {
      for (const place of ancestorsOf(pathOf(name))) {
        try {
          const at = fs.lstatSync(place).ctimeMs + TICK_MS;
          if (at <= until || place === pathOf(name)) return at;
          if (newest?.of !== `${place} ${at}`) newest = { of: `${place} ${at}`, at: lastBirthIn(place) };
          return newest.at + TICK_MS > until ? until : at;
        } catch {}
      }
      return 0;
    },
    read: (name) => contentAt(pathOf(name)),
    async write(name, wanted, present, signal): Promise<void> {
      const path = pathOf(name);
      if (!isAbsolute(name) && !isInside(realPath(cwd), realPath(dirname(path))))
        throw new Error("its folder is now a link that leads out of the project");
      const { unlessGivenUp } = await import("../../../tools/files/queue.ts");
      await unlessGivenUp(path, signal, async () => {
        const now = contentAt(path);
        if (now && present ? Buffer.compare(now.bytes, present.bytes) : now !== present)
          throw new Error("it has been changed since");
        if (wanted) return put(path, wanted, present);
        fs.rmSync(path);
        removeEmptyFolders(realPath(cwd), dirname(path));
      });
    },
  };
}

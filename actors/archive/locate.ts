import { hash } from "node:crypto";
import { mkdirSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { codeOf, messageOf, UserError } from "../../events/common/errors.ts";
import type { Header } from "../../events/records.ts";
import { statOf } from "../../tools/files/local.ts";
import { absolutePath } from "../../tools/files/paths.ts";
import { projectOf } from "../../tools/files/worktree-paths.ts";
import { headerAt, lockLog, realDisk } from "../kernel/index.ts";

/** Where sessions are kept: under `root`, in a folder for each project unless the user chose one for all. */
export interface SessionStore {
  root: string;
  isFlat: boolean;
  /** Holds the notes by which a project is known again after a move. */
  folderNotes?: string;
}

export function storeOf(agentDir: string, cwd: string, sessionDir: string | undefined): SessionStore {
  const folderNotes = join(agentDir, "folders");
  return sessionDir
    ? { root: absolutePath(projectOf(cwd), sessionDir), isFlat: true, folderNotes }
    : { root: join(agentDir, "sessions"), isFlat: false, folderNotes };
}

export function subagentStoreOf(log: string): SessionStore {
  return { root: `${log.replace(/\.jsonl$/, "")}.subagents`, isFlat: true };
}

function folderFor({ root, isFlat }: SessionStore, cwd: string): string {
  // A name may have 255 bytes. Folders that come to share one are told apart by their logs' headers.
  const name = Buffer.from(cwd.replace(/^[\\/]/, "").replace(/[\\/:]/g, "-"))
    .subarray(-240)
    .toString();
  return isFlat ? root : join(root, `--${name}--`);
}

export function pathFor(store: SessionStore, { cwd, at, id }: Header): string {
  return join(folderFor(store, cwd), `${new Date(at).toISOString().replace(/[:.]/g, "-")}_${id}.jsonl`);
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return [];
    throw error;
  }
}

/** The files that may be sessions of `cwd`, or with no `cwd`, of any project. */
export function logsIn(store: SessionStore, cwd?: string): string[] {
  const folders =
    store.isFlat || cwd ? [folderFor(store, cwd ?? "")] : namesIn(store.root).map((name) => join(store.root, name));
  return folders.flatMap((folder) =>
    namesIn(folder).flatMap((name) => (name.endsWith(".jsonl") ? [join(folder, name)] : [])),
  );
}

export function latestSession(
  store: SessionStore,
  cwd: string,
  onUnreadable?: (path: string) => void,
): string | undefined {
  const dated = logsIn(store, cwd).map((path) => ({
    path,
    changedAt: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0,
  }));
  for (const { path } of dated.sort((a, b) => b.changedAt - a.changedAt)) {
    const header = headerAt(path);
    if (header?.cwd === cwd) return path;
    if (!header) onUnreadable?.(path);
  }
  return undefined;
}

export function idOf(path: string): string {
  const name = basename(path, ".jsonl");
  return name.slice(name.indexOf("_") + 1);
}

/** Keeps an id for this process, as a new session has no file to lock until its first message. Returns the release. */
export function claimSessionId(store: SessionStore, cwd: string, id: string): () => void {
  const folder = folderFor(store, cwd);
  const claim = join(folder, `id-${hash("sha1", `${cwd}\n${id}`)}`);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return lockLog(realDisk, claim);
  } catch (error) {
    if (error instanceof UserError) throw new UserError(error.message.replace(claim, () => `The session ${id}`));
    throw new UserError(`${folder} cannot be written: ${messageOf(error)}`);
  }
}

/** The file that a user means by a path, an id or the start of one. This project's sessions come first. */
export function findSession(store: SessionStore, cwd: string, given: string): string {
  const file = absolutePath(cwd, given);
  const stats = statOf(file);
  const isPath = /[\\/]|\.jsonl$/.test(given);
  // Opening a pipe would wait for its writer.
  if (isPath && stats && !stats.isFile()) throw new UserError(`${file} is not a file.`);
  if (isPath) return file;
  for (const scope of [cwd, undefined]) {
    const matches = logsIn(store, scope).filter((path) => idOf(path).startsWith(given));
    const exact = matches.filter((path) => idOf(path) === given);
    const [only, ...others] = exact.length ? exact : matches;
    if (only && !others.length) return only;
    if (only)
      throw new UserError(
        `"${given}" fits ${matches.length} sessions: ${matches.slice(0, 5).map(idOf).join(", ")}. Give more of the id.`,
      );
  }
  if (stats?.isFile()) return file;
  throw new UserError(`No session has an id that starts with "${given}". \`reprise sessions\` lists them.`);
}

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { UserError } from "../../../events/common/errors.ts";
import type { Header } from "../../../events/records.ts";
import { statOf } from "../../../tools/files/local.ts";
import { twinsOf } from "../../../tools/files/worktree-paths.ts";
import {
  findSession,
  folderOfPiSession,
  forkSource,
  formerPathsOf,
  lastFolderOf,
  latestSession,
  listSessions,
  pathFor,
  type SessionStore,
  sessionWithId,
  storeOf,
  writeCopy,
} from "../../archive/index.ts";
import { FileJournal, headerAt, type Journal, MemoryJournal, newHeader } from "../../kernel/index.ts";
import { resolveTrust, SettingsStore } from "../../workspace/index.ts";
import type { AgentOptions, SessionChoice } from "./options.ts";

export interface Place {
  cwd: string;
  /** Missing where sessions are kept in memory. */
  store?: SessionStore;
  /** Masked in what is copied from another agent's session. */
  secrets: readonly string[];
}

/** A log, and what its user should know about how it was found. */
export interface Chosen {
  journal: Journal;
  notices: string[];
}

export function newJournal({ cwd, store }: Place, fields: Partial<Pick<Header, "id" | "parent">> = {}): Journal {
  const header = newHeader({ cwd, ...fields });
  return store ? FileJournal.create(pathFor(store, header), header) : new MemoryJournal(header);
}

async function forkedJournal(place: Place, parent: string, choice: SessionChoice = {}): Promise<Chosen> {
  const source = await forkSource(parent, choice.forkAt, place.secrets);
  const journal = newJournal(place, { id: choice.sessionId, parent });
  writeCopy(journal, source);
  return { journal, notices: source.warnings() };
}

/** A log is taken over, a missing or empty file becomes one, and any other session is copied and left as it is. */
export async function journalAt(place: Place, path: string): Promise<Chosen> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new UserError(`${path} is not a file.`);
  if (!stats?.size) return { journal: FileJournal.create(path, newHeader({ cwd: place.cwd })), notices: [] };
  if (headerAt(path)) return { journal: FileJournal.open(path), notices: [] };
  const { journal, notices } = await forkedJournal(place, path);
  return {
    journal,
    notices: [...notices, `${path} stays as it is. The session goes on in ${journal.path ?? "memory"}.`],
  };
}

export async function chooseJournal(place: Place, store: SessionStore, choice: SessionChoice): Promise<Chosen> {
  const { session, fork, sessionId: id, noSession } = choice;
  const { cwd } = place;
  const sameId = id === undefined || noSession ? undefined : sessionWithId(store, cwd, id);
  if (fork && sameId) throw new UserError(`This folder already has a session with the id ${id}.`);
  if (fork) return forkedJournal(place, findSession(store, cwd, fork), choice);
  const unreadable: string[] = [];
  const begun = choice.continue ? latestSession(store, cwd, (path) => unreadable.push(path)) : undefined;
  const mayBeElsewhere = choice.continue && (!begun || formerPathsOf(store, cwd).length > 0);
  // The list has those of worktrees too, which must not go on in this folder.
  const listed = mayBeElsewhere ? await listSessions(store, cwd) : [];
  const latest = listed.find((one) => one.cwd === cwd)?.path ?? begun;
  const notices = unreadable
    .slice(0, 3)
    .map((path) => `${path} was passed over: line 1 is not a header that this reprise can read.`);
  const path = session ? findSession(store, cwd, session) : (sameId ?? latest);
  if (path) {
    const chosen = await (noSession ? forkedJournal(place, path) : journalAt(place, path));
    return { journal: chosen.journal, notices: [...notices, ...chosen.notices] };
  }
  if (choice.continue)
    notices.push(
      `${cwd} has no session to continue, so this is a new one. \`reprise sessions --all\` lists those of other folders.`,
    );
  return { journal: newJournal(place, { id, parent: choice.parent }), notices };
}

/** The folder in which a session goes on: the one that it was last in, if that still exists. */
export async function folderOf(path: string, fallback: string): Promise<string> {
  if (!statOf(path)?.isFile()) return fallback;
  const cwd = lastFolderOf(path) ?? (await folderOfPiSession(path));
  return cwd && statOf(cwd)?.isDirectory() ? cwd : fallback;
}

/** The folder in which an agent starts, which is that of the session to open, and the options with that session found. */
export async function startingPoint(
  agentDir: string,
  given: AgentOptions,
): Promise<{ cwd: string; options: AgentOptions }> {
  const options = { ...given };
  const cwd = resolve(options.cwd ?? "");
  if (!statOf(cwd)?.isDirectory()) throw new UserError(`The working directory ${cwd} does not exist.`);
  options.sessionDir &&= storeOf(agentDir, cwd, options.sessionDir).root;
  if (options.session || (options.continue && twinsOf(cwd).length > 0)) {
    const { trusted } = await resolveTrust({ agentDir, cwd, approve: options.approve });
    const { sessionDir } = SettingsStore.load({ agentDir, cwd, trusted, overrides: options.settings }).current;
    const store = storeOf(agentDir, cwd, options.sessionDir ?? sessionDir);
    if (options.session) options.session = findSession(store, cwd, options.session);
    else if (!latestSession(store, cwd)) options.session = (await listSessions(store, cwd))[0]?.path;
  }
  return { cwd: options.session ? await folderOf(options.session, cwd) : cwd, options };
}

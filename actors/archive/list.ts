import { escapeRegExp } from "../../events/common/plain-text.ts";
import { textOf } from "../../events/content.ts";
import type { Header, LogRecord } from "../../events/records.ts";
import { applyOverview, OVERVIEW_LINE, type Overview, saidIn } from "../../projections/overview.ts";
import { twinsOf } from "../../tools/files/worktree-paths.ts";
import { eachInTurn, headerIn, linesOf } from "../kernel/index.ts";
import { type CachedScan, scanLogs } from "./folder-cache.ts";
import { formerPathsOf } from "./former-paths.ts";
import { movedTo } from "./last-folder.ts";
import { logsIn, type SessionStore } from "./locate.ts";
import { withFile } from "./with-file.ts";

export interface SessionInfo extends Overview {
  path: string;
  id: string;
  cwd: string;
  createdAt: number;
  /** The file that it was forked or imported from. */
  parent?: string;
}

/** Null for a file that is no log. */
type Scanned = (Pick<Header, "id" | "at" | "cwd" | "parent"> & { overview: Overview; offset: number }) | null;

/** A line that cannot be used gives nothing: whoever opens the session is told of it. */
function fromLine<Value>(text: string, use: (record: LogRecord) => Value): Value | undefined {
  try {
    return OVERVIEW_LINE.test(text) ? use(JSON.parse(text)) : undefined;
  } catch {
    return undefined;
  }
}

export const OVERVIEWS: CachedScan<Scanned> = {
  file: "overviews.cache",
  version: 1,
  scan: (path, earlier) =>
    withFile(path, (file): Scanned => {
      const found = headerIn(file);
      if (!found) return null;
      const { id, at, cwd, parent } = found.header;
      const empty: Overview = { firstMessage: "", messageCount: 0, changedAt: at, isInterrupted: false };
      let { overview, offset } =
        earlier?.id === id && earlier.at === at ? earlier : { overview: empty, offset: found.start.offset };
      for (const { text, end } of linesOf(file, offset)) {
        const next = fromLine(text, (record) => applyOverview(overview, record));
        if (end === undefined && !next) break;
        overview = next ?? overview;
        offset = end ?? offset + Buffer.byteLength(text);
      }
      return { id, at, cwd, parent, overview, offset };
    }),
};

async function sessionsAt(paths: string[]): Promise<SessionInfo[]> {
  const sessions = [...(await scanLogs(OVERVIEWS, [...new Set(paths)]))].flatMap(([path, log]) =>
    log ? { path, id: log.id, cwd: log.cwd, createdAt: log.at, parent: log.parent, ...log.overview } : [],
  );
  return sessions.sort((a, b) => b.changedAt - a.changedAt);
}

/**
 * The sessions of `cwd` and its worktrees, or with no `cwd`, of every project. The latest comes first.
 * Those that came with a moved project take a search of all logs, which is made if a move is known or none has begun.
 */
export async function listSessions(store: SessionStore, cwd?: string): Promise<SessionInfo[]> {
  if (cwd === undefined) return sessionsAt(logsIn(store));
  const folders = [cwd, ...twinsOf(cwd)];
  const found = await sessionsAt(folders.flatMap((folder) => logsIn(store, folder)));
  const begun = found.filter((session) => folders.includes(session.cwd));
  if (begun.some((session) => session.cwd === cwd) && !formerPathsOf(store, cwd).length) return begun;
  const moved = (await sessionsAt(movedTo(store, [cwd]))).map((session) => ({ ...session, cwd }));
  return [...begun, ...moved].sort((a, b) => b.changedAt - a.changedAt);
}

export interface SessionMatch extends SessionInfo {
  /** A passage around one of the words, unless the list shows them all anyway. */
  excerpt?: string;
}

const EXCERPT = { before: 30, length: 160 };

function patternOf(text: string): RegExp {
  return new RegExp(escapeRegExp(text), "iu");
}

/** The words of a query, and its phrases in double quotes. `inJson` finds one in a line that is not parsed yet. */
function termsOf(query: string): { inText: RegExp; inJson: RegExp; idStart: string }[] {
  return [...query.matchAll(/"([^"]+)"|\S+/g)].map(([word, phrase = word]) => ({
    // A short word such as "add" would start some id by chance.
    idStart: phrase.padEnd(4),
    inText: patternOf(phrase),
    inJson: patternOf(JSON.stringify(phrase).slice(1, -1)),
  }));
}

function matchOf(session: SessionInfo, terms: ReturnType<typeof termsOf>): SessionMatch | undefined {
  const shown = `${session.name ?? ""}\n${session.firstMessage}`;
  let missing = terms.filter(({ inText, idStart }) => !inText.test(shown) && !session.id.startsWith(idStart));
  if (!missing.length) return session;
  return withFile(session.path, (file) => {
    for (const { text: line } of linesOf(file)) {
      if (!missing.some(({ inJson }) => inJson.test(line))) continue;
      const said = fromLine(line, ({ event }) => saidIn(event).map(({ content }) => textOf(content)))?.join("\n") ?? "";
      const at = Math.max(...missing.map(({ inText }) => said.search(inText)));
      missing = missing.filter(({ inText }) => !inText.test(said));
      if (missing.length) continue;
      const from = Math.max(0, at - EXCERPT.before);
      const passage = said.slice(from, from + EXCERPT.length).replace(/\s+/g, " ");
      return { ...session, excerpt: `${from ? "…" : ""}${passage}`.toWellFormed() };
    }
    return undefined;
  });
}

/** The sessions whose name, id, prompts and replies hold every term of the query. It reads their logs. */
export async function searchSessions(
  sessions: readonly SessionInfo[],
  query: string,
  signal?: AbortSignal,
): Promise<SessionMatch[]> {
  const terms = termsOf(query);
  const matches: SessionMatch[] = [];
  await eachInTurn(sessions, (session) => {
    try {
      const match = signal?.aborted ? undefined : matchOf(session, terms);
      if (match) matches.push(match);
    } catch {
      // It was deleted after it was listed.
    }
  });
  return matches;
}

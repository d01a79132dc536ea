import { existsSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { messageOf, UserError } from "../../../events/common/errors.ts";
import {
  copyOf,
  pathFor,
  piHeaderAt,
  type ReadSession,
  readSession,
  type SessionStore,
  writeCopy,
} from "../../archive/index.ts";
import { eachInTurn, FileJournal, lockLog, readLog, realDisk } from "../../sdk/index.ts";
import type { ImportReport } from "./report.ts";

interface Destination {
  store: SessionStore;
  secrets: readonly string[];
  report: ImportReport;
}

type Fate = "imported" | "updated" | "there already" | "skipped";

/** What an earlier import left at `path`, and whether anything has happened there since. */
function earlierImport(path: string): { ids: Set<string>; hasGoneOn: boolean } {
  return readLog(path, (log) => {
    const earlier = { ids: new Set<string>(), hasGoneOn: false };
    for (const { event } of log.records()) {
      if (event.type === "entry.imported") earlier.ids.add(event.entry.id);
      else earlier.hasGoneOn ||= event.type !== "session.opened";
    }
    return earlier;
  });
}

/** The log appears whole or not at all. It gets the age of its source, so that `--continue` finds the right one. */
function write(session: ReadSession, target: string, mtime: Date, secrets: readonly string[]): void {
  const temporary = `${target}.importing`;
  rmSync(temporary, { force: true });
  const journal = FileJournal.create(temporary, session.header);
  try {
    writeCopy(journal, copyOf(session, secrets));
    utimesSync(temporary, mtime, mtime);
    renameSync(temporary, target);
  } finally {
    journal.close();
    rmSync(temporary, { force: true });
  }
}

/** A later write may get the same time as the source by chance, but it sets both of the file's times at once. */
function isAsImported(target: string, sourceTime: Date): boolean {
  const { mtime, ctime } = statSync(target);
  return mtime.getTime() === sourceTime.getTime() && ctime > mtime;
}

function importSession(path: string, { store, secrets, report }: Destination): Fate {
  const skip = (why: string): Fate => {
    report.skipped(path, why);
    return "skipped";
  };
  const header = piHeaderAt(path);
  if (!header) return skip("it is not a Pi session");
  const target = pathFor(store, { ...header, format: "reprise" });
  const { mtime } = statSync(path);
  const isThere = existsSync(target);
  if (isThere && isAsImported(target, mtime)) return "there already";

  const session = readSession(path);
  const entries = session.tree.entries();
  if (!entries.some(({ type }) => type === "message")) return skip("it has no messages");
  const unlock = isThere ? lockLog(realDisk, target) : undefined;
  try {
    const earlier = isThere ? earlierImport(target) : undefined;
    if (earlier && entries.every(({ id }) => earlier.ids.has(id))) return "there already";
    if (earlier?.hasGoneOn) return skip("it has gone on both in Pi and here. Open Pi's version with --fork");
    write(session, target, mtime, secrets);
  } finally {
    unlock?.();
  }
  for (const warning of session.warnings) report.warn(warning);
  return isThere ? "updated" : "imported";
}

/** Makes a log of each Pi session, under the same id. */
export async function importSessions(paths: readonly string[], destination: Destination): Promise<void> {
  const { report } = destination;
  const counts = new Map<Fate, number>([["imported", 0]]);
  let seen = 0;
  await eachInTurn(paths, (path) => {
    try {
      const fate = importSession(path, destination);
      counts.set(fate, (counts.get(fate) ?? 0) + 1);
    } catch (error) {
      report.failed(error instanceof UserError ? error.message : `${path}: ${messageOf(error)}`);
    }
    report.progress("sessions", ++seen, paths.length);
  });
  if (paths.length) report.done(`sessions: ${[...counts].map(([fate, count]) => `${count} ${fate}`).join(", ")}`);
}

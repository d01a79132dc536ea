import { rmdirSync, rmSync, statSync, utimesSync } from "node:fs";
import type { Event } from "../../events/events.ts";
import { FINGERPRINT } from "../../machines/fingerprint.ts";
import { openingOf } from "../../projections/activity.ts";
import { realPath } from "../../tools/files/paths.ts";
import {
  FileJournal,
  headerAt,
  lockLog,
  readLog,
  realDisk,
  releaseVersions,
  snapshotPath,
  versionsFolderOf,
} from "../kernel/index.ts";
import { recordsOf } from "./copy.ts";
import { forgetLog } from "./folder-cache.ts";
import { OVERVIEWS } from "./list.ts";
import { logsIn, subagentStoreOf } from "./locate.ts";
import { PROMPTS } from "./prompts.ts";
import { SPENDING } from "./spending.ts";

/** Names a session that nobody has open. It keeps its place in the list, and nothing runs. */
export function renameSession(path: string, name: string): void {
  readLog(path, () => {});
  const { atimeMs, mtimeMs } = statSync(path);
  const journal = FileJournal.open(path);
  try {
    const { seq, cwd, activity } = journal.load().state;
    const events: Event[] = [
      { type: "session.opened", cwd, charts: FINGERPRINT, policy: activity.policy, ...openingOf(activity) },
      { type: "entry.appended", entry: { type: "name", name: name.replace(/\s+/g, " ").trim() } },
    ];
    for (const record of recordsOf(events, { seq, at: Date.now() })) journal.append(record);
  } finally {
    journal.close();
  }
  utimesSync(path, atimeMs / 1000, mtimeMs / 1000);
}

function deleteSubagents(log: string, agentDir: string): void {
  const store = subagentStoreOf(log);
  for (const child of logsIn(store)) if (headerAt(child)) deleteSession(child, agentDir);
  try {
    rmdirSync(store.root);
  } catch {
    // There is no such folder, or it holds something else too.
  }
}

/** Deletes a session that nobody has open, with its subagents, its sidecars and the versions that only they need. */
export function deleteSession(path: string, agentDir: string): void {
  const header = readLog(path, (log) => log.header);
  const log = realPath(path);
  const unlock = lockLog(realDisk, log);
  try {
    deleteSubagents(path, agentDir);
    for (const file of [snapshotPath(log), `${snapshotPath(log)}.new`, log, path]) rmSync(file, { force: true });
    for (const cache of [OVERVIEWS, PROMPTS, SPENDING]) forgetLog(cache, path);
    releaseVersions(versionsFolderOf(agentDir), header);
  } finally {
    unlock();
  }
}

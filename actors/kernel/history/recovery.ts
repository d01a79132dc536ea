// Accounts for the files after a process has died at work.
import { type FileChange, type Origin, UNKEPT } from "../../../events/entries.ts";
import type { LogRecord } from "../../../events/records.ts";
import { changesIn } from "../../../projections/file-changes.ts";
import { allCalls } from "../../../projections/open-calls.ts";
import type { SessionState } from "../../../projections/state.ts";
import type { Journal } from "../journal/journal.ts";
import { namesItsFiles, type Project, type Recorder } from "./recorder.ts";

/** A moment for the commands of a process that has died to end too. */
const ENDING_MS = 2000;

function versionOf(path: string, key: string | null): string {
  return `${key?.replace(UNKEPT, "")} ${path}`;
}

function setsToWork({ seq, event, facts = [] }: LogRecord, actor: string): boolean {
  if (event.type === "shell.started") return actor === `shell:${seq}`;
  if (event.type === "job.started") return actor === `job:${event.job}`;
  return facts.some((fact) => fact.type === "tool.launched" && fact.actor === actor);
}

/** Whether a file is neither version, and yet each of its bytes is from one of them, or never reached the disk. */
function isTorn(found: Uint8Array, before: Uint8Array, after: Uint8Array): boolean {
  const isWhole = [before, after].some((version) => Buffer.compare(found, version) === 0);
  return !isWhole && found.every((byte, at) => byte === before[at] || byte === after[at] || byte === 0);
}

export interface LeftAtWork {
  actor: string;
  /** The last write to each file by the calls that had not ended. */
  writes: FileChange[];
}

/** Who may have been changing files when this state was all that a process left behind. */
export function leftAtWork({ activity: { calls, shells, jobs } }: SessionState): LeftAtWork | undefined {
  const launched = allCalls(calls).filter(({ stage }) => stage === "launched");
  const [shell, job] = [Object.keys(shells)[0], Object.keys(jobs)[0]];
  const actor =
    launched.find(({ readOnly }) => !readOnly)?.actor ?? (shell && `shell:${shell}`) ?? (job && `job:${job}`);
  const writes = new Map(launched.flatMap(({ changes = [] }) => changes).map((write) => [write.path, write]));
  return actor ? { actor, writes: [...writes.values()] } : undefined;
}

/** A power cut can stop a write that was made in place. What it left is kept too. */
async function finishIfTorn(
  { path, before, after }: FileChange,
  { files, versions }: Project,
  diedAt: number,
): Promise<void> {
  const present = files.read(path);
  const [old, bytes] = [before ? versions.get(before) : new Uint8Array(), versions.get(after ?? "")];
  if (!present || !old || !bytes || files.changedAt(path, diedAt) > diedAt || !isTorn(present.bytes, old, bytes))
    return;
  versions.put(present.bytes);
  await versions.sync();
  await files.write(path, { ...present, bytes }, present);
}

/** Finds what `actor` had changed when its process died. What changed before or since is not its doing. */
export async function recoverChanges(
  { actor, writes }: LeftAtWork,
  project: Project,
  { journal, recorder }: { journal: Journal; recorder: Recorder },
  abandonedAt: number = Infinity,
): Promise<void> {
  const diedAt = Math.min(abandonedAt + ENDING_MS, project.clock.now());
  for (const write of writes) await finishIfTorn(write, project, diedAt).catch(() => {});
  let from: { origin: Origin; changes: FileChange[] } | undefined;
  let startedAt = 0;
  // A write is recorded before it is made, so one that was not made shows as a change from before the call.
  const unmade = new Set<string>();
  let isNaming = false;
  for (const record of journal.records()) {
    const { event } = record;
    if (event.type === "tool.prepared" && event.actor === actor) isNaming = namesItsFiles(event.subjects);
    if (setsToWork(record, actor)) {
      startedAt = record.at;
      unmade.clear();
    }
    if (event.type === "file.saved") unmade.add(versionOf(event.path, event.before));
    if (event.type === "project.seen") from = { origin: event.origin, changes: [] };
    for (const change of changesIn(record)) from?.changes.push(change);
  }
  if (!from) return;
  await recorder.lookFrom(from, (change) => {
    const { path = "", after = null } = change ?? {};
    // A deletion whose time is hidden counts as its doing, since to undo one loses nothing.
    const at = project.files.changedAt(path, diedAt);
    const isItsDoing = unmade.has(versionOf(path, after)) || (!isNaming && startedAt <= at);
    return isItsDoing && at <= diedAt ? actor : undefined;
  });
}

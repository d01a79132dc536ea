// The one writer of a session: dispatch, barrier, journal, effects, and the store of file versions.
import { lazy } from "../../events/common/lazy.ts";

export { type Clock, LONGEST_TIMER_MS, realClock } from "./clock.ts";
export type { Host, Judgement, Work } from "./effects/effect.ts";
export { type Files, localFiles } from "./history/files.ts";
export { Neighbours } from "./history/neighbours.ts";
export type { Project } from "./history/recorder.ts";
export { leftAtWork } from "./history/recovery.ts";
export { temporaryVersions, versionsFolderOf } from "./history/session-versions.ts";
export { inheritVersions, readVersion, releaseVersions, VersionStore } from "./history/store.ts";
export { keyOf, memoryVersions, type Versions } from "./history/versions.ts";
export { HOOK_NAMES, HOOK_SET_KEYS, type HookSet, type Hooks } from "./hooks.ts";
export { eachInTurn } from "./in-turn.ts";
export {
  type OpenFile,
  PRIVATE_FILE,
  PRIVATE_FOLDER,
  readRange,
  realDisk,
  sidecarBytes,
  sidecarValue,
} from "./journal/disk.ts";
export { FileJournal } from "./journal/file-journal.ts";
export { type Journal, MemoryJournal, newHeader } from "./journal/journal.ts";
export { linesOf } from "./journal/lines.ts";
export { isLogHeld, lockLog } from "./journal/lock.ts";
export { firstProblems, headerAt, headerIn, LogReader, openForReading, readLog } from "./journal/reader.ts";
export { snapshotPath } from "./journal/snapshot.ts";
export { type Listener, Listeners } from "./listeners.ts";
export { type Deadline, Patience } from "./patience.ts";
export { SessionActor } from "./session-actor.ts";
export const restoreFiles = lazy(() => import("./history/restore.ts"), "restoreFiles");

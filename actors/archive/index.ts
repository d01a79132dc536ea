// Many logs: list, fork, export and replay.
import { lazy } from "../../events/common/lazy.ts";

export { copyOfPath, writeCopy } from "./copy.ts";
export {
  EXPORT_FORMATS,
  type ExportFormat,
  type ExportOptions,
  exportText,
  writeExport,
} from "./export.ts";
export { copyOf, type ReadSession, readSession } from "./fork-source.ts";
export { formerPathsOf, noteFolder } from "./former-paths.ts";
export { listSessions, type SessionInfo, type SessionMatch, searchSessions } from "./list.ts";
export {
  claimSessionId,
  findSession,
  latestSession,
  logsIn,
  pathFor,
  type SessionStore,
  storeOf,
} from "./locate.ts";
export { deleteSession, renameSession } from "./manage.ts";
export { piHeaderAt } from "./pi-file.ts";
export { isFolderInUse, occupyFolder } from "./presence.ts";
export { bodyOf, type Divergence, describeDivergence, Replay, type Replayed } from "./replay.ts";
export { FileExistsError, maskedNotice, secretsIn, writeShared } from "./share.ts";
export { readSpending } from "./spending.ts";

export const forkSource = lazy(() => import("./fork-source.ts"), "forkSource");
export const folderOfPiSession = lazy(() => import("./pi-file.ts"), "folderOfPiSession");
export const pastPrompts = lazy(() => import("./prompts.ts"), "pastPrompts");

export type { BlamedLine } from "./history/blame.ts";
export type { FileDiff } from "./history/file-diffs.ts";
export type { History } from "./history/read.ts";
export type { Scratch } from "./history/scratch.ts";
export const readHistory = lazy(() => import("./history/read.ts"), "readHistory");
export const fileDiff = lazy(() => import("./history/file-diffs.ts"), "fileDiff");
export const patchOf = lazy(() => import("./history/session-patch.ts"), "patchOf");
export const withProjectAt = lazy(() => import("./history/checkout.ts"), "withProjectAt");
export const checkOut = lazy(() => import("./history/checkout.ts"), "checkOut");
export const openScratch = lazy(() => import("./history/scratch.ts"), "openScratch");
export const blameFile = lazy(() => import("./history/blame.ts"), "blameFile");
export { lastFolderOf, sessionWithId } from "./last-folder.ts";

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
export { listSessions, type SessionInfo, type SessionMatch, searchSessions } from "./list.ts";
export {
  claimSessionId,
  findSession,
  latestSession,
  logsIn,
  pathFor,
  type SessionStore,
  sessionWithId,
  storeOf,
} from "./locate.ts";
export { deleteSession, renameSession } from "./manage.ts";
export { piHeaderAt } from "./pi-file.ts";
export { isFolderInUse, occupyFolder } from "./presence.ts";
export { bodyOf, type Divergence, describeDivergence, Replay, type Replayed } from "./replay.ts";
export { FileExistsError, maskedNotice, maskForSharing, writeShared } from "./share.ts";
export { readSpending } from "./spending.ts";

export const forkSource = lazy(() => import("./fork-source.ts"), "forkSource");
export const folderOfPiSession = lazy(() => import("./pi-file.ts"), "folderOfPiSession");
export const pastPrompts = lazy(() => import("./prompts.ts"), "pastPrompts");

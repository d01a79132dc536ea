import type { FileChange } from "../../../events/entries.ts";
import type { Header } from "../../../events/records.ts";
import { changesOf, unrecordedIn } from "../../../projections/file-changes.ts";
import { Chronicle } from "../../../projections/history/chronicle.ts";
import { FullFold } from "../../../projections/state.ts";
import { statOf } from "../../../tools/files/local.ts";
import {
  isLogHeld,
  leftAtWork,
  readLog,
  readVersion,
  realDisk,
  type Versions,
  versionsFolderOf,
} from "../../kernel/index.ts";

const CUT_OFF = "reprise stopped during a call, whose changes `reprise undo --dry-run` finds and records";

export interface Place {
  agentDir: string;
  /** Stands in for a project's folder that is gone, as it may have been moved here. */
  cwd: string;
}

/** What one log says of its project. */
export interface History extends Pick<Chronicle, "steps" | "origins"> {
  path: string;
  header: Header;
  /** Where the project is now. */
  cwd: string;
  /** The number of the last record. */
  length: number;
  /** What the session itself changed on its current branch, and why that may not be all. */
  branch: FileChange[];
  unrecorded: string[];
  versions: Pick<Versions, "get">;
  warnings: string[];
}

export function storedVersions(agentDir: string): History["versions"] {
  return { get: (key) => readVersion(versionsFolderOf(agentDir), key) };
}

export function readHistory(path: string, place: Place): History {
  return readLog(path, (log) => {
    const [fold, chronicle] = [new FullFold(log.header), new Chronicle()];
    for (const record of log.records()) chronicle.add(record, fold.apply(record));
    const { header, seq, cwd, branch, activity } = fold.state;
    const entries = fold.tree.pathTo(branch.leafId);
    const unanswered = activity.calls.flatMap((open) => (open?.stage !== "answered" && open?.changes) || []);
    const wasCutOff = leftAtWork(fold.state) && !isLogHeld(realDisk, path);
    return {
      ...{ path, header, length: seq, steps: chronicle.steps, origins: chronicle.origins },
      cwd: statOf(cwd)?.isDirectory() ? cwd : place.cwd,
      branch: [...entries.flatMap(changesOf), ...unanswered],
      unrecorded: [...unrecordedIn(entries), ...(wasCutOff ? [CUT_OFF] : [])],
      versions: storedVersions(place.agentDir),
      warnings: log.damage.map((problem) => `${path}: ${problem}.`),
    };
  });
}

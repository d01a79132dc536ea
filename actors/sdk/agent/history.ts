import { dirname } from "node:path";
import { isInside } from "../../../tools/files/paths.ts";
import {
  headerAt,
  inheritVersions,
  type Journal,
  Neighbours,
  type Project,
  VersionStore,
  type Versions,
  versionsFolderOf,
} from "../../kernel/index.ts";

interface Places {
  cwd: string;
  agentDir: string;
  /** For a session that keeps no log. */
  temporary: Versions;
}

/** Where a session keeps the versions of files, and how it finds what has changed. */
export function historyOf(
  { header, path }: Journal,
  { cwd, agentDir, temporary }: Places,
): Pick<Project, "versions" | "neighbours" | "openSurvey"> {
  const folder = versionsFolderOf(agentDir);
  const source = path && header.parent ? headerAt(header.parent) : undefined;
  if (source) inheritVersions(folder, source, header);
  const versions = path ? new VersionStore(folder, header) : temporary;
  // A log that lies in the project's own folder must not take the whole project out.
  const leaveOut = [agentDir, ...(path ? [dirname(path)] : [])].filter((own) => !isInside(own, cwd));
  return {
    versions,
    neighbours: path ? new Neighbours(agentDir, cwd) : undefined,
    openSurvey: async (from) =>
      (await import("../../../tools/survey/survey.ts")).openSurvey({ cwd, versions, leaveOut, from }),
  };
}

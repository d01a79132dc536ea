const MB = 1024 * 1024;

/** What the project's history covers. docs/history.md states the same numbers. */
export const LIMITS = {
  /** Past one of these three, nothing is surveyed. */
  files: 300_000,
  filesOutsideGit: 20_000,
  repositories: 200,
  /** Past one of the rest a change is still noticed, but the version is not kept. */
  fileBytes: 32 * MB,
  ignoredFileBytes: MB / 4,
  /** What one look may copy. The first holds up a command that may change nothing, so it gets less. */
  firstLook: { bytes: 64 * MB, versions: 20_000, ignoredVersions: 500 },
  laterLook: { bytes: 256 * MB, versions: 50_000, ignoredVersions: 500 },
};

/** The folder is too large to survey. The message says in what way. */
export class PastLimit extends Error {
  constructor(limit: number, what: string) {
    super(`the folder holds more than ${limit.toLocaleString("en")} ${what}`);
  }
}

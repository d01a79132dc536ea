// Rebuilds the project as it was at a record, in another folder.
import { chmodSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { messageOf, UserError } from "../../../events/common/errors.ts";
import { startingPoint } from "../../../projections/history/chronicle.ts";
import { expand, type Files, type Version } from "../../../tools/survey/origin.ts";
import { Pace } from "../../../tools/survey/pace.ts";
import { isLink } from "../../../tools/survey/stamp.ts";
import type { History } from "./read.ts";

const READ_TOGETHER = 32;

export interface CheckedOut {
  files: number;
  /** What could not be rebuilt, and why. */
  missing: string[];
}

/** A log may come from anywhere, and edit may have changed a file outside the project. */
export const isInProject = (path: string): boolean =>
  !isAbsolute(path) && !path.split(/[\\/]/).some((name) => /^(\.\.|\.git)$/i.test(name));

/** None of the files may be in `folder` yet. */
export async function writeAll({ files, lost, read }: ProjectFiles, folder: string): Promise<CheckedOut> {
  const done: CheckedOut = { files: 0, missing: lost.map((what) => `${what} is gone`) };
  const folders = new Set<string>();
  const wanted = [...files].filter(([path]) => isInProject(path));
  // Every folder is made before any link, so that nothing is written through one.
  for (const [path] of wanted) folders.add(dirname(join(folder, path)));
  for (const inner of folders) mkdirSync(inner, { recursive: true });
  let batch: (Uint8Array | undefined)[] = [];
  for (const [index, [path, version]] of wanted.entries()) {
    if (index % READ_TOGETHER === 0)
      batch = await Promise.all(wanted.slice(index, index + READ_TOGETHER).map(([, next]) => read(next)));
    const [bytes, target] = [batch[index % READ_TOGETHER], join(folder, path)];
    try {
      if (!bytes && version.ignored) continue;
      if (!bytes) throw new Error("no copy was kept");
      if (isLink(version.mode)) symlinkSync(Buffer.from(bytes), target);
      else writeFileSync(target, bytes, { flag: "wx", mode: 0o600 });
      if (!isLink(version.mode)) chmodSync(target, version.mode & 0o777);
      done.files++;
    } catch (error) {
      done.missing.push(`${path}: ${messageOf(error)}`);
    }
  }
  return done;
}

export interface ProjectFiles {
  /** By path. Git holds the bytes of some, and the store those of the others. */
  files: Files;
  /** What is gone, so that files are missing. */
  lost: string[];
  read(version: Version): Promise<Uint8Array | undefined>;
}

/** Lends the project's files, as they were after a record, to `use`. */
export function withProjectAt<Result>(
  history: History,
  seq: number,
  use: (project: ProjectFiles) => Promise<Result>,
): Promise<Result> {
  const { path: log, cwd, versions, unrecorded } = history;
  const start = startingPoint(history, seq);
  const why = unrecorded[0] ?? "it changed no file, or reprise 0.1.0 wrote it";
  if (!start) throw new UserError(`${log} holds no record of the project: ${why}.`);
  const read = async ({ blob, key }: Version): Promise<Uint8Array | undefined> =>
    blob ? blob.repository.objects.read(blob.id) : versions.get(key);
  const pace = new Pace();
  return pace.awaited(async () => {
    const { files, repositories, lost } = await expand(join(cwd, "/"), start.origin, versions, pace);
    for (const { path, after, modeAfter, ignored } of start.changes.filter(({ path }) => isInProject(path))) {
      if (after === null) files.delete(path);
      else files.set(path, { key: after, mode: modeAfter ?? files.get(path)?.mode ?? 0o100644, ignored });
    }
    try {
      return await use({ files, lost, read });
    } finally {
      for (const { objects } of repositories) objects.close();
    }
  });
}

/** `folder` must be empty, or not be there. */
export function checkOut(history: History, seq: number, folder: string): Promise<CheckedOut> {
  return withProjectAt(history, seq, (project) => {
    mkdirSync(folder, { recursive: true });
    if (readdirSync(folder).length) throw new UserError(`${folder} is not empty.`);
    return writeAll(project, folder);
  });
}

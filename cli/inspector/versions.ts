// The versions of files that a page may show.
import { readFile } from "node:fs/promises";
import { relative, resolve } from "node:path";
import { readHistory, withProjectAt } from "../../actors/archive/index.ts";
import { readVersion, versionsFolderOf } from "../../actors/kernel/index.ts";
import { SettingsStore } from "../../actors/workspace/index.ts";
import { recordFault } from "../../events/check.ts";
import { MAX_RECORD_DEPTH, parseJson } from "../../events/common/json-limits.ts";
import type { FileChange } from "../../events/entries.ts";
import type { LogRecord } from "../../events/records.ts";
import { changesIn, changesOf } from "../../projections/file-changes.ts";
import { decodeText, looksBinary, utf16Of } from "../../tools/files/encoding.ts";
import { hiddenPathsOf } from "../../tools/permissions/judge.ts";
import type { Shown } from "./boot.ts";

const MOST_FILE_BYTES = 2 << 20;
/** A saved page holds the latest versions, up to this many characters in all. */
const MOST_SAVED_CHARS = 64 << 20;

export interface Place {
  agentDir: string;
  /** Stands in for a project's folder that is gone. */
  cwd: string;
}

function shownOf(bytes: Uint8Array | undefined): Shown {
  if (!bytes) return { why: "No copy of this version was kept." };
  if (bytes.length > MOST_FILE_BYTES) return { why: "This file is too large to show." };
  return looksBinary(bytes) && !utf16Of(bytes) ? { why: "This is not a text file." } : { text: decodeText(bytes) };
}

export function storedVersion({ agentDir }: Place, key: string): Shown {
  return shownOf(readVersion(versionsFolderOf(agentDir), key));
}

/** A damaged line stays text, so that the page reports it as the log does. */
export function recordOrText(line: string): unknown {
  try {
    return parseJson(line, MAX_RECORD_DEPTH);
  } catch {
    return line;
  }
}

/** Only lines that can hold a change are parsed, since the process may be running a session. */
async function changesInLog(path: string): Promise<FileChange[]> {
  const log = await readFile(path);
  const changes: (readonly FileChange[])[] = [];
  for (let at = log.indexOf('"before":'); at >= 0; ) {
    const end = log.indexOf("\n", at) + 1 || log.length;
    const record = recordOrText(log.toString("utf8", log.lastIndexOf("\n", at) + 1, end)) as LogRecord;
    if (!recordFault(record))
      changes.push(record.event.type === "entry.imported" ? changesOf(record.event.entry) : changesIn(record));
    at = log.indexOf('"before":', end);
  }
  return changes.flat();
}

/** The keys that a log names, oldest first. What an ignored or a withheld file held is left out, under any name. */
export async function keysIn(log: string, isWithheld?: (path: string) => boolean): Promise<string[]> {
  const changes = await changesInLog(log);
  const keysOf = ({ before, after }: FileChange): string[] => [before ?? [], after ?? []].flat();
  const barred = new Set(changes.filter(({ path, ignored }) => ignored || isWithheld?.(path)).flatMap(keysOf));
  return [...new Set(changes.flatMap(keysOf))].filter((key) => !barred.has(key));
}

/** For a saved page: the changed files of the project in `cwd`, less those that a rule keeps from the model. */
export async function versionsToShare(log: string, { agentDir, cwd }: Place): Promise<Record<string, Shown>> {
  // A project's rules can only hide more, so they count whether or not it is trusted.
  const { user, project } = SettingsStore.load({ agentDir, cwd, trusted: true });
  const isHidden = hiddenPathsOf([user?.permissions ?? {}, project?.permissions ?? {}], cwd)(cwd);
  const isWithheld = (path: string): boolean =>
    /^\.\.([\\/]|$)/.test(relative(cwd, resolve(cwd, path))) || isHidden(resolve(cwd, path));
  const versions: Record<string, Shown> = {};
  let room = MOST_SAVED_CHARS;
  for (const key of (await keysIn(log, isWithheld)).reverse()) {
    const shown = storedVersion({ agentDir, cwd }, key);
    room -= shown.text?.length ?? 0;
    if (room < 0) break;
    versions[key] = shown;
  }
  return versions;
}

/** The paths of the whole project after a record, or with `path`, that file. */
export async function projectAt(
  log: string,
  place: Place,
  seq: number,
  path: string | null,
): Promise<string[] | Shown> {
  return withProjectAt(await readHistory(log, place), seq, async ({ files, read }) => {
    if (path === null) return [...files].flatMap(([name, { ignored }]) => (ignored ? [] : name));
    const version = files.get(path);
    return version && !version.ignored
      ? shownOf(await read(version))
      : { why: "There is no such file at this record." };
  }) as Promise<string[] | Shown>;
}

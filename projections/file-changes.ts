import { type Entry, type FileChange, UNKEPT } from "../events/entries.ts";
import type { EventOf } from "../events/events.ts";
import type { LogRecord } from "../events/records.ts";
import type { EntryRef, Tree } from "./tree.ts";

/** One version of a file. A null key stands for no file, and format 1 recorded no modes. */
export interface FileVersion {
  key: FileChange["after"];
  mode?: number;
  isLinked?: true;
}

export function isSameContent(a: FileVersion["key"], b: FileVersion["key"]): boolean {
  return a?.replace(UNKEPT, "") === b?.replace(UNKEPT, "");
}

export function isSameVersion(a: FileVersion, b: FileVersion): boolean {
  return isSameContent(a.key, b.key) && (a.mode === b.mode || a.mode === undefined || b.mode === undefined);
}

/** What a stretch of the session did to one file. */
export interface FileHistory {
  first: FileVersion;
  last: FileVersion;
  /** What the file holds if its last write never happened. */
  beforeLast: FileVersion;
  /** Something else changed the file between two of these changes. */
  hasGap: boolean;
  ignored?: true;
}

/** The changes that the session itself made with an entry. */
export function changesOf(entry: Entry): readonly FileChange[] {
  return ((entry.type === "message" || entry.type === "files") && entry.changes) || [];
}

export function fileHistories(changes: readonly FileChange[]): Map<string, FileHistory> {
  const histories = new Map<string, FileHistory>();
  for (const { path, before, after, modeBefore, modeAfter, isLinked, ignored } of changes) {
    const known = histories.get(path);
    const beforeLast = { key: before, mode: modeBefore, isLinked };
    const hasGap =
      known !== undefined &&
      (known.hasGap || ![known.last, known.beforeLast].some(({ key }) => isSameContent(key, before)));
    histories.set(path, {
      first: known?.first ?? beforeLast,
      last: { key: after, mode: modeAfter, isLinked },
      beforeLast,
      hasGap,
      ignored,
    });
  }
  return histories;
}

/** What must become of a file. */
export interface Restoration extends Pick<FileHistory, "hasGap" | "ignored"> {
  path: string;
  /** The versions that the session itself may have left there, the likelier first. */
  expected: FileVersion[];
  wanted: FileVersion;
  /** Stands in for `wanted` if the write that was to make that failed. Format 1 did not record such failures. */
  otherwise?: FileVersion;
}

/** Takes back the changes `left`, and makes those `entered`. */
export function restorationsOf(left: readonly FileChange[], entered: readonly FileChange[]): Restoration[] {
  const [undone, redone] = [fileHistories(left), fileHistories(entered)];
  return [...new Set([...undone.keys(), ...redone.keys()])].flatMap((path) => {
    const [from, to] = [undone.get(path), redone.get(path)];
    const { first, ignored } = (from ?? to) as FileHistory;
    const wanted = to?.last ?? first;
    const expected = from ? [from.last, from.beforeLast] : [first];
    const hasGap = Boolean(from?.hasGap);
    if (!hasGap && isSameVersion(expected[0] as FileVersion, wanted)) return [];
    return [
      { path, expected, wanted, otherwise: wanted.mode === undefined ? to?.beforeLast : undefined, hasGap, ignored },
    ];
  });
}

export function restorationsBetween(tree: Tree, fromId: EntryRef, toId: EntryRef): Restoration[] {
  const { left, entered } = tree.between(fromId, toId);
  return restorationsOf(left.flatMap(changesOf), entered.flatMap(changesOf));
}

/** The files that an entry left other than it found them. */
export function changedPathsOf(entry: Entry): string[] {
  return [...fileHistories(changesOf(entry))].flatMap(([path, { first, last }]) =>
    isSameVersion(first, last) ? [] : [path],
  );
}

/** The commands among these entries that may have changed something. What they did outside the files stays. */
export function commandsIn(entries: readonly Entry[]): string[] {
  return entries.flatMap((entry) => {
    if (entry.type !== "message") return [];
    return entry.message.role === "bashExecution" ? [entry.message.command] : (entry.did?.commands ?? []);
  });
}

/** Why some of what these entries changed was not recorded. */
export function unrecordedIn(entries: readonly Entry[]): string[] {
  return [
    ...new Set(
      entries.flatMap((entry) => ((entry.type === "message" || entry.type === "files") && entry.did?.unrecorded) || []),
    ),
  ];
}

/** The last message with which the user started or continued a run. */
export function lastPromptIn(path: readonly Entry[]): Entry | undefined {
  return path.findLast((entry) => entry.type === "message" && entry.message.role === "user" && !entry.steers);
}

/** All that a record says has changed on disk, whoever did it. */
export function changesIn({ event }: LogRecord): readonly FileChange[] {
  if (event.type === "file.saved") return [savedChange(event)];
  return ((event.type === "files.changed" || event.type === "files.restored") && event.changes) || [];
}

export function savedChange({
  type: _type,
  actor: _actor,
  effect: _effect,
  ...change
}: EventOf<"file.saved">): FileChange {
  return change;
}

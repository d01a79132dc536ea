import type { Entry, FileChange } from "../events/entries.ts";

/** What a stretch of the session did to one file. */
export interface FileHistory {
  first: FileChange["before"];
  last: FileChange["after"];
  /** What the file holds if its last write never happened. */
  beforeLast: FileChange["before"];
  /** Something else changed the file between two of these writes. */
  hasGap: boolean;
}

export function fileHistories(entries: readonly Entry[]): Map<string, FileHistory> {
  const histories = new Map<string, FileHistory>();
  for (const entry of entries) {
    for (const { path, before, after } of (entry.type === "message" && entry.changes) || []) {
      const known = histories.get(path);
      const hasGap = known !== undefined && (known.hasGap || (before !== known.last && before !== known.beforeLast));
      histories.set(path, { first: known ? known.first : before, last: after, beforeLast: before, hasGap });
    }
  }
  return histories;
}

/** What must become of a file when the session moves. `expected` are the contents that the session itself left. */
export interface FileMove {
  path: string;
  expected: FileChange["after"][];
  wanted: FileChange["after"];
  hasGap: boolean;
}

/** `left` and `entered` are the entries on each side of the common ancestor. */
export function fileMoves(left: readonly Entry[], entered: readonly Entry[]): FileMove[] {
  const [undone, redone] = [fileHistories(left), fileHistories(entered)];
  return [...new Set([...undone.keys(), ...redone.keys()])].map((path) => {
    const [from, to] = [undone.get(path), redone.get(path)];
    return {
      path,
      expected: from ? [from.last, from.beforeLast] : [to?.first ?? null],
      wanted: to ? to.last : (from?.first ?? null),
      hasGap: from?.hasGap ?? false,
    };
  });
}

/** The shell commands among these entries, which no move can take back. */
export function commandsIn(entries: readonly Entry[]): string[] {
  return entries.flatMap((entry) => {
    if (entry.type !== "message") return [];
    return entry.message.role === "bashExecution" ? [entry.message.command] : (entry.did?.commands ?? []);
  });
}

/** The last message with which the user started or continued a run. */
export function lastPromptIn(path: readonly Entry[]): Entry | undefined {
  return path.findLast((entry) => entry.type === "message" && entry.message.role === "user" && !entry.steers);
}

/** The files that a call left other than it found them. */
export function changedPathsOf(entry: Entry): string[] {
  return [...fileHistories([entry])].flatMap(([path, { first, last }]) => (first === last ? [] : [path]));
}

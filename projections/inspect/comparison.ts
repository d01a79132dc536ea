// Two paths through a tree, or through two sessions, side by side.
import { messageText, toolCallsOf } from "../../events/content.ts";
import type { Entry, EntryOf, FileChange } from "../../events/entries.ts";
import { changesOf, fileHistories, isSameVersion } from "../file-changes.ts";
import { applyTotals, NO_TOTALS, type Totals } from "../totals.ts";
import { isFailure } from "./marks.ts";

export interface Side {
  /** Of the whole path. */
  totals: Totals;
  models: string[];
  failures: number;
  /** Without the waits for the user's next prompt. */
  workMs: number;
  /** Its messages from where the two part. */
  own: EntryOf<"message">[];
}

export interface Comparison {
  /** The messages that both begin with, as the first side has them. */
  shared: EntryOf<"message">[];
  sides: [Side, Side];
  /** From what the first side leaves in each file to what the second does. */
  files: FileChange[];
}

/** Two sessions give the same message other ids, times and costs. */
function gistOf({ message }: EntryOf<"message">): string {
  const calls = message.role === "assistant" ? toolCallsOf(message).map((call) => [call.name, call.arguments]) : [];
  return JSON.stringify([message.role, messageText(message), calls]);
}

function sideOf(path: readonly Entry[], messages: EntryOf<"message">[], shared: number): Side {
  const replies = messages.flatMap(({ message }) => (message.role === "assistant" ? message : []));
  const waited = (entry: EntryOf<"message">, nth: number): number =>
    entry.message.role === "assistant" || entry.message.role === "toolResult"
      ? entry.at - (messages[nth - 1] ?? entry).at
      : 0;
  return {
    totals: path.reduce(applyTotals, NO_TOTALS),
    models: [...new Set(replies.map(({ model }) => model))],
    failures: messages.filter(({ message }) => isFailure(message)).length,
    workMs: messages.reduce((sum, entry, nth) => sum + waited(entry, nth), 0),
    own: messages.slice(shared),
  };
}

/** A side that never changed a file is taken to hold it as the other found it. */
function filesBetween(first: readonly Entry[], second: readonly Entry[]): FileChange[] {
  const [a, b] = [fileHistories(first.flatMap(changesOf)), fileHistories(second.flatMap(changesOf))];
  return [...new Map([...a, ...b])]
    .flatMap(([path, { first: found, ignored }]) => {
      const [from, to] = [a.get(path)?.last ?? found, b.get(path)?.last ?? found];
      const modes = { modeBefore: from.mode, modeAfter: to.mode };
      return isSameVersion(from, to) ? [] : { path, before: from.key, after: to.key, ...modes, ignored };
    })
    .sort((one, other) => (one.path < other.path ? -1 : 1));
}

export function compare(first: readonly Entry[], second: readonly Entry[]): Comparison {
  const [a = [], b = []] = [first, second].map((path) => path.filter((entry) => entry.type === "message"));
  const parting = a.findIndex((entry, nth) => entry !== b[nth] && (!b[nth] || gistOf(entry) !== gistOf(b[nth])));
  const shared = parting < 0 ? a.length : parting;
  return {
    shared: a.slice(0, shared),
    sides: [sideOf(first, a, shared), sideOf(second, b, shared)],
    files: filesBetween(first, second),
  };
}

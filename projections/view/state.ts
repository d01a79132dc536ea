import type { Entry } from "../../events/entries.ts";
import type { FactOf, Outcome } from "../../events/facts.ts";
import type { BashExecutionMessage, Content, CustomMessage, ToolResult } from "../../events/messages.ts";
import type { SessionState } from "../state.ts";
import { EMPTY, itemAt, type Sequence, withItem } from "./sequence.ts";

/** While `live`, the text only grows at its end. */
export interface ProseItem {
  kind: "text" | "thinking";
  text: string;
  live: boolean;
}

export interface CallItem {
  kind: "call";
  id: string;
  name: string;
  /** `waiting` and `approved` have not started yet, and `unanswered` is a call that its run left behind. */
  status: "streaming" | "waiting" | "asking" | "approved" | "running" | "done" | "failed" | "unanswered";
  args: Record<string, unknown>;
  /** The unfinished JSON of the arguments, while they stream. */
  argsText?: string;
  /** Partial while the call runs. */
  result?: ToolResult;
  startedAt?: number;
  durationMs?: number;
  /** The calls that this one made. */
  children: Sequence<CallItem>;
}

export interface ShellItem extends Omit<BashExecutionMessage, "role" | "timestamp"> {
  kind: "shell";
  /** Set while it runs. */
  startedAt?: number;
}

export interface SummaryItem {
  kind: "summary";
  of: "compaction" | "branch";
  text: string;
  tokensBefore?: number;
  tokensAfter?: number;
}

export interface NoticeItem {
  kind: "notice";
  /** `retried` is an error that was not the end. */
  level: "info" | "warning" | "error" | "retried";
  text: string;
  /** The entry of the reply that ended this way. */
  reply?: string;
}

export type Item =
  | ProseItem
  | CallItem
  | ShellItem
  | SummaryItem
  | NoticeItem
  /** Some lines of a job's log, which go on from the item before. */
  | { kind: "log"; text: string }
  | { kind: "user"; content: Content }
  | { kind: "custom"; message: CustomMessage }
  | { kind: "entry"; entry: { customType: string; data?: unknown } }
  /** Something of the screen's own, which only has its place here. */
  | { kind: "attachment"; attachment: unknown };

/** All that the screen shows of a session. An item keeps its index for good, and its identity until it changes. */
export interface View {
  /** Counts the branches that were opened. Indexes mean nothing from one to the next. */
  epoch: number;
  items: Sequence<Item>;
  /** The indexes of the items that have been failures. */
  failures: readonly number[];
  /** As of the last record that was folded. */
  session?: SessionState;
  /** Set while a run is under way. */
  busySince?: number;
  compactingSince?: number;
  retry?: Pick<FactOf<"retry.scheduled">, "attempt" | "maxAttempts"> & { until: number };
  /** How the last run ended, until the next begins. */
  outcome?: Outcome;
  /** The items of the reply that streams, by content index. */
  blocks: Readonly<Record<number, number>>;
  /** The calls without an outcome, by id: an item's index, then those of its children. */
  openCalls: ReadonlyMap<string, readonly number[]>;
  /** The items of the `!` commands that run, by the record that started them. */
  shells: Readonly<Record<number, number>>;
  /** The entries with which the run has changed files, until a line has told of them. */
  changed?: readonly Entry[];
}

export const EMPTY_VIEW: View = { epoch: 0, items: EMPTY, failures: [], blocks: {}, openCalls: new Map(), shells: {} };

export function isFailure(item: Item | undefined): boolean {
  if (item?.kind === "shell") return item.startedAt === undefined && (item.cancelled || item.exitCode !== 0);
  return item?.kind === "call" ? item.status === "failed" : item?.kind === "notice" && item.level === "error";
}

export function put(view: View, index: number, item: Item): View {
  const isNewFailure = isFailure(item) && !isFailure(itemAt(view.items, index));
  const failures = isNewFailure ? [...view.failures, index] : view.failures;
  return { ...view, items: withItem(view.items, index, item), failures };
}

export function add(view: View, item: Item): View {
  return put(view, view.items.length, item);
}

export function lastItem(view: View): Item | undefined {
  return itemAt(view.items, view.items.length - 1);
}

/** A reply and its run often report the same end; it is said once. */
export function notify(view: View, level: NoticeItem["level"], text: string): View {
  const last = lastItem(view);
  return last?.kind === "notice" && last.text === text ? view : add(view, { kind: "notice", level, text });
}

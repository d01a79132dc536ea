import type { BashExecutionMessage, Content, CustomMessage, ToolResult } from "../../events/messages.ts";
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
  /** `waiting` is proposed and not yet started, and `unanswered` is a call that its run left behind. */
  status: "streaming" | "waiting" | "asking" | "running" | "done" | "failed" | "unanswered";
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

export interface RetryItem {
  kind: "retry";
  attempt: number;
  maxAttempts: number;
  error: string;
  /** Set while the wait lasts. */
  until?: number;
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
  level: "info" | "warning" | "error";
  text: string;
}

export type Item =
  | ProseItem
  | CallItem
  | ShellItem
  | RetryItem
  | SummaryItem
  | NoticeItem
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
  busy: boolean;
  busySince?: number;
  queue: { steering: string[]; followUp: string[] };
  retry?: RetryItem & { index: number };
  compacting?: { since: number };
  /** The items of the reply that streams, by content index. */
  blocks: Readonly<Record<number, number>>;
  /** The calls without an outcome, by id: an item's index, then those of its children. */
  openCalls: ReadonlyMap<string, readonly number[]>;
  /** The call that waits for approval, by its name in the charts. */
  asking: Readonly<Record<string, string>>;
  /** The index of the `!` command that runs. */
  shell?: number;
  /** How many `!` commands have ended and are shown, while their messages still wait for the turn to end. */
  heldShells: number;
}

export const EMPTY_VIEW: View = {
  epoch: 0,
  items: EMPTY,
  busy: false,
  queue: { steering: [], followUp: [] },
  blocks: {},
  openCalls: new Map(),
  asking: {},
  heldShells: 0,
};

export function put(view: View, index: number, item: Item): View {
  return { ...view, items: withItem(view.items, index, item) };
}

export function add(view: View, item: Item): View {
  return put(view, view.items.length, item);
}

export function lastItem(view: View): Item | undefined {
  return itemAt(view.items, view.items.length - 1);
}

/** A reply and its trace often report the same end; it is said once. */
export function notify(view: View, level: NoticeItem["level"], text: string): View {
  const last = lastItem(view);
  return last?.kind === "notice" && last.text === text ? view : add(view, { kind: "notice", level, text });
}

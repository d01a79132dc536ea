import { dequal } from "dequal/lite";
import { textOf } from "../events/content.ts";
import type { Entry } from "../events/entries.ts";
import type { Message } from "../events/messages.ts";
import type { ModelSpec, ThinkingLevel, ToolSpec } from "../events/model.ts";
import { type EarlierFiles, earlierFilesOf } from "./seen-files.ts";
import type { EntryRef, Tree } from "./tree.ts";

/** A list that grows at its end without copying, so that a fold costs the same at any length. */
interface Link {
  readonly entry: Entry;
  readonly previous?: Link;
}

/** The path to the leaf, as far as the model needs it: the last compaction, what that kept, and what came after. */
export interface Branch {
  readonly leafId: EntryRef;
  readonly model?: ModelSpec;
  readonly thinkingLevel?: ThinkingLevel;
  readonly tools?: readonly ToolSpec[];
  readonly inactiveTools?: readonly string[];
  readonly systemPrompt?: string;
  /** Whether the model has yet to answer, and the last text that it wrote. A compaction changes neither. */
  readonly owesReply?: boolean;
  readonly lastReplyText?: string;
  readonly earlierFiles?: EarlierFiles;
  readonly last?: Link;
  readonly length: number;
  /** Entries before this index were answered under another prefix: their reasoning and token counts no longer hold. */
  readonly prefixFrom: number;
}

export const EMPTY_BRANCH: Branch = { leafId: null, length: 0, prefixFrom: 0 };

export function entriesOf(branch: Branch): Entry[] {
  const entries = new Array<Entry>(branch.length);
  let index = branch.length;
  for (let link = branch.last; link; link = link.previous) entries[--index] = link.entry;
  return entries;
}

export function withEntries(branch: Omit<Branch, "last" | "length">, entries: readonly Entry[]): Branch {
  const last = entries.reduce<Link | undefined>((previous, entry) => ({ entry, previous }), undefined);
  return { ...branch, last, length: entries.length };
}

/** A reply that failed or was aborted stays in the tree, and is never sent back. */
export function isFailedReply(message: Message): boolean {
  return message.role === "assistant" && (message.stopReason === "error" || message.stopReason === "aborted");
}

/** A model that takes new tools in mid-conversation keeps its prefix when the others stay as they are. */
function onlyAddsTools({ model, tools = [] }: Branch, next: readonly ToolSpec[]): boolean {
  return Boolean(model?.amends?.includes("tools")) && tools.length > 0 && dequal(tools, next.slice(0, tools.length));
}

function changesPrefix(branch: Branch, entry: Entry): boolean {
  if (entry.type === "shelf") return entry.clears === true;
  if (entry.type === "tools") return !onlyAddsTools(branch, entry.tools);
  if (entry.type !== "contextEdit") return entry.type === "systemPrompt" || entry.type === "reasoningDrop";
  let link = branch.last;
  while (link && link.entry.id !== entry.targetId) link = link.previous;
  return link?.entry.type === "message" && !isFailedReply(link.entry.message);
}

function withMessage(branch: Branch, message: Message): Branch {
  if (message.role === "user" || message.role === "toolResult") return { ...branch, owesReply: true };
  if (message.role !== "assistant") return branch;
  const text = textOf(message.content);
  return {
    ...branch,
    owesReply: message.stopReason !== "stop",
    lastReplyText: text.trim() ? text : branch.lastReplyText,
  };
}

export function extend(branch: Branch, entry: Entry): Branch {
  if (entry.type === "compaction") {
    const entries = entriesOf(branch);
    const first = entries.findIndex(({ id }) => id === entry.firstKeptEntryId);
    const kept = first < 0 ? [] : entries.slice(first).filter(({ type }) => type !== "compaction");
    return withEntries(
      { ...branch, leafId: entry.id, prefixFrom: kept.length + 1, earlierFiles: earlierFilesOf(branch) },
      [entry, ...kept],
    );
  }
  const length = branch.length + 1;
  const prefixFrom = changesPrefix(branch, entry) ? length : branch.prefixFrom;
  const longer = { ...branch, leafId: entry.id, last: { entry, previous: branch.last }, length, prefixFrom };
  switch (entry.type) {
    case "message":
      return withMessage(longer, entry.message);
    case "model":
      return { ...longer, model: entry.model };
    case "thinking":
      return { ...longer, thinkingLevel: entry.level };
    case "tools":
      return { ...longer, tools: entry.tools, inactiveTools: entry.inactive };
    case "systemPrompt":
      return { ...longer, systemPrompt: entry.text };
    default:
      return longer;
  }
}

const branches = new WeakMap<Entry, Branch>();

/** The branch that ends at an entry. Each is worked out once, so a log that leaps about the tree still folds quickly. */
export function branchAt(tree: Tree, id: EntryRef): Branch {
  const unknown = new Set<Entry>();
  let entry = tree.get(id);
  for (; entry && !branches.has(entry) && !unknown.has(entry); entry = tree.get(entry.parentId)) unknown.add(entry);
  let branch = (entry && branches.get(entry)) ?? EMPTY_BRANCH;
  for (const next of [...unknown].reverse()) {
    branch = extend(branch, next);
    branches.set(next, branch);
  }
  return branch;
}

import { textOf } from "../events/content.ts";
import type { Entry, EntryOf, FileLists } from "../events/entries.ts";
import type { Message } from "../events/messages.ts";
import { type Branch, entriesOf, isFailedReply } from "./branch.ts";
import { memo } from "./memo.ts";

/** A message of the live context, and where it stands in the branch. */
export interface Placed {
  readonly message: Message;
  readonly entry: Entry;
  /** It was answered under another prefix. */
  readonly isStale: boolean;
}

function withFileLists(summary: string, { readFiles, modifiedFiles }: FileLists): string {
  const list = (tag: string, paths: string[]): string =>
    paths.length ? `\n\n<${tag}>\n${paths.join("\n")}\n</${tag}>` : "";
  // A summary from another agent already ends in its lists.
  if (/<\/(read|modified)-files>\s*$/.test(summary)) return summary;
  return summary + list("read-files", readFiles) + list("modified-files", modifiedFiles);
}

const summaryMessage = memo((entry: EntryOf<"compaction" | "branchSummary">): Message => {
  const written = { summary: withFileLists(entry.summary, entry.files), timestamp: entry.at };
  return entry.type === "compaction"
    ? { role: "compactionSummary", ...written, tokensBefore: entry.tokensBefore }
    : { role: "branchSummary", ...written, fromId: entry.fromId };
});

/** The message that an entry puts into the conversation, if any. */
export function messageOfEntry(entry: Entry): Message | undefined {
  if (entry.type === "message") return entry.message;
  return entry.type === "compaction" || entry.type === "branchSummary" ? summaryMessage(entry) : undefined;
}

const editedBy = memo((edit: EntryOf<"contextEdit">) =>
  memo((message: Message) => ("content" in message ? ({ ...message, content: edit.content } as Message) : message)),
);

const placed = memo((branch: Branch): Placed[] => {
  const entries = entriesOf(branch);
  const edits = new Map<string, EntryOf<"contextEdit">>();
  for (const entry of entries) if (entry.type === "contextEdit") edits.set(entry.targetId, entry);
  const messages: Placed[] = [];
  for (let index = 0; index < entries.length; index++) {
    const entry = entries[index] as Entry;
    const message = messageOfEntry(entry);
    const edit = edits.get(entry.id);
    if (!message || edit?.content === null) continue;
    messages.push({ message: edit ? editedBy(edit)(message) : message, entry, isStale: index < branch.prefixFrom });
  }
  return messages;
});

/** The conversation of a branch, with its edits applied. */
export function placedMessages(branch: Branch): readonly Placed[] {
  return placed(branch);
}

export function messagesOf(branch: Branch): Message[] {
  return placed(branch).map(({ message }) => message);
}

export function reachesModel(message: Message): boolean {
  return !isFailedReply(message) && !(message.role === "bashExecution" && message.excludeFromContext);
}

/** The last reply that has something to say. */
export function lastReplyText(branch: Branch): string | undefined {
  const texts = placed(branch).map(({ message }) => (message.role === "assistant" ? textOf(message.content) : ""));
  return texts.findLast((text) => text.trim());
}

/** Whether the conversation ends in something that the model has yet to answer. */
export function owesReply(branch: Branch): boolean {
  const last = placed(branch).findLast(
    ({ message }) => reachesModel(message) && message.role !== "bashExecution" && message.role !== "custom",
  );
  if (last?.message.role === "assistant")
    return last.message.stopReason === "length" || last.message.stopReason === "toolUse";
  return last !== undefined;
}

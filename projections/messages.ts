import { memo } from "../events/common/memo.ts";
import type { Entry, EntryOf, FileLists } from "../events/entries.ts";
import type { Message } from "../events/messages.ts";
import { isFailedReply } from "./branch.ts";

export function withFileLists(summary: string, { readFiles, modifiedFiles }: FileLists): string {
  const list = (tag: string, paths: string[]): string =>
    paths.length ? `\n\n<${tag}>\n${paths.join("\n")}\n</${tag}>` : "";
  // A summary from another agent already ends in its lists.
  if (/<\/(read|modified)-files>\s*$/.test(summary)) return summary;
  return summary + list("read-files", readFiles) + list("modified-files", modifiedFiles);
}

const summaryMessage = memo((entry: EntryOf<"compaction" | "branchSummary">): Message => {
  const passages = entry.type === "compaction" ? (entry.verbatim ?? []).map(({ text }) => text) : [];
  const written = {
    summary: withFileLists([entry.summary, ...passages].join("\n\n"), entry.files),
    timestamp: entry.at,
  };
  return entry.type === "compaction"
    ? { role: "compactionSummary", ...written, tokensBefore: entry.tokensBefore }
    : { role: "branchSummary", ...written, fromId: entry.fromId };
});

/** The message that an entry puts into the conversation, if any. */
export function messageOfEntry(entry: Entry): Message | undefined {
  if (entry.type === "message") return entry.message;
  return entry.type === "compaction" || entry.type === "branchSummary" ? summaryMessage(entry) : undefined;
}

export function reachesModel(message: Message): boolean {
  return !isFailedReply(message) && !(message.role === "bashExecution" && message.excludeFromContext);
}

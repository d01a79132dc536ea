import { NO_PRICE, plural } from "../../events/common/wording.ts";
import { asContent, textOf } from "../../events/content.ts";
import type { Entry } from "../../events/entries.ts";
import type { AssistantMessage, Content, Message, ToolCall, ToolResultMessage, Usage } from "../../events/messages.ts";
import type { Header } from "../../events/records.ts";
import { messageOfEntry } from "../messages.ts";
import { openingOf } from "../overview.ts";
import { applyTotals, NO_TOTALS } from "../totals.ts";
import type { EntryRef, Tree } from "../tree.ts";

/** A session, as an export takes it. */
export interface Exported {
  header: Header;
  name?: string;
  tree: Tree;
  leafId: EntryRef;
}

export interface CallPassage {
  kind: "call";
  tool: string;
  /** The command, path or pattern, on one line. */
  subject: string;
  /** What the subject leaves out: a diff, a file's content, or the arguments. */
  input?: { language: string; text: string };
  output: Content;
  /** Why it did not succeed. */
  problem?: string;
}

/** One thing that a reader sees. */
export type Passage =
  | { kind: "prompt"; content: Content; opening: string; at: number; label?: string }
  | { kind: "speaker"; model: string }
  | { kind: "reply" | "thinking" | "error"; text: string }
  | { kind: "note"; heading: string; text: string }
  | CallPassage;

export interface Reading {
  title: string;
  /** Short facts for the top of the page. */
  facts: string[];
  passages: Passage[];
}

export function timeOf(at: number): string {
  return `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

function commandParts(command: string): Pick<CallPassage, "subject" | "input"> {
  const subject = command.trim().split("\n", 1)[0]?.slice(0, 120) ?? "";
  return subject === command.trim()
    ? { subject }
    : { subject: `${subject} …`, input: { language: "sh", text: command } };
}

function callParts({ name, arguments: args }: ToolCall, details: unknown): Pick<CallPassage, "subject" | "input"> {
  const main = ["command", "pattern", "path"].find((key) => typeof args[key] === "string");
  const { [main ?? ""]: value = "", ...others } = args;
  const parts = commandParts(String(value));
  const { patch, diff = patch } = (details ?? {}) as { patch?: unknown; diff?: unknown };
  if ((name === "edit" || name === "apply_patch") && typeof diff === "string")
    return { ...parts, input: { language: "diff", text: diff } };
  if (name === "write" && typeof args.content === "string")
    return { ...parts, input: { language: "", text: args.content } };
  if (!Object.keys(others).length) return parts;
  return { ...parts, input: { language: "json", text: JSON.stringify(parts.input ? args : others, null, 2) } };
}

function replyPassages(reply: AssistantMessage, results: ToolResultMessage[]): Passage[] {
  const passages = reply.content.flatMap((block): Passage[] => {
    if (block.type !== "toolCall") {
      const text = block.type === "text" ? block.text : block.thinking;
      return text.trim() ? [{ kind: block.type === "text" ? "reply" : "thinking", text }] : [];
    }
    const result = results.find(({ toolCallId }) => toolCallId === block.id);
    const problem = result ? (result.isError ? "failed" : undefined) : "no result";
    return [
      { kind: "call", tool: block.name, ...callParts(block, result?.details), output: result?.content ?? [], problem },
    ];
  });
  if (reply.stopReason === "length")
    return [...passages, { kind: "error", text: "The reply was cut off at the model's output limit." }];
  if (reply.stopReason !== "error" && reply.stopReason !== "aborted") return passages;
  return [...passages, { kind: "error", text: reply.errorMessage ?? `The reply was ${reply.stopReason}.` }];
}

function asidePassages(message: Message): Passage[] {
  switch (message.role) {
    case "bashExecution": {
      const { command, output, cancelled, exitCode, excludeFromContext } = message;
      const problem = cancelled ? "cancelled" : exitCode ? `exit code ${exitCode}` : undefined;
      const tool = excludeFromContext ? "!!" : "!";
      return [{ kind: "call", tool, ...commandParts(command), output: asContent(output), problem }];
    }
    case "custom":
      return message.display ? [{ kind: "note", heading: message.customType, text: textOf(message.content) }] : [];
    case "compactionSummary":
      return [{ kind: "note", heading: `Compacted from ${message.tokensBefore} tokens`, text: message.summary }];
    case "branchSummary":
      return [{ kind: "note", heading: "Summary of another branch", text: message.summary }];
    default:
      return [];
  }
}

function usageFacts({ input, output, cacheRead, cacheWrite, cost }: Usage): string[] {
  const tokens = input + output + cacheRead + cacheWrite;
  const price = cost.total ? `$${cost.total.toFixed(2)}` : NO_PRICE;
  return [`${tokens.toLocaleString("en-US")} tokens`, ...(tokens ? [price] : [])];
}

/** The current branch from its root, with what was compacted. Branches that the user left are not for readers. */
export function readingOf({ header, name, tree, leafId }: Exported): Reading {
  const path = tree.pathTo(leafId);
  const results = new Map<Entry, ToolResultMessage[]>();
  let batch: ToolResultMessage[] = [];
  for (const entry of path) {
    if (entry.type !== "message") continue;
    if (entry.message.role === "toolResult") batch.push(entry.message);
    if (entry.message.role !== "assistant") continue;
    batch = [];
    results.set(entry, batch);
  }
  let speaker: string | undefined;
  const passages = path.flatMap((entry): Passage[] => {
    const message = messageOfEntry(entry);
    if (message?.role === "user") {
      speaker = undefined;
      const label = tree.labelOf(entry.id)?.label;
      return [{ kind: "prompt", content: message.content, opening: openingOf(message), at: entry.at, label }];
    }
    if (message?.role !== "assistant") return message ? asidePassages(message) : [];
    const model = `${message.provider}/${message.model}`;
    const introduction: Passage[] = model === speaker ? [] : [{ kind: "speaker", model }];
    speaker = model;
    return [...introduction, ...replyPassages(message, results.get(entry) ?? [])];
  });
  const { usage, userMessages, toolCalls } = path.reduce(applyTotals, NO_TOTALS);
  const isOnPath = new Set(path);
  const others = tree.entries().filter((entry) => entry.type === "message" && !isOnPath.has(entry)).length;
  const counts = [plural(userMessages, "prompt"), plural(toolCalls, "tool call")];
  const opening = passages.find((passage) => passage.kind === "prompt")?.opening ?? "An empty session";
  return {
    title: name ?? (opening.length > 80 ? `${opening.slice(0, 79)}…` : opening),
    facts: [
      timeOf(header.at),
      header.cwd,
      ...counts,
      ...usageFacts(usage),
      ...(others ? [`${plural(others, "message")} on other branches, not shown`] : []),
    ],
    passages,
  };
}

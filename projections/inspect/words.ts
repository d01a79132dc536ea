import { elapsed, mainArgument, oneLine } from "../../events/common/wording.ts";
import { messageText, toolCallsOf } from "../../events/content.ts";
import type { EntryDraft } from "../../events/entries.ts";
import type { Message, ToolCall } from "../../events/messages.ts";
import { referenceOf } from "../../events/model.ts";

// The debugger has room for finer figures than those of events/wording.ts.

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : elapsed(ms);
}

export function amount(count: number): string {
  if (count < 1000) return String(Math.round(count));
  return count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1e6).toFixed(2)}M`;
}

/** The argument by which a person knows a call of any tool. */
export function callSubject({ arguments: args }: Pick<ToolCall, "arguments">): string {
  const subject = mainArgument(args) ?? Object.values(args).find((one) => typeof one === "string");
  return oneLine(subject ?? "");
}

export function messageLine(message: Message): string {
  if (message.role !== "assistant") return oneLine(messageText(message));
  const calls = toolCallsOf(message).map(({ name }) => name);
  return oneLine(message.errorMessage ?? (messageText(message) || (calls.length ? `Calls ${calls.join(", ")}` : "")));
}

export function entryLine(entry: EntryDraft): string {
  switch (entry.type) {
    case "message":
      return messageLine(entry.message);
    case "compaction":
    case "branchSummary":
      return oneLine(entry.summary);
    case "model":
      return `Model ${referenceOf(entry.model)}`;
    case "thinking":
      return `Thinking level ${entry.level}`;
    case "tools":
      return oneLine(`Tools: ${entry.tools.map(({ name }) => name).join(", ") || "none"}`);
    case "systemPrompt":
      return `System prompt of ${plural(entry.text.length, "character")}`;
    case "contextEdit":
      return entry.content ? "An earlier message is rewritten" : "An earlier message is hidden from the model";
    case "reasoningDrop":
      return "Earlier reasoning is no longer sent";
    case "shelf":
      return `About ${plural(entry.tokens, "token")} shelved`;
    case "files":
      return oneLine(`Changed ${entry.changes.map(({ path }) => path).join(", ")}`);
    case "custom":
      return oneLine(`Data of ${entry.customType}`);
    case "label":
      return oneLine(entry.label ? `Label ${entry.label}` : "A label is removed");
    case "name":
      return oneLine(`Named ${entry.name}`);
    case "usage":
      return `${plural(entry.usage.totalTokens, "token")} spent on ${entry.kind}`;
  }
}

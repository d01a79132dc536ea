import { messageText, toolCallsOf } from "../../events/content.ts";
import type { EntryDraft } from "../../events/entries.ts";
import type { Message, ToolCall } from "../../events/messages.ts";

const LINE_CHARS = 200;

export function oneLine(text: string): string {
  const line = text.slice(0, 2 * LINE_CHARS).replace(/\s+/g, " ");
  return line.length > LINE_CHARS ? `${line.slice(0, LINE_CHARS).trim()}…` : line.trim();
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const [seconds, minutes] = [Math.floor(ms / 1000) % 60, Math.floor(ms / 60_000)];
  return minutes < 60 ? `${minutes}m ${seconds}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function amount(count: number): string {
  if (count < 1000) return String(Math.round(count));
  return count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1e6).toFixed(2)}M`;
}

export function dollars(cost: number): string {
  return `$${cost.toFixed(cost < 1 ? 3 : 2)}`;
}

/** The argument by which a person knows a call. */
export function callSubject({ arguments: args }: Pick<ToolCall, "arguments">): string {
  const subject = [args.command, args.pattern, args.path, ...Object.values(args)].find(
    (one) => typeof one === "string",
  );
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
      return `Model ${entry.model.provider}/${entry.model.id}`;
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

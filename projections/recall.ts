import { mainArgument, oneLine } from "../events/common/wording.ts";
import { asContent, messageText, toolCallsOf } from "../events/content.ts";
import type { Entry } from "../events/entries.ts";
import { addressOf, placeAt } from "../events/log-address.ts";
import type { Content, Message, ToolCall } from "../events/messages.ts";
import { reachesModel } from "./messages.ts";
import { holderAt } from "./stubs.ts";

/** The messages of a path that the model was shown, as extensions last edited them. */
function shownOn(path: readonly Entry[]): Map<string, Message> {
  const shown = new Map<string, Message>();
  for (const entry of path) {
    if (entry.type === "message" && reachesModel(entry.message)) shown.set(entry.id, entry.message);
    const edited = entry.type === "contextEdit" && shown.get(entry.targetId);
    if (!edited) continue;
    if (entry.content) shown.set(entry.targetId, { ...edited, content: entry.content } as Message);
    else shown.delete(entry.targetId);
  }
  return shown;
}

function callLine({ name, arguments: args }: ToolCall): string {
  return `${name} ${oneLine(mainArgument(args) ?? "", 80)}`.trim();
}

function indexOf(shown: Map<string, Message>): string {
  let calls: ToolCall[] = [];
  const lines = [...shown].map(([id, message]) => {
    if (message.role === "assistant") calls = toolCallsOf(message);
    const call = message.role === "toolResult" && calls.find(({ id }) => id === message.toolCallId);
    return `${addressOf({ id })} ${call ? `result of ${callLine(call)}` : `${message.role}: ${oneLine(messageText(message), 80)}`}`;
  });
  return lines.join("\n");
}

function contentOf(message: Message): Content {
  if (message.role === "bashExecution") return asContent(message.output);
  if (message.role !== "assistant") return asContent("summary" in message ? message.summary : message.content);
  const calls = toolCallsOf(message).map(({ name, arguments: args }) => `${name} ${JSON.stringify(args, null, 1)}`);
  return asContent([messageText(message), ...calls].join("\n").trim());
}

/** What an address names on this path, exactly as it was. */
export function recall(path: readonly Entry[], address: string): Content | undefined {
  const shown = shownOn(path);
  const { id, at } = placeAt(address);
  if (!id) return asContent(indexOf(shown));
  const message = shown.get(id);
  if (!at) return message && contentOf(message);
  const [holder, name = ""] = message?.role === "assistant" ? holderAt(message, at) : [];
  return typeof holder?.[name] === "string" ? asContent(holder[name]) : undefined;
}

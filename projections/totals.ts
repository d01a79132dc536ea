import { addUsage, NO_USAGE, toolCallsOf } from "../events/content.ts";
import type { Entry } from "../events/entries.ts";
import type { Usage } from "../events/messages.ts";

/** Sums over every entry of a session, on any branch. */
export interface Totals {
  readonly usage: Usage;
  readonly messages: number;
  readonly userMessages: number;
  readonly assistantMessages: number;
  readonly toolCalls: number;
  readonly toolResults: number;
}

export const NO_TOTALS: Totals = {
  usage: NO_USAGE,
  messages: 0,
  userMessages: 0,
  assistantMessages: 0,
  toolCalls: 0,
  toolResults: 0,
};

export function usageOf(entry: Entry): Usage | undefined {
  const holder = entry.type === "message" ? entry.message : entry;
  return "usage" in holder ? holder.usage : undefined;
}

export function applyTotals(totals: Totals, entry: Entry): Totals {
  const spent = usageOf(entry);
  const usage = spent ? addUsage(totals.usage, spent) : totals.usage;
  if (entry.type !== "message") return { ...totals, usage };
  const { message } = entry;
  return {
    usage,
    messages: totals.messages + 1,
    userMessages: totals.userMessages + Number(message.role === "user"),
    assistantMessages: totals.assistantMessages + Number(message.role === "assistant"),
    toolCalls: totals.toolCalls + (message.role === "assistant" ? toolCallsOf(message).length : 0),
    toolResults: totals.toolResults + Number(message.role === "toolResult"),
  };
}

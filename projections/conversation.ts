import { textOf } from "../events/content.ts";
import type { Message } from "../events/messages.ts";
import type { Branch } from "./branch.ts";
import { placedMessages } from "./live-context.ts";
import { reachesModel } from "./messages.ts";

export function messagesOf(branch: Branch): Message[] {
  return placedMessages(branch).map(({ message }) => message);
}

/** The text of the last reply that has some. */
export function lastReplyText(branch: Branch): string | undefined {
  const textIn = (message: Message | undefined): string =>
    message?.role === "assistant" ? textOf(message.content) : "";
  return textIn(messagesOf(branch).findLast((message) => textIn(message).trim())) || undefined;
}

/** Whether the conversation ends in something that the model has yet to answer. */
export function owesReply(branch: Branch): boolean {
  const last = messagesOf(branch).findLast(
    (message) =>
      reachesModel(message) && ["user", "assistant", "toolResult", "compactionSummary"].includes(message.role),
  );
  return last?.role === "assistant" ? last.stopReason !== "stop" : last !== undefined;
}

import type { Message } from "../events/messages.ts";
import type { Branch } from "./branch.ts";
import { placedMessages } from "./live-context.ts";

export function messagesOf(branch: Branch): Message[] {
  return placedMessages(branch).map(({ message }) => message);
}

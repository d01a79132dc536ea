import type { ProviderMessage } from "../../events/messages.ts";
import type { Amended } from "./amendments.ts";

/** A cache marker finds an earlier entry only within 20 blocks. */
const LOOKBACK_BLOCKS = 16;

/** The last message's end, and the end of the request before if that is far behind. */
export function rollingMarks(messages: readonly ProviderMessage[], changes: Amended["changes"]): number[] {
  const reply = messages.findLastIndex((message) => message.role === "assistant");
  const arrived = changes.get(reply)?.tools.length ?? 0;
  const blocks = messages.slice(reply).reduce((sum, message) => sum + message.content.length, arrived);
  return reply > 0 && blocks > LOOKBACK_BLOCKS ? [reply, messages.length] : [messages.length];
}

/** Where the marker that is wanted after a message can stand: there or earlier, on no reply and inside no group. */
export function markEnd(
  messages: readonly ProviderMessage[],
  index: number,
  isInsideGroup: (at: number) => boolean,
): number {
  let end = Math.min(index + 1, messages.length);
  while (end > 0 && (messages[end - 1]?.role === "assistant" || isInsideGroup(end))) end--;
  return end;
}

import type { Entry } from "../../events/entries.ts";
import type { Message } from "../../events/messages.ts";
import type { Exported } from "../export/passages.ts";
import { toPiEntry, toPiHeader } from "./entries.ts";

/** Pi writes a call's id and the id of its output item as one. `joined` remembers them for the results. */
function withJoinedIds(message: Message, joined: Map<string, string>): Message {
  if (message.role === "toolResult")
    return { ...message, toolCallId: joined.get(message.toolCallId) ?? message.toolCallId };
  if (message.role !== "assistant") return message;
  const content = message.content.map((block) => {
    if (block.type !== "toolCall") return block;
    const { itemId, ...call } = block;
    const id = itemId ? `${call.id}|${itemId}` : call.id;
    joined.set(call.id, id);
    return { ...call, id };
  });
  return { ...message, content };
}

/** Every branch, as a Pi session of version 3. */
export function* render({ header, tree, leafId }: Exported): Generator<string> {
  const line = (value: unknown): string => `${JSON.stringify(value)}\n`;
  const marker = ({ id, parentId, at }: Pick<Entry, "id" | "parentId" | "at">, kind: string): string =>
    line(toPiEntry({ type: "custom", customType: `reprise.${kind}`, id, parentId, at }));
  const entries = tree.entries();
  const joined = new Map<string, string>();
  yield line(toPiHeader({ ...header, parent: undefined }));
  for (const entry of entries) {
    // Pi brings its own prompt and tools. Their entries stay as markers, since others point at them.
    if (entry.type === "systemPrompt" || entry.type === "tools") yield marker(entry, entry.type);
    else if (entry.type !== "message") yield line(toPiEntry(entry));
    else yield line(toPiEntry({ ...entry, message: withJoinedIds(entry.message, joined) }));
  }
  // Pi goes on from a file's last entry.
  const last = entries.at(-1);
  if (last && last.id !== leafId) yield marker({ id: `${last.id}-leaf`, parentId: leafId, at: last.at }, "leaf");
}

import { klona } from "klona/json";
import { memo } from "../events/common/memo.ts";
import { asContent } from "../events/content.ts";
import type { EntryOf, Stub } from "../events/entries.ts";
import type { AssistantMessage, Message } from "../events/messages.ts";

type Shelf = EntryOf<"shelf">;
type Holder = Record<string, unknown>;

/** What holds the string at a stub's place in a reply, and its name there. */
export function holderAt(
  { content }: AssistantMessage,
  [block, ...way]: readonly string[],
): [Holder | undefined, string] {
  const call = content[Number(block)];
  let holder: unknown = call?.type === "toolCall" ? call.arguments : undefined;
  for (const name of way.slice(0, -1)) holder = (holder as Holder | undefined)?.[name];
  return [holder as Holder | undefined, way.at(-1) ?? ""];
}

function withStubs(message: Message, stubs: readonly Stub[]): Message {
  const text = stubs[0]?.text ?? "";
  if (message.role === "toolResult") return { ...message, content: asContent(text) };
  if (message.role === "bashExecution") return { ...message, output: text, fullOutputPath: undefined };
  if (message.role !== "assistant") return message;
  const reply = klona(message);
  for (const { at = [], text } of stubs) {
    const [holder, name] = holderAt(reply, at);
    if (typeof holder?.[name] === "string") holder[name] = text;
  }
  return reply;
}

/** For each entry that a shelf has stubs for, what they make of its message. */
export const stubbersOf: (shelf: Shelf) => Map<string, (message: Message) => Message> = memo((shelf: Shelf) => {
  const byEntry = new Map<string, Stub[]>();
  for (const stub of shelf.stubs) byEntry.set(stub.id, [...(byEntry.get(stub.id) ?? []), stub]);
  return new Map([...byEntry].map(([id, stubs]) => [id, memo((message: Message) => withStubs(message, stubs))]));
});

import type { ToolCall } from "../../events/messages.ts";
import type { Draft, Reply } from "../wire/reply.ts";
import { parseArguments } from "../wire/tool-arguments.ts";

export interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown } | null;
  extra_content?: { google?: { thought_signature?: string } };
}

/** Some hosts give every call the same index, or none. A new name after complete arguments then begins the next. */
function beginsAnother({ block, text }: Draft<ToolCall>, { id, index, function: part }: CallDelta): boolean {
  if (!part?.name || !block.name || (id ? id === block.id : typeof index === "number")) return false;
  if (text === "") return part.name !== block.name || typeof index !== "number";
  return text.trimEnd().endsWith("}") && !parseArguments(text).argumentsError;
}

/** Assembles tool calls from their deltas: by index, else by id, else as part of the last. */
export function callReader(reply: Reply): (delta: CallDelta) => void {
  const calls = new Map<number | string, Draft<ToolCall>>();
  let last: Draft<ToolCall> | undefined;
  return (delta) => {
    const key = delta.index ?? delta.id;
    let call = key === undefined || key === null || key === "" ? last : calls.get(key);
    if (!call && typeof key === "string" && !delta.function?.name) call = last;
    if (!call || beginsAnother(call, delta)) {
      call = reply.toolCall(delta.id, delta.function?.name);
      calls.set(key ?? "", call);
    }
    last = call;
    call.block.id ||= `${delta.id ?? ""}`;
    call.block.name ||= `${delta.function?.name ?? ""}`;
    const signature = delta.extra_content?.google?.thought_signature;
    if (signature) call.block.thoughtSignature = signature;
    const part = delta.function?.arguments;
    reply.append(call, part && typeof part === "object" ? JSON.stringify(part) : part);
  };
}

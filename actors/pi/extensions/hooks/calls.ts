import { dequal } from "dequal/lite";
import { klona } from "klona/json";
import type { Fields } from "../../../../events/common/json.ts";
import { asContent } from "../../../../events/content.ts";
import type { ToolResult } from "../../../../events/messages.ts";
import type { Asking } from "./asking.ts";
import type { InputOf, VerdictOf } from "./hook-set.ts";

const RESULT_FIELDS = ["content", "details", "structuredContent", "isError", "usage"] as const;

function about({ toolCall, args, parentToolCallId }: InputOf<"beforeToolCall">): Fields & { input: Fields } {
  return { toolCallId: toolCall.id, toolName: toolCall.name, input: klona(args), parentToolCallId };
}

export async function beforeToolCall(asking: Asking, call: InputOf<"beforeToolCall">): VerdictOf<"beforeToolCall"> {
  const event = { type: "tool_call", ...about(call) };
  let refusal: { block: true; reason?: string; terminate?: true } | undefined;
  await asking.each(event, ({ block, reason, terminate }) => {
    if (block)
      refusal = { block: true, reason: reason ? String(reason) : undefined, terminate: terminate ? true : undefined };
    return !block;
  });
  return refusal ?? (dequal(event.input, call.args) ? undefined : { args: event.input });
}

export async function afterToolCall(asking: Asking, call: InputOf<"afterToolCall">): VerdictOf<"afterToolCall"> {
  const given: ToolResult = { ...call.result, isError: call.result.isError ?? false };
  const event: Fields & ToolResult = { type: "tool_result", ...about(call), ...klona(given) };
  await asking.each(event, (answer) => {
    // What was taken out of the text must not reach a script by the other way.
    if (answer.content && event.structuredContent !== undefined) event.structuredContent = null;
    for (const field of RESULT_FIELDS)
      if (answer[field] !== undefined) Object.assign(event, { [field]: answer[field] });
  });
  event.content = asContent(event.content);
  return Object.fromEntries(
    RESULT_FIELDS.flatMap((field) => (dequal(event[field], given[field]) ? [] : [[field, event[field]]])),
  );
}

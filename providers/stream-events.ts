import type { AssistantMessage } from "../events/messages.ts";
import type { StreamEvent } from "../events/model.ts";
import { classify } from "./wire/failure.ts";

function* deltas(text: string, size: number): Generator<string> {
  for (let at = 0; at < text.length; ) {
    const last = Math.min(at + size, text.length) - 1;
    const end = last + ((text.codePointAt(last) ?? 0) > 0xffff ? 2 : 1);
    yield text.slice(at, end);
    at = end;
  }
}

/** The events that would have streamed a finished reply, with deltas of about `deltaSize` characters. */
export function* streamEventsOf(message: AssistantMessage, deltaSize: number = Infinity): Generator<StreamEvent> {
  yield { type: "start" };
  for (const [contentIndex, block] of message.content.entries()) {
    if (block.type === "toolCall") {
      yield { type: "toolcall_start", contentIndex, id: block.id, toolName: block.name };
      for (const delta of deltas(JSON.stringify(block.arguments), deltaSize))
        yield { type: "toolcall_delta", contentIndex, delta };
      yield { type: "toolcall_end", contentIndex, toolCall: block };
    } else {
      const content = block.type === "text" ? block.text : block.thinking;
      yield { type: `${block.type}_start`, contentIndex };
      for (const delta of deltas(content, deltaSize)) yield { type: `${block.type}_delta`, contentIndex, delta };
      yield { type: `${block.type}_end`, contentIndex, content };
    }
  }
  if (message.stopReason !== "error" && message.stopReason !== "aborted") yield { type: "done", message };
  else {
    const failure = classify({ provider: message.provider, body: message.errorMessage ?? "The reply failed." });
    yield { type: "error", message: { ...message, stopReason: "error", errorMessage: failure.message }, failure };
  }
}

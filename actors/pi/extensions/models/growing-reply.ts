import { klona } from "klona/json";
import type { AssistantMessage } from "../../../../events/messages.ts";
import type { BlockEvent } from "../../../../events/model.ts";

/** Pi's stream events each carry the reply so far, as one object that grows. A call's arguments come at its end. */
export class GrowingReply {
  readonly message: AssistantMessage;

  constructor(start: AssistantMessage) {
    this.message = klona({ ...start, content: [] });
  }

  add(event: BlockEvent): AssistantMessage {
    const { content } = this.message;
    const at = event.contentIndex;
    const block = content[at];
    if (event.type === "text_start") content[at] = { type: "text", text: "" };
    else if (event.type === "thinking_start") content[at] = { type: "thinking", thinking: "" };
    else if (event.type === "toolcall_start")
      content[at] = { type: "toolCall", id: event.id, name: event.toolName, arguments: {} };
    else if (event.type === "toolcall_end") content[at] = klona(event.toolCall);
    else if (event.type === "text_delta" && block?.type === "text") block.text += event.delta;
    else if (event.type === "thinking_delta" && block?.type === "thinking") block.thinking += event.delta;
    return this.message;
  }
}

import { messageText, textOf } from "../events/content.ts";
import type { Message, ToolCall } from "../events/messages.ts";
import { referenceOf } from "../events/model.ts";
import type { PublicEvent } from "./pi/events.ts";

const RESULT_LINES = 12;

/** One passage of a session, told in plain text. `heading` says who speaks. */
export interface Passage {
  kind: "user" | "agent" | "call" | "result" | "error" | "note";
  heading: string;
  body: string;
}

function excerpt(text: string): string {
  const lines = text.trimEnd().split("\n");
  if (lines.length <= RESULT_LINES + 1) return lines.join("\n");
  return [...lines.slice(0, RESULT_LINES), `… ${lines.length - RESULT_LINES} more lines`].join("\n");
}

function callPassage({ name, arguments: args }: ToolCall): Passage {
  const subject = args.command ?? args.pattern ?? args.path;
  const signed = (sign: string, text: unknown): string => String(text).replace(/^/gm, `${sign} `);
  const edits = Array.isArray(args.edits)
    ? args.edits.flatMap((edit) => [signed("-", edit?.oldText), signed("+", edit?.newText)])
    : [];
  return {
    kind: "call",
    heading: `${name} ${typeof subject === "string" ? subject : JSON.stringify(args)}`,
    body: excerpt(edits.join("\n")),
  };
}

function messagePassages(message: Message): Passage[] {
  switch (message.role) {
    case "user":
      return [{ kind: "user", heading: "user", body: textOf(message.content) || "(an image)" }];
    case "assistant": {
      const text = textOf(message.content).trim();
      const calls = message.errorMessage ? [] : message.content.filter((block) => block.type === "toolCall");
      return [
        ...(text ? [{ kind: "agent", heading: `${message.provider}/${message.model}`, body: text } as const] : []),
        ...calls.map(callPassage),
        ...(message.errorMessage
          ? [{ kind: "error", heading: message.stopReason, body: message.errorMessage } as const]
          : []),
      ];
    }
    case "toolResult": {
      const heading = `${message.toolName} ${message.isError ? "failed" : "returned"}`;
      return [{ kind: message.isError ? "error" : "result", heading, body: excerpt(textOf(message.content)) }];
    }
    default:
      return [
        {
          kind: "note",
          heading: message.role === "custom" ? message.customType : message.role,
          body: excerpt(messageText(message)),
        },
      ];
  }
}

function note(heading: string, body: string = ""): Passage[] {
  return [{ kind: "note", heading, body }];
}

export function narrate(event: PublicEvent): Passage[] {
  switch (event.type) {
    case "message_end":
      return messagePassages(event.message);
    case "auto_retry_start":
      return note(`retry ${event.attempt} of ${event.maxAttempts}, after ${event.delayMs} ms`);
    case "compaction_end":
      return event.result
        ? note(`compacted ${event.result.tokensBefore} tokens`, excerpt(event.result.summary))
        : note("not compacted", event.errorMessage);
    case "model_changed":
      return note(`model: ${referenceOf(event.model)}`);
    case "tree_moved":
      return note(`moved to ${event.toId ?? "the start"}`);
    case "notice":
      return note(event.level, event.message);
    case "agent_settled":
      return event.outcome === "completed" ? [] : note(event.outcome, event.reason);
    default:
      return [];
  }
}

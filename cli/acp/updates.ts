import type { SessionUpdate, ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { asContent, textOf } from "../../events/content.ts";
import type { Message, ToolResult } from "../../events/messages.ts";
import type { ApprovalRequest, PublicEvent } from "../../projections/pi/events.ts";
import { absolutePath } from "../../tools/files/paths.ts";
import type { Tool } from "../../tools/tool.ts";
import { blockOf, describeCall, diffsIn, kindOf, outputOf, pathIn, verbatim } from "./calls.ts";

interface OpenCall {
  /** Some models use one id again and again, and an editor needs a new one for each call. */
  id: string;
  path?: string;
  isPatch?: boolean;
  /** What a `write` will have done, if it succeeds. */
  written?: ToolCallContent;
}

export function remark(text: string): SessionUpdate {
  return { sessionUpdate: "agent_message_chunk", content: { type: "text", text: `\n\n${text}\n\n` } };
}

/** Turns what happens in one session into the protocol's updates. */
export class Updates {
  readonly #calls = new Map<string, OpenCall>();
  readonly #cwd: string;
  readonly #toolNamed: (name: string) => Tool | undefined;
  #count = 0;

  constructor(cwd: string, toolNamed: (name: string) => Tool | undefined) {
    this.#toolNamed = toolNamed;
    this.#cwd = cwd;
  }

  /** `textAt` gives what a file holds now. */
  ofEvent(event: PublicEvent, textAt: (path: string) => string | undefined): SessionUpdate[] {
    switch (event.type) {
      case "message_update": {
        const change = event.assistantMessageEvent;
        if (change.type !== "text_delta" && change.type !== "thinking_delta") return [];
        const sessionUpdate = change.type === "text_delta" ? "agent_message_chunk" : "agent_thought_chunk";
        return [{ sessionUpdate, content: { type: "text", text: change.delta } }];
      }
      case "message_end":
        return event.message.role === "custom" ? this.ofMessage(event.message) : [];
      case "tool_execution_start":
        return [this.#started(event.toolCallId, event.toolName, event.args as Record<string, unknown>, textAt)];
      case "tool_execution_update":
        return this.#changed(event.toolCallId, { status: "in_progress", content: outputOf(event.partialResult) });
      case "tool_execution_end":
        return this.#ended(event.toolCallId, event.result, event.isError);
      case "session_info_changed":
        return [{ sessionUpdate: "session_info_update", title: event.name ?? null }];
      default:
        return [];
    }
  }

  /** For a session that is loaded. */
  ofMessage(message: Message): SessionUpdate[] {
    switch (message.role) {
      case "user":
        return message.content.map((block) => ({ sessionUpdate: "user_message_chunk", content: blockOf(block) }));
      case "assistant":
        return message.content.flatMap((block): SessionUpdate[] => {
          if (block.type === "toolCall")
            return message.errorMessage ? [] : [this.#started(block.id, block.name, block.arguments)];
          if (block.type === "text") return [{ sessionUpdate: "agent_message_chunk", content: blockOf(block) }];
          return [{ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: block.thinking } }];
        });
      case "toolResult":
        return this.#ended(message.toolCallId, message, message.isError);
      case "bashExecution": {
        const result = { content: asContent(message.output) };
        return [
          this.#started("!", "bash", { command: message.command }),
          ...this.#ended("!", result, message.exitCode !== 0),
        ];
      }
      case "custom":
        return message.display ? [remark(textOf(message.content))] : [];
      default:
        return [remark(message.summary)];
    }
  }

  /** The call that a permission request is about, with what it would do. */
  ofApproval({ toolCallId, toolName, args, preview = "" }: ApprovalRequest): ToolCallUpdate {
    const { id = toolCallId, path } = this.#calls.get(toolCallId) ?? {};
    const diffs = path ? diffsIn(preview, () => path) : [];
    return {
      ...describeCall(id, toolName, kindOf(this.#toolNamed(toolName), args), args, this.#cwd),
      content: diffs.length ? diffs : [verbatim(preview)],
    };
  }

  #started(
    callId: string,
    name: string,
    args: Record<string, unknown>,
    textAt?: (path: string) => string | undefined,
  ): SessionUpdate {
    const kind = kindOf(this.#toolNamed(name), args);
    const call: OpenCall = {
      id: `${callId}-${++this.#count}`,
      path: pathIn(kind, args, this.#cwd),
      isPatch: kind === "edit" && args.path === undefined,
    };
    if (kind === "edit" && call.path && typeof args.content === "string")
      call.written = { type: "diff", path: call.path, oldText: textAt?.(call.path) ?? null, newText: args.content };
    this.#calls.set(callId, call);
    return { sessionUpdate: "tool_call", ...describeCall(call.id, name, kind, args, this.#cwd), status: "in_progress" };
  }

  #changed(callId: string, change: Omit<ToolCallUpdate, "toolCallId">): SessionUpdate[] {
    const call = this.#calls.get(callId);
    return call ? [{ sessionUpdate: "tool_call_update", toolCallId: call.id, ...change }] : [];
  }

  #ended(callId: string, result: ToolResult, isError: boolean): SessionUpdate[] {
    const { path, written, isPatch } = this.#calls.get(callId) ?? {};
    const { patch } = (result.details ?? {}) as { patch?: unknown };
    const pathOf = (name: string): string => path ?? absolutePath(this.#cwd, name);
    const diffs = isError || !(path || isPatch) ? [] : written ? [written] : diffsIn(patch, pathOf);
    const content = diffs.length ? diffs : outputOf(result);
    const updates = this.#changed(callId, { status: isError ? "failed" : "completed", content });
    this.#calls.delete(callId);
    return updates;
  }
}

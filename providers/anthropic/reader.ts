import type { ModelRequest } from "../../events/model.ts";
import type { Draft, Reply } from "../wire/reply.ts";
import type { Reader } from "../wire/translator.ts";

interface WireUsage {
  input_tokens?: number | null;
  output_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  cache_creation?: { ephemeral_1h_input_tokens?: number } | null;
  output_tokens_details?: { thinking_tokens?: number } | null;
  cost?: unknown;
  is_byok?: boolean;
}

interface WireBlock {
  type?: string;
  id?: string;
  name?: string;
  input?: object;
  text?: string;
  thinking?: string;
  signature?: string;
  data?: string;
}

export interface AnthropicEvent {
  type?: string;
  index?: number;
  error?: unknown;
  message?: { id?: string; model?: string; usage?: WireUsage };
  content_block?: WireBlock;
  delta?: WireBlock & { partial_json?: string; stop_reason?: string; stop_details?: { explanation?: string | null } };
  usage?: WireUsage;
}

/** A reply that was not streamed. */
interface WholeMessage {
  id?: string;
  model?: string;
  usage?: WireUsage;
  content?: WireBlock[];
  stop_reason?: string;
  stop_details?: { explanation?: string | null };
}

export function eventsOf(body: object): AnthropicEvent[] | undefined {
  const message = body as WholeMessage;
  if (!Array.isArray(message.content)) return undefined;
  return [
    { type: "message_start", message },
    ...message.content.flatMap((content_block, index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: message.stop_reason, stop_details: message.stop_details } },
    { type: "message_stop" },
  ];
}

export function reader(reply: Reply, { isWarming }: ModelRequest): Reader<AnthropicEvent> {
  /** The input is that of the block's start, where some gateways put a whole call. */
  const blocks = new Map<number | undefined, { draft: Draft; input?: object }>();

  /** Counts are cumulative, so a later one replaces an earlier. */
  function count(usage: WireUsage | undefined): void {
    const { tokens } = reply;
    reply.tokens = {
      input: usage?.input_tokens ?? tokens.input,
      output: usage?.output_tokens ?? tokens.output,
      cacheRead: usage?.cache_read_input_tokens ?? tokens.cacheRead,
      cacheWrite: usage?.cache_creation_input_tokens ?? tokens.cacheWrite,
      cacheWrite1h: usage?.cache_creation?.ephemeral_1h_input_tokens ?? tokens.cacheWrite1h,
      reasoning: usage?.output_tokens_details?.thinking_tokens ?? tokens.reasoning,
    };
    if (usage) reply.noteCharge(usage);
  }

  function open(block: WireBlock): Draft | undefined {
    if (block.type === "tool_use") return reply.toolCall(block.id, block.name);
    if (block.type === "text") return reply.text();
    if (block.type === "thinking") return reply.thinking();
    if (block.type !== "redacted_thinking") return undefined;
    const draft = reply.thinking();
    Object.assign(draft.block, { thinkingSignature: block.data, redacted: true });
    return draft;
  }

  function extend(draft: Draft, part: NonNullable<AnthropicEvent["delta"]>): void {
    reply.append(draft, part.text ?? part.partial_json ?? part.thinking);
    if (part.signature && draft.block.type === "thinking")
      draft.block.thinkingSignature = (draft.block.thinkingSignature ?? "") + part.signature;
  }

  return {
    event(event, name): void {
      const known = blocks.get(event.index);
      switch (event.type ?? name) {
        case "content_block_delta":
          if (known && event.delta) extend(known.draft, event.delta);
          // With a thinking budget the cap cannot be small, so warming hangs up once the prompt has been read.
          if (isWarming && known?.draft.block.type === "thinking") reply.isWhole = true;
          break;
        case "content_block_start": {
          const start = event.content_block ?? {};
          const draft = open(start);
          blocks.delete(event.index);
          if (!draft) break;
          blocks.set(event.index, { draft, input: start.input });
          extend(draft, start);
          break;
        }
        case "content_block_stop":
          if (!known) break;
          if (!known.draft.text && Object.keys(known.input ?? {}).length > 0)
            reply.append(known.draft, JSON.stringify(known.input));
          reply.close(known.draft);
          break;
        case "message_start":
          reply.identify(event.message?.id, event.message?.model);
          count(event.message?.usage);
          break;
        case "message_delta":
          count(event.usage);
          if (event.delta?.stop_reason) reply.stop(event.delta.stop_reason, event.delta.stop_details?.explanation);
          break;
        case "message_stop":
          reply.isWhole = true;
          break;
        default:
          if (event.error || (event.type ?? name) === "error") reply.reject(event);
      }
    },
  };
}

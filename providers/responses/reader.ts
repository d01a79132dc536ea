import type { Draft, Reply } from "../wire/reply.ts";
import type { Reader } from "../wire/translator.ts";
import { signedItem } from "./items.ts";

interface Item {
  type?: string;
  id?: string;
  call_id?: string;
  name?: string;
  namespace?: string | null;
  arguments?: string;
  phase?: string | null;
  summary?: { text?: string }[] | null;
  content?: { text?: string; refusal?: string }[] | null;
  encrypted_content?: string | null;
}

interface WireResponse {
  id?: string;
  model?: string;
  status?: string;
  service_tier?: string | null;
  error?: unknown;
  incomplete_details?: { reason?: string } | null;
  output?: Item[] | null;
  usage?: {
    input_tokens?: number;
    output_tokens?: number;
    input_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
    output_tokens_details?: { reasoning_tokens?: number } | null;
    cost?: unknown;
    is_byok?: boolean;
  } | null;
}

export interface ResponsesEvent {
  type?: string;
  output_index?: number;
  item_id?: string;
  item?: Item;
  delta?: string;
  arguments?: string;
  response?: WireResponse;
  error?: unknown;
}

/** An output item that is being read. */
interface Slot {
  index: number | undefined;
  item: Item;
  draft: Draft;
}

const DELTA_ITEMS = new Map([
  ["response.output_text.delta", "message"],
  ["response.refusal.delta", "message"],
  ["response.function_call_arguments.delta", "function_call"],
  ["response.reasoning_summary_text.delta", "reasoning"],
  ["response.reasoning_text.delta", "reasoning"],
  ["response.reasoning.delta", "reasoning"],
]);

function wholeText({ type, content, summary, arguments: json }: Item): string {
  if (type === "function_call") return json ?? "";
  const texts = (content ?? []).map((part) => part.text ?? part.refusal ?? "");
  if (type === "message") return texts.join("");
  return (summary?.length ? summary.map((part) => part.text) : texts).join("\n\n");
}

export function eventsOf(body: object): ResponsesEvent[] | undefined {
  const response = body as WireResponse;
  return Array.isArray(response.output) ? [{ type: "response.completed", response }] : undefined;
}

export function reader(reply: Reply): Reader<ResponsesEvent> {
  const slots: Slot[] = [];

  /** By index, as Copilot changes ids on every event. llama.cpp gives no index. */
  function find(type: string | undefined, index: number | undefined, id?: string, callId?: string): Slot | undefined {
    const last = (matches: (slot: Slot) => boolean): Slot | undefined =>
      slots.findLast((slot) => slot.item.type === type && matches(slot));
    if (callId) return last((slot) => slot.item.call_id === callId) ?? last((slot) => !slot.draft.isClosed);
    if (index !== undefined) return last((slot) => slot.index === index);
    return last((slot) => slot.item.id === id) ?? last((slot) => !slot.draft.isClosed);
  }

  function open(item: Item, index: number | undefined): Slot | undefined {
    let draft: Draft;
    if (item.type === "function_call") draft = reply.toolCall(item.call_id, item.name);
    else if (item.type === "message") draft = reply.text();
    else if (item.type === "reasoning") draft = reply.thinking();
    else return undefined;
    slots.push({ index, item, draft });
    return slots.at(-1);
  }

  /** Some hosts send a text, or its end, only when it is done. */
  function complete(draft: Draft, whole: string): void {
    if (whole.startsWith(draft.text)) reply.append(draft, whole.slice(draft.text.length));
    else if (whole && draft.block.type === "toolCall") draft.text = whole;
  }

  function close(item: Item, index: number | undefined): void {
    const slot = find(item.type, index, item.id, item.call_id) ?? open(item, index);
    if (!slot || slot.draft.isClosed) return;
    const { draft } = slot;
    const { block } = draft;
    slot.item = item;
    if (block.type === "thinking") block.thinkingSignature = JSON.stringify(item);
    else if (block.type === "toolCall") {
      block.id ||= item.call_id ?? "";
      block.name ||= item.name ?? "";
      if (item.id) block.itemId = item.id;
      if (item.namespace) block.namespace = item.namespace;
    }
    complete(draft, wholeText(item));
    if (block.type === "text" && draft.text)
      block.textSignature = JSON.stringify({ v: 1, id: item.id, phase: item.phase ?? undefined });
    reply.close(draft);
  }

  /** Azure may give the ciphertext only here, and some gateways give everything only here. */
  function readOutput(output: Item[]): void {
    const isNew = slots.length === 0;
    for (const [index, item] of output.entries()) {
      const { draft } = slots.find((slot) => slot.item.id === item.id && slot.item.type === item.type) ?? {};
      if (isNew || draft?.isClosed === false) close(item, isNew ? index : undefined);
      else if (draft?.block.type === "thinking" && item.encrypted_content)
        if (!signedItem(draft.block.thinkingSignature).encrypted_content)
          draft.block.thinkingSignature = JSON.stringify(item);
    }
  }

  function end(response: WireResponse, status: string): void {
    const { usage } = response;
    const cacheRead = usage?.input_tokens_details?.cached_tokens ?? 0;
    const cacheWrite = usage?.input_tokens_details?.cache_write_tokens ?? 0;
    const input = (usage?.input_tokens ?? 0) - cacheRead - cacheWrite;
    const reasoning = usage?.output_tokens_details?.reasoning_tokens;
    reply.tokens = { input, output: usage?.output_tokens, cacheRead, cacheWrite, reasoning };
    reply.serviceTier = response.service_tier;
    if (usage) reply.noteCharge(usage);
    readOutput(response.output ?? []);
    if (status === "failed") reply.reject({ error: response.error ?? "The response failed." });
    else reply.stop(status === "incomplete" ? (response.incomplete_details?.reason ?? "length") : status);
    reply.isWhole = true;
  }

  return {
    event(event, name): void {
      const { type = name ?? "", output_index: index, item_id: id, item, response } = event;
      const itemType = DELTA_ITEMS.get(type);
      if (itemType) {
        const slot = find(itemType, index, id) ?? open({ type: itemType, id }, index);
        if (slot) reply.append(slot.draft, event.delta);
        return;
      }
      reply.identify(response?.id, response?.model);
      switch (type) {
        case "response.output_item.added":
          if (item) open(item, index);
          break;
        case "response.output_item.done":
          if (item) close(item, index);
          break;
        case "response.reasoning_summary_part.added": {
          const draft = find("reasoning", index, id)?.draft;
          if (draft?.text) reply.append(draft, "\n\n");
          break;
        }
        case "response.function_call_arguments.done": {
          const draft = find("function_call", index, id)?.draft;
          if (draft) complete(draft, event.arguments ?? "");
          break;
        }
        case "response.completed":
        case "response.done":
          end(response ?? {}, response?.status && response.status !== "in_progress" ? response.status : "completed");
          break;
        case "response.incomplete":
        case "response.failed":
          end(response ?? {}, type.slice("response.".length));
          break;
        default:
          if (type !== "error" && !event.error) break;
          reply.reject(event);
          // The usage follows, in response.failed.
          reply.isWhole = false;
      }
    },
  };
}

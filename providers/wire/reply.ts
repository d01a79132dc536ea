import { shortId } from "../../events/common/hash.ts";
import { emptyReply } from "../../events/content.ts";
import type { AssistantMessage, Failure, TextBlock, ThinkingBlock, ToolCall, Usage } from "../../events/messages.ts";
import type { BlockEvent, ModelSpec, StreamEvent } from "../../events/model.ts";
import { chargedAt, type Tokens, tierFactor, usageOf } from "../cost.ts";
import { classify, failureOf } from "./failure.ts";
import { type Ending, endingOf } from "./stop-reasons.ts";
import { parseArguments } from "./tool-arguments.ts";

type Block = TextBlock | ThinkingBlock | ToolCall;

/** A block that is still arriving. A reader sets signatures, ids and names on `block` as it learns them. */
export interface Draft<B extends Block = Block> {
  readonly block: B;
  /** The text, the thinking or the arguments' JSON so far. */
  text: string;
  /** Its place in the reply, which it takes once it has something to show. */
  index?: number;
  isClosed?: boolean;
}

const DELTA_TYPES = { text: "text_delta", thinking: "thinking_delta", toolCall: "toolcall_delta" } as const;

/** Some four million tokens, and far more blocks than any model writes. Only a server that is stuck sends more. */
const MAX_CHARS = 16 * 1024 * 1024;
const MAX_BLOCKS = 10_000;

function isWorthKeeping({ block, text }: Draft): boolean {
  if (block.type === "toolCall") return block.id !== "" && block.name !== "";
  return text !== "" || Boolean(block.type === "text" ? block.textSignature : block.thinkingSignature);
}

/** Builds one reply from what a translator reads, and emits the stream events for it. */
export class Reply {
  tokens: Tokens = {};
  /** The tier that the service says it served the request on. */
  serviceTier?: string | null;
  /** Set at the stream's terminal marker. Without it the reply has failed. */
  isWhole = false;
  readonly #model: ModelSpec;
  readonly #emit: (event: StreamEvent) => void;
  readonly #message: AssistantMessage;
  readonly #drafts: Draft[] = [];
  /** In US dollars. */
  #charge?: number;
  #chars = 0;
  #hasStarted = false;
  #delta?: Extract<BlockEvent, { delta: string }>;
  #stop?: { ending: Ending; detail?: string | null };
  #rejection?: Failure;

  constructor(model: ModelSpec, emit: (event: StreamEvent) => void) {
    this.#model = model;
    this.#emit = emit;
    this.#message = emptyReply(model, Date.now());
  }

  get hasStopped(): boolean {
    return this.#stop !== undefined;
  }

  identify(id: unknown, model: unknown): void {
    if (id && typeof id === "string") this.#message.responseId ??= id;
    if (model && typeof model === "string" && model !== this.#model.id) this.#message.responseModel ??= model;
  }

  /** OpenRouter's price depends on the host that it chose. With a key of one's own, it reports only its fee. */
  noteCharge({ cost, is_byok }: { cost?: unknown; is_byok?: boolean }): void {
    const { provider, baseUrl, compat } = this.#model;
    const isOpenRouter =
      provider === "openrouter" || baseUrl.includes("openrouter.ai") || compat?.thinkingFormat === "openrouter";
    if (isOpenRouter && typeof cost === "number" && cost >= 0 && !is_byok) this.#charge = cost;
  }

  text(): Draft<TextBlock> {
    return this.#draft({ type: "text", text: "" });
  }

  thinking(): Draft<ThinkingBlock> {
    return this.#draft({ type: "thinking", thinking: "" });
  }

  /** A call that comes without an id is given one. One that never gets a name is left out of the reply. */
  toolCall(id?: string | null, name?: string | null): Draft<ToolCall> {
    const draft = this.#draft<ToolCall>({ type: "toolCall", id: `${id ?? ""}`, name: `${name ?? ""}`, arguments: {} });
    this.place(draft);
    return draft;
  }

  append(draft: Draft, delta: unknown): void {
    if (typeof delta !== "string" || delta === "" || draft.isClosed) return;
    this.#chars += delta.length;
    if (this.#chars > MAX_CHARS) return void this.#cutOff(`${MAX_CHARS / 2 ** 20} MB`);
    draft.text += delta;
    if (draft.index === undefined) this.place(draft);
    else if (this.#delta?.contentIndex === draft.index) this.#delta.delta += delta;
    else {
      this.flush();
      this.#delta = { type: DELTA_TYPES[draft.block.type], contentIndex: draft.index, delta };
    }
  }

  close(draft: Draft): void {
    if (draft.isClosed) return;
    draft.isClosed = true;
    this.place(draft);
    const { block, text, index: contentIndex } = draft;
    if (contentIndex === undefined) return;
    this.flush();
    if (block.type === "toolCall") {
      this.#emit({ type: "toolcall_end", contentIndex, toolCall: Object.assign(block, parseArguments(text)) });
      return;
    }
    if (block.type === "text") block.text = text;
    else block.thinking = text;
    this.#emit({ type: `${block.type}_end`, contentIndex, content: text });
  }

  stop(reason: string, detail?: string | null, ending: Ending = endingOf(reason)): void {
    this.#message.rawStopReason = reason;
    this.#stop = { ending, detail };
  }

  /** An error that the service sent inside its stream. It ends the reply, whether or not the body goes on. */
  reject(body: unknown): void {
    this.isWhole = true;
    this.#rejection ??= classify({ provider: this.#model.provider, body, otherwise: "retry" });
  }

  /** Deltas that arrive together leave as one event, so a burst costs subscribers no more than a single delta. */
  flush(): void {
    if (!this.#hasStarted) {
      this.#hasStarted = true;
      const usage = this.#usage();
      this.#emit(usage.totalTokens > 0 ? { type: "start", usage } : { type: "start" });
    }
    const delta = this.#delta;
    this.#delta = undefined;
    if (delta) this.#emit(delta);
  }

  /** Closes what is open and returns the last event. `interruption` is what ended the stream early, if anything did. */
  finish(interruption?: Failure): Extract<StreamEvent, { message: AssistantMessage }> {
    for (const draft of this.#drafts) this.close(draft);
    const message = { ...this.#message, usage: this.#usage() };
    const hasCalls = message.content.some((block) => block.type === "toolCall");
    const failure = this.#rejection ?? interruption ?? this.#flaw(hasCalls);
    if (failure)
      return { type: "error", message: { ...message, stopReason: "error", errorMessage: failure.message }, failure };
    const stopReason = this.#stop?.ending === "length" ? "length" : hasCalls ? "toolUse" : "stop";
    return { type: "done", message: { ...message, stopReason } };
  }

  #cutOff(limit: string): void {
    this.isWhole = true;
    this.#rejection ??= { kind: "fatal", message: `${this.#model.provider} sent a reply of more than ${limit}.` };
  }

  #flaw(hasCalls: boolean): Failure | undefined {
    const { provider } = this.#model;
    const { ending = "stop", detail } = this.#stop ?? {};
    if (ending !== "stop" && ending !== "length") {
      const words = `${provider} stopped the reply (${this.#message.rawStopReason})${detail ? `: ${detail}` : "."}`;
      return failureOf(ending, provider, words);
    }
    if (!this.isWhole) return { kind: "retry", message: `The stream from ${provider} ended before the reply did.` };
    if (ending === "stop" && !hasCalls && this.#drafts.some(({ block }) => block.type === "toolCall"))
      return { kind: "retry", message: `${provider} sent a tool call without a name.` };
    return undefined;
  }

  #usage(): Usage {
    const usage = usageOf(this.#model, this.tokens);
    const factor = this.serviceTier ? tierFactor(this.#model, this.serviceTier) : 1;
    if (this.#charge === undefined && factor === 1) return usage;
    return chargedAt(usage, this.#charge ?? usage.cost.total * factor);
  }

  #draft<B extends Block>(block: B): Draft<B> {
    const draft: Draft<B> = { block, text: "", index: undefined, isClosed: false };
    if (this.#drafts.push(draft) > MAX_BLOCKS) this.#cutOff(`${MAX_BLOCKS} blocks`);
    return draft;
  }

  /** Gives a draft its place in the reply now, if it has something to keep. */
  place(draft: Draft): void {
    const { block, text, isClosed } = draft;
    if (block.type === "toolCall" && block.name && (text || isClosed)) block.id ||= shortId(String(Math.random()));
    if (draft.index !== undefined || !isWorthKeeping(draft)) return;
    this.flush();
    const contentIndex = this.#message.content.push(block) - 1;
    draft.index = contentIndex;
    if (block.type !== "toolCall") this.#emit({ type: `${block.type}_start`, contentIndex });
    else this.#emit({ type: "toolcall_start", contentIndex, id: block.id, toolName: block.name });
    if (text) this.#delta = { type: DELTA_TYPES[block.type], contentIndex, delta: text };
  }
}

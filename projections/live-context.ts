import { memo } from "../events/common/memo.ts";
import type { Entry, EntryOf } from "../events/entries.ts";
import type { AssistantMessage, Message, ProviderMessage } from "../events/messages.ts";
import type { ModelSpec } from "../events/model.ts";
import { type Branch, entriesOf } from "./branch.ts";
import { ContextBuilder } from "./context.ts";
import { fixedTokens, messageTokens } from "./estimates.ts";
import { messageOfEntry } from "./messages.ts";

/** A message of the live context, and the entry that it comes from. */
export interface Placed {
  readonly message: Message;
  readonly entry: Entry;
}

const editedBy = memo((edit: EntryOf<"contextEdit">) =>
  memo((message: Message) => ("content" in message ? ({ ...message, content: edit.content } as Message) : message)),
);

/** A reply that was written under another prefix. */
const withoutReasoning = memo(({ toolCount: _toolCount, ...message }: AssistantMessage): AssistantMessage => {
  if (!message.content.some(({ type }) => type === "thinking")) return message;
  // An item id ties a call to the reasoning before it.
  const content = message.content.flatMap((block) =>
    block.type === "thinking" ? [] : [block.type === "toolCall" ? { ...block, itemId: undefined } : block],
  );
  return { ...message, content };
});

const withoutSignatures = memo((message: AssistantMessage): AssistantMessage => {
  const content = message.content.map((block) =>
    block.type === "toolCall"
      ? { ...block, thoughtSignature: undefined }
      : block.type === "text"
        ? { ...block, textSignature: undefined }
        : block,
  );
  return { ...message, content };
});

/** What a branch comes to, for the model. It is carried along as the branch grows, so a turn costs only what it adds. */
class LiveContext {
  readonly placed: Placed[] = [];
  /** As `placed`, less the reasoning that was written under another prefix, which newer models refuse. */
  readonly forModel: Message[] = [];
  readonly prefixFrom: number;
  /** The size of the whole by estimate, the last size that the provider counted, and the estimate since that. */
  estimated: number;
  counted = 0;
  sinceCount = 0;
  #sent?: { builder: ContextBuilder; model: ModelSpec; blockImages: boolean; length: number };

  constructor(branch: Branch) {
    const entries = entriesOf(branch);
    const edits = new Map(entries.flatMap((entry) => (entry.type === "contextEdit" ? [[entry.targetId, entry]] : [])));
    this.prefixFrom = branch.prefixFrom;
    this.estimated = fixedTokens(branch);
    const unsignedUntil = entries.findLastIndex((entry) => entry.type === "reasoningDrop" && entry.signatures);
    for (const [index, entry] of entries.entries())
      this.add(entry, index < branch.prefixFrom, edits.get(entry.id), index < unsignedUntil);
  }

  add(entry: Entry, isStale: boolean = false, edit?: EntryOf<"contextEdit">, isUnsigned: boolean = false): void {
    const recorded = messageOfEntry(entry);
    if (!recorded || edit?.content === null) return;
    const message = edit ? editedBy(edit)(recorded) : recorded;
    const tokens = messageTokens(message);
    this.placed.push({ message, entry });
    if (!isStale || message.role !== "assistant") this.forModel.push(message);
    else this.forModel.push(withoutReasoning(isUnsigned ? withoutSignatures(message) : message));
    this.estimated += tokens;
    this.sinceCount += tokens;
    if (message.role !== "assistant" || isStale || !tokens) return;
    const { input, cacheRead, cacheWrite, output } = message.usage;
    const total = input + cacheRead + cacheWrite + output;
    // A count far below the estimate comes from a server that reports nothing, or that cuts the prompt in silence.
    if (total >= this.estimated / 3) [this.counted, this.sinceCount] = [total, 0];
  }

  providerMessages(model: ModelSpec, blockImages: boolean): ProviderMessage[] {
    if (this.#sent?.model !== model || this.#sent.blockImages !== blockImages) {
      this.#sent = { builder: new ContextBuilder(model, blockImages), model, blockImages, length: 0 };
    }
    for (const message of this.forModel.slice(this.#sent.length)) this.#sent.builder.add(message);
    this.#sent.length = this.forModel.length;
    return this.#sent.builder.messages();
  }
}

const byLastLink = new WeakMap<object, LiveContext>();

/** Takes over the context of an earlier point of the same branch where there is one, and else works it out anew. */
export function liveContext(branch: Branch): LiveContext {
  const newer: Entry[] = [];
  let link = branch.last;
  for (; link && !byLastLink.has(link) && link.entry.type !== "contextEdit"; link = link.previous)
    newer.push(link.entry);
  let context = link && byLastLink.get(link);
  if (link) byLastLink.delete(link);
  if (context?.prefixFrom !== branch.prefixFrom) context = new LiveContext(branch);
  else for (const entry of newer.reverse()) context.add(entry);
  if (branch.last) byLastLink.set(branch.last, context);
  return context;
}

/** The conversation of a branch, with its edits applied. */
export function placedMessages(branch: Branch): Placed[] {
  return liveContext(branch).placed.slice();
}

/** The conversation that `transformContext` is given. */
export function contextOf(branch: Branch): Message[] {
  return liveContext(branch).forModel.slice();
}

/** The same as `toProviderMessages(contextOf(branch), …)`, at the cost of what is new. */
export function providerMessagesOf(branch: Branch, model: ModelSpec, blockImages: boolean): ProviderMessage[] {
  return liveContext(branch).providerMessages(model, blockImages);
}

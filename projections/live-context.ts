import { memo } from "../events/common/memo.ts";
import type { Entry, EntryOf } from "../events/entries.ts";
import { LOG_INDEX } from "../events/log-address.ts";
import type { AssistantMessage, Message, ProviderMessage } from "../events/messages.ts";
import type { ModelSpec } from "../events/model.ts";
import { type Branch, entriesOf } from "./branch.ts";
import { ContextBuilder } from "./context.ts";
import { fixedTokens, messageTokens } from "./estimates.ts";
import { messageOfEntry } from "./messages.ts";
import { stubbersOf } from "./stubs.ts";

/** A message of the live context, and the entry that it comes from. */
export interface Placed {
  readonly message: Message;
  readonly entry: Entry;
}

const editedBy = memo((edit: EntryOf<"contextEdit">) =>
  memo((message: Message) => ("content" in message ? ({ ...message, content: edit.content } as Message) : message)),
);

const withoutReasoning = memo((message: AssistantMessage): AssistantMessage => {
  if (!message.content.some(({ type }) => type === "thinking")) return message;
  // An item id ties a call to the reasoning before it.
  const content = message.content.flatMap((block) =>
    block.type === "thinking" ? [] : [block.type === "toolCall" ? { ...block, itemId: undefined } : block],
  );
  return { ...message, content };
});

/** A reply from before the head of the request changed, which says nothing any more of when tools arrived. */
const underOldHead = memo(
  (message: AssistantMessage): AssistantMessage =>
    message.toolCount === undefined
      ? withoutReasoning(message)
      : { ...withoutReasoning(message), toolCount: undefined },
);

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

/** What the entries after a message have made of it. */
interface Treatment {
  edit?: EntryOf<"contextEdit">;
  stubber?: (message: Message) => Message;
  /** It was written under another head, or after something that is shelved now. Newer models refuse its reasoning. */
  isStale?: boolean;
  isAfterStub?: boolean;
  isUnsigned?: boolean;
}

/** What a branch comes to, for the model. It is carried along as the branch grows, so a turn costs only what it adds. */
export class LiveContext {
  readonly placed: Placed[] = [];
  /** In step with `placed`: with stubs, and less the reasoning that was written under another prefix. */
  readonly forModel: Message[] = [];
  /** The indexes of the messages that are edited or shelved. */
  readonly treated: Set<number> = new Set();
  readonly prefixFrom: number;
  readonly bindsReasoning?: boolean;
  /** The size of the whole by estimate, the last size that the provider counted, and the estimate since that. */
  #estimated: number;
  #counted = 0;
  #sinceCount = 0;
  /** The last reply under this head, and when the provider last read the conversation, for it or for a warming. */
  lastReply?: AssistantMessage;
  usedAt = 0;
  /** What the shelves since the last compaction have taken out. */
  shelvedTokens = 0;
  /** Some stub sends the model to the log. */
  hasAddresses = false;
  /** The index of the first message that has been shelved since that reply. */
  brokenAt?: number;
  #countedUntil = 0;
  #shelvedSinceReply: EntryOf<"shelf">[] = [];
  #sent?: { builder: ContextBuilder; model: ModelSpec; blockImages: boolean; length: number };

  constructor(branch: Branch) {
    const entries = entriesOf(branch);
    this.prefixFrom = branch.prefixFrom;
    this.bindsReasoning = branch.model?.bindsReasoning;
    this.#estimated = fixedTokens(branch);
    const edits = new Map<string, EntryOf<"contextEdit">>();
    const stubbers = new Map<string, { stubber: Treatment["stubber"]; index: number }>();
    entries.forEach((entry, index) => {
      if (entry.type === "contextEdit") edits.set(entry.targetId, entry);
      if (entry.type !== "shelf") return;
      if (entry.clears) stubbers.clear();
      stubbersOf(entry).forEach((stubber, id) => void stubbers.set(id, { stubber, index }));
    });
    const unsignedUntil = entries.findLastIndex((entry) => entry.type === "reasoningDrop" && entry.signatures);
    let afterStubUntil = -1;
    entries.forEach((entry, index) => {
      const shelved = stubbers.get(entry.id);
      afterStubUntil = Math.max(afterStubUntil, shelved?.index ?? -1);
      this.add(entry, {
        edit: edits.get(entry.id),
        stubber: shelved?.stubber,
        isStale: index < branch.prefixFrom,
        isAfterStub: index < afterStubUntil,
        isUnsigned: index < unsignedUntil,
      });
    });
    this.#weighShelves();
  }

  add(entry: Entry, { edit, stubber, isStale, isAfterStub, isUnsigned }: Treatment = {}): void {
    if (entry.type === "usage" && entry.kind === "cache_warm") this.usedAt = entry.at;
    if (entry.type === "shelf" && !isStale) this.#noteShelf(entry);
    const recorded = messageOfEntry(entry);
    if (!recorded || edit?.content === null) return;
    const message = edit ? editedBy(edit)(recorded) : recorded;
    let sent = stubber && !edit ? stubber(message) : message;
    const tokens = messageTokens(sent);
    if (sent.role === "assistant" && isStale) sent = underOldHead(isUnsigned ? withoutSignatures(sent) : sent);
    else if (sent.role === "assistant" && isAfterStub && this.bindsReasoning) sent = withoutReasoning(sent);
    this.hasAddresses ||= stubber !== undefined && JSON.stringify(sent).includes(`read ${LOG_INDEX}`);
    if (edit || stubber) this.treated.add(this.placed.length);
    this.placed.push({ message, entry });
    this.forModel.push(sent);
    this.#estimated += tokens;
    this.#sinceCount += tokens;
    if (message.role !== "assistant" || isStale || !tokens) return;
    this.lastReply = message;
    this.usedAt = Math.max(this.usedAt, message.timestamp);
    this.brokenAt = undefined;
    this.#shelvedSinceReply = [];
    const { input, cacheRead, cacheWrite, output } = message.usage;
    const total = input + cacheRead + cacheWrite + output;
    // A count far below the estimate comes from a server that reports nothing, or that cuts the prompt in silence.
    if (total < this.#leastCredible) return;
    this.#counted = total;
    this.#sinceCount = 0;
    this.#countedUntil = this.placed.length;
  }

  #noteShelf(shelf: EntryOf<"shelf">): void {
    this.shelvedTokens += shelf.tokens;
    this.#shelvedSinceReply.push(shelf);
  }

  /** Only the shelves since the last reply still matter to the cache and to the provider's last count. */
  #weighShelves(): void {
    for (const shelf of this.#shelvedSinceReply)
      for (const index of this.treated) {
        const { entry, message } = this.placed[index] as Placed;
        if (!stubbersOf(shelf).has(entry.id)) continue;
        this.brokenAt = Math.min(index, this.brokenAt ?? index);
        if (index < this.#countedUntil)
          this.#sinceCount -= messageTokens(message) - messageTokens(this.forModel[index] as Message);
      }
  }

  /** A size below this cannot be right. */
  get #leastCredible(): number {
    return Math.ceil(this.#estimated / 3);
  }

  /** The size of the next request: what the provider last counted, and an estimate of what has come since. */
  get size(): { tokens: number; counted: number } {
    if (!this.#counted) return { tokens: this.#estimated, counted: 0 };
    // The provider may have counted what was shelved as far less than the estimate that was taken off for it.
    const least = this.#shelvedSinceReply.length ? this.#leastCredible : 0;
    return { tokens: Math.max(Math.ceil(this.#counted + this.#sinceCount), least), counted: this.#counted };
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
  for (
    ;
    link && !byLastLink.has(link) && link.entry.type !== "contextEdit" && link.entry.type !== "shelf";
    link = link.previous
  )
    newer.push(link.entry);
  let context = link && byLastLink.get(link);
  if (link) byLastLink.delete(link);
  if (context?.prefixFrom !== branch.prefixFrom || context.bindsReasoning !== branch.model?.bindsReasoning)
    context = new LiveContext(branch);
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

import { memo } from "../events/common/memo.ts";
import type { Entry, EntryOf } from "../events/entries.ts";
import { LOG_INDEX } from "../events/log-address.ts";
import type { AssistantMessage, Message, ProviderMessage } from "../events/messages.ts";
import type { ModelSpec } from "../events/model.ts";
import { type Branch, entriesOf } from "./branch.ts";
import { ContextBuilder } from "./context.ts";
import { fixedTokens, messageTokens } from "./estimates.ts";
import { messageOfEntry, reachesModel } from "./messages.ts";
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

/** The last size that the provider counted, the estimate of that same part, and what shelves have since taken from it. */
interface Count {
  readonly tokens: number;
  readonly estimated: number;
  readonly at: number;
  shelved: number;
}

/** A message, what later entries have made of it, and the sums up to it. `at` is an entry's index on the branch. */
interface Slot extends Placed {
  readonly at: number;
  readonly isEdited: boolean;
  shelf?: { at: number; stubber(message: Message): Message };
  /** The latest shelf that has a stub for this message or an earlier one. */
  lastShelfAt: number;
  estimated: number;
  count?: Count;
}

/** A size below this cannot be right. */
function leastCredible(estimated: number): number {
  return Math.ceil(estimated / 3);
}

/** What a branch comes to, for the model. It is carried along as the branch grows, so a turn costs only what it changes. */
export class LiveContext {
  /** In step with `placed`: with stubs, and less the reasoning that was written under another prefix. */
  readonly forModel: Message[] = [];
  /** The indexes of the messages that are edited or shelved. */
  readonly treated: Set<number> = new Set();
  /** For each time that shelves have changed messages of `forModel`, the first of those. */
  readonly revisions: number[] = [];
  /** The last reply under this head, and when the provider last read the conversation, for it or for a warming. */
  lastReply?: AssistantMessage;
  usedAt = 0;
  /** What the shelves since the last compaction have taken out. */
  shelvedTokens = 0;
  /** Some stub sends the model to the log. */
  hasAddresses = false;
  /** The index of the first message that has been shelved since that reply. */
  brokenAt?: number;
  readonly #slots: Slot[] = [];
  readonly #indexes = new Map<string, number>();
  readonly #edits = new Map<string, EntryOf<"contextEdit">>();
  /** What it was made for. It cannot follow a change to any of these. */
  readonly #head: Pick<Branch, "prefixFrom" | "tools"> & Pick<ModelSpec, "bindsReasoning">;
  readonly #fixedTokens: number;
  readonly #unsignedUntil: number;
  #entries = 0;
  #repliedAt: number;
  #sent?: { builder: ContextBuilder; model: ModelSpec; blockImages: boolean };

  constructor(branch: Branch) {
    const entries = entriesOf(branch);
    this.#head = { prefixFrom: branch.prefixFrom, tools: branch.tools, bindsReasoning: branch.model?.bindsReasoning };
    this.#repliedAt = branch.prefixFrom - 1;
    this.#fixedTokens = fixedTokens(branch);
    this.#unsignedUntil = entries.findLastIndex((entry) => entry.type === "reasoningDrop" && entry.signatures);
    for (const entry of entries) if (entry.type === "contextEdit") this.#edits.set(entry.targetId, entry);
    this.add(entries);
  }

  get placed(): readonly Placed[] {
    return this.#slots;
  }

  fits({ prefixFrom, tools, model }: Branch): boolean {
    const head = this.#head;
    return head.prefixFrom === prefixFrom && head.tools === tools && head.bindsReasoning === model?.bindsReasoning;
  }

  /** Takes the next entries of a branch that it fits, among which there is no edit. */
  add(entries: readonly Entry[]): void {
    let firstShelved = Infinity;
    for (const entry of entries) {
      const at = this.#entries++;
      if (entry.type === "usage" && entry.kind === "cache_warm") this.usedAt = entry.at;
      else if (entry.type === "shelf") firstShelved = Math.min(firstShelved, this.#shelve(entry, at));
      else this.#place(entry, at);
    }
    if (firstShelved < this.forModel.length) {
      this.forModel.length = firstShelved;
      this.revisions.push(firstShelved);
      this.#sent?.builder.rewind(firstShelved);
    }
    while (this.forModel.length < this.#slots.length) this.#treat(this.forModel.length);
    if (firstShelved < Infinity) this.#weighShelves();
  }

  #place(entry: Entry, at: number): void {
    const recorded = messageOfEntry(entry);
    const edit = this.#edits.get(entry.id);
    if (!recorded || edit?.content === null) return;
    const message = edit ? editedBy(edit)(recorded) : recorded;
    this.#indexes.set(entry.id, this.#slots.length);
    this.#slots.push({ message, entry, at, isEdited: edit !== undefined, lastShelfAt: -1, estimated: 0 });
    if (!this.#isCounted(message, at)) return;
    this.lastReply = message;
    this.#repliedAt = at;
    this.usedAt = Math.max(this.usedAt, message.timestamp);
    this.brokenAt = undefined;
  }

  /** Whether this is a reply to the present prefix, whose usage says something about the next request. */
  #isCounted(message: Message, at: number): message is AssistantMessage {
    return message.role === "assistant" && at >= this.#head.prefixFrom && reachesModel(message);
  }

  /** Returns the index of the first message that it has a stub for. */
  #shelve(shelf: EntryOf<"shelf">, at: number): number {
    if (shelf.clears) for (const slot of this.#slots) slot.shelf = undefined;
    if (at >= this.#head.prefixFrom) this.shelvedTokens += shelf.tokens;
    let first = Infinity;
    stubbersOf(shelf).forEach((stubber, id) => {
      const index = this.#indexes.get(id);
      if (index === undefined) return;
      (this.#slots[index] as Slot).shelf = { at, stubber };
      first = Math.min(first, index);
    });
    return first;
  }

  /** Works out what is sent of a message. All before it must be done. */
  #treat(index: number): void {
    const slot = this.#slots[index] as Slot;
    const before = this.#slots[index - 1];
    const { message, at, isEdited, shelf } = slot;
    let sent = shelf && !isEdited ? shelf.stubber(message) : message;
    slot.lastShelfAt = Math.max(before?.lastShelfAt ?? -1, shelf?.at ?? -1);
    slot.estimated = (before?.estimated ?? this.#fixedTokens) + messageTokens(sent);
    slot.count = before?.count;
    if (this.#isCounted(message, at)) {
      const { input, cacheRead, cacheWrite, output } = message.usage;
      const tokens = input + cacheRead + cacheWrite + output;
      // A count far below the estimate comes from a server that reports nothing, or that cuts the prompt in silence.
      if (tokens >= leastCredible(slot.estimated)) slot.count = { tokens, estimated: slot.estimated, at, shelved: 0 };
    }
    // Newer models refuse reasoning that was written under another head, or after something that is shelved now.
    if (sent.role === "assistant" && at < this.#head.prefixFrom)
      sent = underOldHead(at < this.#unsignedUntil ? withoutSignatures(sent) : sent);
    else if (sent.role === "assistant" && at < slot.lastShelfAt && this.#head.bindsReasoning)
      sent = withoutReasoning(sent);
    this.hasAddresses ||= shelf !== undefined && JSON.stringify(sent).includes(`read ${LOG_INDEX}`);
    if (isEdited || shelf) this.treated.add(index);
    this.forModel.push(sent);
  }

  /** A shelf still matters to the cache until the next reply, and to the provider's last count until the next count. */
  #weighShelves(): void {
    const count = this.#slots.at(-1)?.count;
    if (count) count.shelved = 0;
    this.#slots.forEach(({ message, at, shelf }, index) => {
      if (!shelf) return;
      if (shelf.at > this.#repliedAt) this.brokenAt = Math.min(index, this.brokenAt ?? index);
      if (count && at <= count.at && shelf.at > count.at)
        count.shelved += messageTokens(message) - messageTokens(this.forModel[index] as Message);
    });
  }

  /** The size of the next request: what the provider last counted, and an estimate of what has come since. */
  get size(): { tokens: number; counted: number } {
    const { estimated = this.#fixedTokens, count } = this.#slots.at(-1) ?? {};
    if (!count) return { tokens: estimated, counted: 0 };
    const tokens = Math.ceil(count.tokens + estimated - count.estimated - count.shelved);
    // The provider may have counted what was shelved as far less than the estimate that was taken off for it.
    return { tokens: Math.max(tokens, leastCredible(estimated)), counted: count.tokens };
  }

  providerMessages(model: ModelSpec, blockImages: boolean): ProviderMessage[] {
    if (this.#sent?.model !== model || this.#sent.blockImages !== blockImages)
      this.#sent = { builder: new ContextBuilder(model, blockImages), model, blockImages };
    const { builder } = this.#sent;
    for (const message of this.forModel.slice(builder.length)) builder.add(message);
    return builder.messages();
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
  if (context?.fits(branch) && !newer.length) return context;
  if (link) byLastLink.delete(link);
  if (context?.fits(branch)) context.add(newer.reverse());
  else context = new LiveContext(branch);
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

import type { ProviderMessage } from "../../events/messages.ts";
import type { ModelRequest, ModelSpec } from "../../events/model.ts";
import { fitImages, type ImageLimits } from "./images.ts";

/** Messages that an API wants together: by default one message, or all the results of one reply. */
export interface Group {
  readonly messages: readonly [ProviderMessage, ...ProviderMessage[]];
  readonly previous: ProviderMessage | undefined;
  readonly model: ModelSpec;
}

/** How one API lays out a conversation. */
export interface Layout {
  /** The body's field that lists the messages. */
  readonly field: string;
  readonly images: ImageLimits;
  joins?(before: ProviderMessage, after: ProviderMessage): boolean;
  /** A group's items in that list. They may depend on nothing but the group, as their bytes are kept. */
  items(group: Group): unknown[];
}

/** All that stands around the conversation. Unless a request has no tools, this may not depend on its messages. */
export interface Frame {
  /** Every field but the list of messages. */
  fields: Record<string, unknown>;
  /** What stands in the list before the conversation. */
  leading?: unknown[];
  /** The items of a group that gets a cache marker, if the request has markers. */
  marked?(group: Group): unknown[];
}

export type BodyEncoder = (request: ModelRequest) => Uint8Array[];

/** A frame as it is sent, and the request that it was made for. */
interface Opening {
  request: ModelRequest;
  bytes: Buffer;
  hasLeading: boolean;
  marked: Frame["marked"];
}

/** A cache marker finds an earlier entry only within 20 blocks. */
const LOOKBACK_BLOCKS = 16;
const CLOSING = Buffer.from("]}");

const joinsResults = (before: ProviderMessage, after: ProviderMessage): boolean =>
  before.role === "toolResult" && after.role === "toolResult";

/** Each item with a comma before it. */
const listed = (items: unknown[]): string => (items.length === 0 ? "" : `,${JSON.stringify(items).slice(1, -1)}`);

/** The bytes of a conversation so far. They are only ever added to, as a request in flight may still be sending them. */
class Transcript {
  readonly model: ModelSpec;
  messages: ProviderMessage[] = [];
  opening?: Opening;
  /** The length of the bytes after each message that ends a group. */
  #ends: (number | undefined)[] = [];
  #buffer: Buffer = Buffer.alloc(0);
  #length = 0;

  constructor(model: ModelSpec) {
    this.model = model;
  }

  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  /** Goes back to the first `count` messages, which must end a group. */
  rewind(count: number): void {
    if (count === this.messages.length) return;
    this.messages.length = count;
    this.#ends.length = count;
    this.#length = this.#ends.at(-1) ?? 0;
    // With no room left, the next addition moves to a new buffer.
    this.#buffer = this.bytes;
  }

  add(messages: readonly ProviderMessage[], json: string): void {
    const length = this.#length + Buffer.byteLength(json);
    if (length > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(length * 2);
      larger.set(this.bytes);
      this.#buffer = larger;
    }
    this.#length += this.#buffer.write(json, this.#length);
    this.messages.push(...messages);
    this.#ends[this.messages.length - 1] = this.#length;
  }
}

/** Where the groups with a cache marker end: the last, and the end of the request before if that is far behind. */
function markedEnds(messages: readonly ProviderMessage[]): number[] {
  const reply = messages.findLastIndex((message) => message.role === "assistant");
  const blocks = messages.slice(reply).reduce((sum, message) => sum + message.content.length, 0);
  return reply > 0 && blocks > LOOKBACK_BLOCKS ? [reply, messages.length] : [messages.length];
}

/** Whether two requests differ in their messages alone, and have tools. */
export function hasSameFrame(before: ModelRequest, after: ModelRequest): boolean {
  const fields = Object.keys({ ...before, ...after }) as (keyof ModelRequest)[];
  return after.tools.length > 0 && fields.every((field) => field === "messages" || before[field] === after[field]);
}

/** Makes request bodies for one API. A request that extends the one before encodes only its new messages. */
export function bodyEncoder(layout: Layout, frameOf: (request: ModelRequest) => Frame): BodyEncoder {
  const transcripts = new WeakMap<ProviderMessage, Transcript>();
  const joins = layout.joins ?? joinsResults;

  function transcriptOf(first: ProviderMessage | undefined, model: ModelSpec): Transcript {
    const known = first && transcripts.get(first);
    if (known && (known.model === model || JSON.stringify(known.model) === JSON.stringify(model))) return known;
    const transcript = new Transcript(model);
    if (first) transcripts.set(first, transcript);
    return transcript;
  }

  function openingOf(request: ModelRequest, known: Opening | undefined): Opening {
    if (known && hasSameFrame(known.request, request)) return known;
    const { fields, leading = [], marked } = frameOf(request);
    const { [layout.field]: _overridden, ...others } = fields;
    const text = JSON.stringify({ ...others, [layout.field]: leading }).slice(0, -CLOSING.length);
    return { request, bytes: Buffer.from(text), hasLeading: leading.length > 0, marked };
  }

  return (request) => {
    const { model, messages: given } = request;
    const messages = model.input.includes("image") ? fitImages(given, layout.images) : given;
    const isInsideGroup = (list: readonly ProviderMessage[], at: number): boolean => {
      const [before, after] = [list[at - 1], list[at]];
      return before !== undefined && after !== undefined && joins(before, after);
    };
    const transcript = transcriptOf(messages[0], model);
    transcript.opening = openingOf(request, transcript.opening);
    const { bytes, hasLeading, marked } = transcript.opening;
    const marks = marked ? markedEnds(messages) : [];
    const firstMark = marks[0] ?? Infinity;

    let start = 0;
    const reusable = Math.min(messages.length, firstMark - 1);
    while (start < reusable && messages[start] === transcript.messages[start]) start++;
    while (isInsideGroup(messages, start) || isInsideGroup(transcript.messages, start)) start--;
    transcript.rewind(start);

    let tail = "";
    for (let end = start + 1; end <= messages.length; end++) {
      if (isInsideGroup(messages, end)) continue;
      const members = messages.slice(start, end) as [ProviderMessage];
      const group = { messages: members, previous: messages[start - 1], model };
      const json = listed(marked && marks.includes(end) ? marked(group) : layout.items(group));
      if (end < firstMark) transcript.add(members, json);
      else tail += json;
      start = end;
    }

    const list = [transcript.bytes, Buffer.from(tail)].filter((part) => part.length > 0);
    if (!hasLeading && list[0]) list[0] = list[0].subarray(",".length);
    return [bytes, ...list, CLOSING];
  };
}

import { dequal } from "dequal/lite";
import type { ProviderMessage } from "../../events/messages.ts";
import type { ModelRequest, ModelSpec } from "../../events/model.ts";
import { amended, type Change } from "./amendments.ts";
import { markEnd, rollingMarks } from "./cache-marks.ts";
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
  /** The service marks the end of each request itself. */
  marksItself?: boolean;
  /** The items that tell of a change in mid-conversation. */
  changed?(change: Change): unknown[];
}

export type BodyEncoder = (request: ModelRequest) => Uint8Array[];

/** A frame as it is sent, and the request that it was made for. */
interface Opening {
  request: ModelRequest;
  bytes: Buffer;
  hasLeading: boolean;
  frame: Frame;
}

/** JSON that is sent in place of the messages from `start` up to `end`, which may be none. */
interface Patch {
  start: number;
  end: number;
  json: string;
}

/** A group's messages, and their items as they are sent. */
interface Encoded {
  messages: readonly ProviderMessage[];
  json: string;
}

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

  /** The bytes of whole groups. */
  between(start: number, end: number): Buffer {
    return this.#buffer.subarray(this.#ends[start - 1] ?? 0, this.#ends[end - 1] ?? 0);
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

  add(groups: readonly Encoded[]): void {
    const length = groups.reduce((sum, { json }) => sum + Buffer.byteLength(json), this.#length);
    if (length > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(length * 2);
      larger.set(this.bytes);
      this.#buffer = larger;
    }
    for (const { messages, json } of groups) {
      this.#length += this.#buffer.write(json, this.#length);
      this.messages.push(...messages);
      this.#ends[this.messages.length - 1] = this.#length;
    }
  }
}

/** Whether two requests have the same frame, as far as can be told at once. */
export function hasSameFrame(before: ModelRequest, after: ModelRequest): boolean {
  const fields = Object.keys({ ...before, ...after }) as (keyof ModelRequest)[];
  const isSame = (field: keyof ModelRequest): boolean =>
    field === "messages" ||
    before[field] === after[field] ||
    ((field === "amendments" || field === "cacheMarks") && dequal(before[field], after[field]));
  return after.tools.length > 0 && fields.every(isSame);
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

  function openingOf(request: ModelRequest, head: ModelRequest, known: Opening | undefined): Opening {
    if (known && hasSameFrame(known.request, request)) return known;
    const frame = frameOf(head);
    const { fields, leading = [] } = frame;
    const { [layout.field]: _overridden, ...others } = fields;
    const text = JSON.stringify({ ...others, [layout.field]: leading }).slice(0, -CLOSING.length);
    return { request, bytes: Buffer.from(text), hasLeading: leading.length > 0, frame };
  }

  function isInsideGroup(list: readonly ProviderMessage[], at: number): boolean {
    const [before, after] = [list[at - 1], list[at]];
    return before !== undefined && after !== undefined && joins(before, after);
  }

  function groupStart(messages: readonly ProviderMessage[], end: number): number {
    let start = end - 1;
    while (isInsideGroup(messages, start)) start--;
    return start;
  }

  function groupOf(messages: readonly ProviderMessage[], start: number, end: number, model: ModelSpec): Group {
    return { messages: messages.slice(start, end) as [ProviderMessage], previous: messages[start - 1], model };
  }

  /** Makes the transcript hold the first `count` messages. */
  function advance(transcript: Transcript, messages: readonly ProviderMessage[], count: number): void {
    let start = 0;
    while (start < count && messages[start] === transcript.messages[start]) start++;
    while (isInsideGroup(messages, start) || isInsideGroup(transcript.messages, start)) start--;
    transcript.rewind(start);
    const added: Encoded[] = [];
    for (let end = start + 1; end <= count; end++) {
      if (isInsideGroup(messages, end)) continue;
      const group = groupOf(messages, start, end, transcript.model);
      added.push({ messages: group.messages, json: listed(layout.items(group)) });
      start = end;
    }
    transcript.add(added);
  }

  return (request) => {
    const { model, messages: given, cacheMarks = [] } = request;
    const messages = model.input.includes("image") ? fitImages(given, layout.images) : given;
    const { head, changes } = amended(request);
    const transcript = transcriptOf(messages[0], model);
    transcript.opening = openingOf(request, head, transcript.opening);
    const { bytes, hasLeading, frame } = transcript.opening;
    const { marked, marksItself, changed } = frame;

    // Markers move from request to request, so they are laid over the transcript, which stays as it is.
    const patches: Patch[] = [];
    if (changed)
      for (const [at, change] of changes) patches.push({ start: at, end: at, json: listed(changed(change)) });
    if (marked) {
      const asked = cacheMarks
        .slice(0, 2)
        .map((index) => markEnd(messages, index, (at) => isInsideGroup(messages, at)));
      // With the system prompt's, there may be four.
      for (const end of new Set([
        ...asked,
        ...(marksItself ? [] : rollingMarks(messages, changes).slice(asked.length - 3)),
      ])) {
        const start = groupStart(messages, end);
        if (end > 0) patches.push({ start, end, json: listed(marked(groupOf(messages, start, end, model))) });
      }
    }
    patches.sort((a, b) => a.start - b.start || a.end - b.end);
    advance(transcript, messages, patches.find(({ end }) => end === messages.length)?.start ?? messages.length);

    const parts: Buffer[] = [];
    let done = 0;
    for (const { start, end, json } of patches) {
      if (start > done) parts.push(transcript.between(done, start));
      parts.push(Buffer.from(json));
      done = end;
    }
    if (done < messages.length) parts.push(transcript.between(done, messages.length));
    const list = parts.filter((part) => part.length > 0);
    if (!hasLeading && list[0]) list[0] = list[0].subarray(",".length);
    return [bytes, ...list, CLOSING];
  };
}

import { shortId } from "../events/common/hash.ts";
import { memo } from "../events/common/memo.ts";
import { asContent, toolCallsOf } from "../events/content.ts";
import type {
  AssistantMessage,
  BashExecutionMessage,
  Content,
  Message,
  ProviderMessage,
  ToolCall,
  ToolResultMessage,
  UserMessage,
} from "../events/messages.ts";
import type { ModelSpec } from "../events/model.ts";
import { LOST_RESULT } from "./drafts.ts";
import { reachesModel } from "./messages.ts";

const NO_OUTPUT = "(no output)";
const NO_IMAGES = "(An image was left out here, because this model is not shown images.)";
const GO_ON: UserMessage = { role: "user", content: asContent("Continue."), timestamp: 0 };

function shellText({ command, output, exitCode, cancelled, fullOutputPath }: BashExecutionMessage): string {
  const notes = [
    cancelled ? "It was cancelled." : exitCode ? `It exited with code ${exitCode}.` : "",
    fullOutputPath ? `Only the end is shown. Full output: ${fullOutputPath}` : "",
  ];
  return [`Ran \`${command}\`\n${output ? `\`\`\`\n${output}\n\`\`\`` : NO_OUTPUT}`, ...notes.filter(Boolean)].join(
    "\n\n",
  );
}

/** What the model reads for a message that is neither its own nor a tool's. */
export function userContent(message: Exclude<Message, AssistantMessage | ToolResultMessage>): Content {
  switch (message.role) {
    case "user":
    case "custom":
      return asContent(message.content);
    case "bashExecution":
      return asContent(shellText(message));
    case "compactionSummary":
      return asContent(
        `This summary stands for the earlier part of the conversation.\n\n<summary>\n${message.summary}\n</summary>`,
      );
    case "branchSummary":
      return asContent(
        `The user tried another way from here, and came back. This is what happened there.\n\n<summary>\n${message.summary}\n</summary>`,
      );
  }
}

/** JSON writes a surrogate as an escape only if it is alone. */
const ESCAPE = /\\(?:ud[89a-f]..|.)/g;

function wellFormed<Value>(value: Value): Value {
  const json = JSON.stringify(value);
  return json.includes("\\ud")
    ? JSON.parse(json.replace(ESCAPE, (found) => (found.length > 2 ? "\ufffd" : found)))
    : value;
}

function fitContent(content: Content, seesImages: boolean): Content {
  return content.flatMap((block): Content => {
    if (block.type === "image") return seesImages ? [block] : asContent(NO_IMAGES);
    return block.text.trim() ? asContent(block.text.toWellFormed()) : [];
  });
}

/** Reasoning, signatures and ids go back only to the model that made them. */
function fitReply(message: AssistantMessage, model: ModelSpec): AssistantMessage {
  const isOwn = message.model === model.id && message.provider === model.provider && message.api === model.api;
  const content = message.content.flatMap((block): AssistantMessage["content"] => {
    switch (block.type) {
      case "thinking":
        return isOwn && (block.thinkingSignature || block.thinking.trim()) ? [wellFormed(block)] : [];
      case "text":
        if (isOwn && block.textSignature) return [wellFormed(block)];
        return block.text.trim() ? asContent(block.text.toWellFormed()).filter((text) => text.type === "text") : [];
      case "toolCall": {
        if (!block.id || !block.name) return [];
        const name = block.name.replace(/[^\w-]/g, "_").slice(0, 64);
        return [
          wellFormed(
            isOwn ? { ...block, name } : { type: "toolCall", id: shortId(block.id), name, arguments: block.arguments },
          ),
        ];
      }
      default:
        return [];
    }
  });
  const saysSomething = content.some(
    (block) => block.type === "toolCall" || (block.type === "text" && block.text.trim()),
  );
  return { ...message, content: saysSomething ? content : [] };
}

function fitMessage(message: Message, model: ModelSpec, seesImages: boolean): ProviderMessage {
  if (message.role === "assistant") return fitReply(message, model);
  if (message.role !== "toolResult") {
    return { role: "user", content: fitContent(userContent(message), seesImages), timestamp: message.timestamp };
  }
  const { toolCallId, toolName, isError, timestamp } = message;
  const content = fitContent(message.content, seesImages);
  return {
    role: "toolResult",
    toolCallId,
    toolName,
    content: content.length ? content : asContent(NO_OUTPUT),
    isError,
    timestamp,
  };
}

const fitters = memo((model: ModelSpec) => ({
  withImages: memo((message: Message) => fitMessage(message, model, true)),
  withoutImages: memo((message: Message) => fitMessage(message, model, false)),
}));

/** The calls of a reply as they were recorded, in step with those that `fitReply` keeps. */
const recordedCalls = memo((message: AssistantMessage) => toolCallsOf(message).filter(({ id, name }) => id && name));
const sentCalls = memo(toolCallsOf);

/** A copy under other ids, which keeps its identity for as long as the ids stay the same. */
const copies = memo((_message: ProviderMessage) => new Map<string, ProviderMessage>());

function copyOf<Kind extends ProviderMessage>(message: Kind, key: string, make: () => Kind): Kind {
  const known = copies(message);
  if (!known.has(key)) known.set(key, make());
  return known.get(key) as Kind;
}

function withUniqueIds(reply: AssistantMessage, used: Set<string>): AssistantMessage {
  let changed = false;
  const ids = sentCalls(reply).map(({ id }) => {
    let unique = id;
    while (used.has(unique)) unique = shortId(`${unique} ${used.size}`);
    used.add(unique);
    changed ||= unique !== id;
    return unique;
  });
  if (!changed) return reply;
  return copyOf(reply, ids.join(), () => ({
    ...reply,
    content: reply.content.map((block) =>
      block.type === "toolCall" ? { ...block, id: ids.shift() as string } : block,
    ),
  }));
}

const lostResult = memo(
  ({ id, name }: ToolCall): ToolResultMessage => ({
    role: "toolResult",
    toolCallId: id,
    toolName: name,
    content: asContent(LOST_RESULT),
    isError: true,
    timestamp: 0,
  }),
);

function resultFor(call: ToolCall, result: ToolResultMessage | undefined): ToolResultMessage {
  if (!result) return lostResult(call);
  if (result.toolCallId === call.id && result.toolName === call.name) return result;
  return copyOf(result, call.id, () => ({ ...result, toolCallId: call.id, toolName: call.name }));
}

/** A reply's calls as they were recorded and as they are sent, and how many messages were given and settled with it. */
interface Answered {
  length: number;
  settled: number;
  recorded: ToolCall[];
  calls: ToolCall[];
}

const BEFORE_ANY_REPLY: Answered = { length: 0, settled: 0, recorded: [], calls: [] };

/**
 * The one place where a conversation becomes a request's messages, valid whatever came before:
 * - only the three roles, starting with the user and never ending with the model;
 * - each call has a unique id and exactly one result, directly after it, and no result lacks its call;
 * - no failed reply, empty message, blank block or lone surrogate, and nothing that this model cannot read.
 */
export class ContextBuilder {
  readonly #fitted: (message: Message) => ProviderMessage;
  readonly #usedIds = new Set<string>();
  /** Up to the last reply. Its results, and what the user said meanwhile, may still be incomplete. */
  readonly #settled: ProviderMessage[] = [];
  readonly #replies: Answered[] = [];
  #results: (ToolResultMessage | undefined)[] = [];
  #held: UserMessage[] = [];
  /** How many messages it has been given. */
  length = 0;

  constructor(model: ModelSpec, blockImages: boolean) {
    this.#fitted = fitters(model)[!blockImages && model.input.includes("image") ? "withImages" : "withoutImages"];
  }

  add(message: Message): void {
    this.length++;
    const next = reachesModel(message) ? this.#fitted(message) : undefined;
    if (!next?.content.length) return;
    if (next.role === "user") this.#held.push(next);
    else if (next.role === "toolResult") {
      const { recorded } = this.#lastReply;
      const index = recorded.findIndex(({ id }, at) => id === next.toolCallId && !this.#results[at]);
      if (index >= 0) this.#results[index] = next;
    } else {
      const reply = withUniqueIds(next, this.#usedIds);
      for (const answer of this.#sinceReply()) this.#settled.push(answer);
      const settled = this.#settled.push(reply);
      const recorded = recordedCalls(message as AssistantMessage);
      this.#replies.push({ length: this.length, settled, recorded, calls: sentCalls(reply) });
      this.#results = [];
      this.#held = [];
    }
  }

  /** Goes back to the last reply among the first `length` messages. */
  rewind(length: number): void {
    while (this.#lastReply.length > length)
      for (const { id } of this.#replies.pop()?.calls ?? []) this.#usedIds.delete(id);
    this.length = this.#lastReply.length;
    this.#settled.length = this.#lastReply.settled;
    this.#results = [];
    this.#held = [];
  }

  get #lastReply(): Answered {
    return this.#replies.at(-1) ?? BEFORE_ANY_REPLY;
  }

  messages(): ProviderMessage[] {
    return this.#settled.concat(this.#sinceReply());
  }

  /** Never empty, since the model only speaks after someone else has. */
  #sinceReply(): ProviderMessage[] {
    const messages: ProviderMessage[] = this.#lastReply.calls.map((call, at) => resultFor(call, this.#results[at]));
    for (const message of this.#held) messages.push(message);
    return messages.length ? messages : [GO_ON];
  }
}

export function toProviderMessages(
  messages: readonly Message[],
  model: ModelSpec,
  blockImages: boolean = false,
): ProviderMessage[] {
  const builder = new ContextBuilder(model, blockImages);
  for (const message of messages) builder.add(message);
  return builder.messages();
}

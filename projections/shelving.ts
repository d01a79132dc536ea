// What may leave the model's context for the log, and what that would save and cost. The trace chart decides.
import { memo } from "../events/common/memo.ts";
import { plural } from "../events/common/wording.ts";
import { textOf, toolCallsOf } from "../events/content.ts";
import { compactionBudget } from "../events/default-policy.ts";
import type { Stub } from "../events/entries.ts";
import type { Bulk, EventOf } from "../events/events.ts";
import { addressOf, isLogAddress, stubText } from "../events/log-address.ts";
import type { AssistantMessage, Message, ToolCall } from "../events/messages.ts";
import type { ModelSpec } from "../events/model.ts";
import { cachedUntil, pricesOf } from "./cache.ts";
import { fixedTokens, messageTokens, textTokens } from "./estimates.ts";
import { type LiveContext, liveContext, type Placed } from "./live-context.ts";
import { reachesModel } from "./messages.ts";
import type { SessionState } from "./state.ts";
import { contextTokens } from "./tokens.ts";

const STUB_TOKENS = 20;
/** Results that the model has yet to see may take this share of the room, and after an overflow, of the request. */
const UNSEEN_SHARE = 0.6;
const UNSEEN_SHARE_AFTER_OVERFLOW = 0.25;
const SHORTEST_RESULT_TOKENS = 250;
const INSTRUCTIONS = /(SKILL|AGENTS|CLAUDE)\.md\b|\bskills[\\/][^"]*\.md\b/;

/** Whether a call's result is something that the model must go on following. */
export const loadsInstructions: (call: ToolCall) => boolean = memo(({ arguments: args }: ToolCall) =>
  Object.values(args).some((value) => typeof value === "string" && value.length < 500 && INSTRUCTIONS.test(value)),
);

/** A result, or with `at`, a string in a reply's calls. */
interface Piece {
  at?: string[];
  tokens: number;
  text: string;
  hasImage?: boolean;
}

function stringsIn(value: unknown, at: string[]): Piece[] {
  if (typeof value === "string") return [{ at, tokens: textTokens(value), text: value }];
  return typeof value === "object" && value
    ? Object.entries(value).flatMap(([name, inner]) => stringsIn(inner, [...at, name]))
    : [];
}

const piecesOf = memo((message: Message): Piece[] => {
  if (message.role === "toolResult") {
    const hasImage = message.content.some(({ type }) => type === "image");
    return [{ tokens: messageTokens(message), text: textOf(message.content), hasImage }];
  }
  if (message.role === "bashExecution") return [{ tokens: textTokens(message.output), text: message.output }];
  if (message.role !== "assistant") return [];
  return message.content.flatMap((block, index) =>
    block.type === "toolCall" ? stringsIn(block.arguments, [`${index}`]) : [],
  );
});

const callsOf = memo(toolCallsOf);
const keyOf = memo(({ name, arguments: args }: ToolCall) => name + JSON.stringify(args));

/** A piece that is still sent whole. `reply` counts the replies up to its message. */
interface Candidate extends Piece {
  index: number;
  reply: number;
}

/** The candidates of a context, oldest first. What has been edited or shelved stays as it is. */
class Scan {
  candidates: Candidate[] = [];
  readonly leastTokens: number;
  /** For each message so far: the replies up to it, and the calls of the last. */
  readonly #turns: { replies: number; calls: ToolCall[] }[] = [];
  /** The index of the first shelved result of each call. */
  readonly #shelvedCalls = new Map<string, number>();
  #revisions = 0;

  constructor(leastTokens: number) {
    this.leastTokens = leastTokens;
  }

  get replies(): number {
    return this.#turns.at(-1)?.replies ?? 0;
  }

  catchUp({ placed, treated, revisions }: LiveContext): void {
    for (; this.#revisions < revisions.length; this.#revisions++) {
      this.#turns.splice(revisions[this.#revisions] as number);
      this.candidates = this.candidates.filter(({ index }) => index < this.#turns.length);
    }
    for (let index = this.#turns.length; index < placed.length; index++)
      this.#add((placed[index] as Placed).message, index, treated.has(index));
  }

  #add(message: Message, index: number, isTreated: boolean): void {
    let { replies = 0, calls = [] } = this.#turns.at(-1) ?? {};
    if (message.role === "assistant" && reachesModel(message)) {
      calls = callsOf(message);
      if (!calls.length || !calls.every((call) => this.#fetchesAgain(call, index))) replies++;
    }
    this.#turns.push({ replies, calls });
    const call = message.role === "toolResult" && calls.find(({ id }) => id === message.toolCallId);
    if (call && isTreated && !this.#wasShelved(call, index)) this.#shelvedCalls.set(keyOf(call), index);
    if (isTreated || !reachesModel(message) || messageTokens(message) < this.leastTokens) return;
    if (call && loadsInstructions(call)) return;
    for (const piece of piecesOf(message))
      if (piece.tokens >= this.leastTokens) this.candidates.push({ ...piece, index, reply: replies });
  }

  /** A turn that only gets something back must not push the work in hand out in its turn. */
  #fetchesAgain(call: ToolCall, index: number): boolean {
    return isLogAddress(String(call.arguments.path)) || this.#wasShelved(call, index);
  }

  #wasShelved(call: ToolCall, before: number): boolean {
    return (this.#shelvedCalls.get(keyOf(call)) ?? before) < before;
  }
}

const scans = new WeakMap<LiveContext, Scan>();

function scanOf({ branch }: SessionState, leastTokens: number): Scan {
  const context = liveContext(branch);
  const known = scans.get(context);
  const scan = known?.leastTokens === leastTokens ? known : new Scan(leastTokens);
  scans.set(context, scan);
  scan.catchUp(context);
  return scan;
}

function shelvingOf({ activity: { policy } }: SessionState): SessionState["activity"]["policy"]["shelving"] {
  return policy.canRecall ? policy.shelving : undefined;
}

function oldBulkOf(state: SessionState): Candidate[] {
  const shelving = shelvingOf(state);
  if (!shelving) return [];
  const { candidates, replies } = scanOf(state, shelving.leastTokens);
  return candidates.filter(({ reply }) => replies - reply >= shelving.keepTurns);
}

function savedBy(pieces: readonly Piece[]): number {
  return pieces.reduce((sum, { tokens }) => sum + Math.max(0, tokens - STUB_TOKENS), 0);
}

export function bulkOf(state: SessionState, model: ModelSpec): Bulk | undefined {
  const old = oldBulkOf(state);
  if (!old[0]) return undefined;
  const { policy } = state.activity;
  const { keepTurns = 0, leastTokens = 0 } = policy.shelving ?? {};
  const { replies } = scanOf(state, leastTokens);
  const { read, write, output } = pricesOf(model, policy);
  const { forModel } = liveContext(state.branch);
  const cached = forModel.slice(
    old[0].index,
    forModel.findLastIndex(({ role }) => role === "assistant"),
  );
  const tokens = savedBy(old);
  const rest = cached.reduce((sum, message) => sum + messageTokens(message), 0) - tokens;
  // Reasoning after the first stub is lost. That of the last turns since the user spoke may have to be done again.
  const recent: AssistantMessage[] = [];
  for (let index = forModel.length - 1; index >= 0 && recent.length < keepTurns; index--) {
    const message = forModel[index] as Message;
    if (message.role === "user") break;
    if (message.role === "assistant") recent.push(message);
  }
  const thought = recent
    .flatMap(({ content }) => content)
    .reduce((sum, block) => sum + (block.type === "thinking" ? textTokens(block.thinking) : 0), 0);
  return {
    tokens,
    carriedCost: read * old.reduce((sum, piece) => sum + savedBy([piece]) * (replies - piece.reply - keepTurns + 1), 0),
    rewriteCost: Math.max(0, rest) * (write - read) + thought * output,
    cachedUntil: cachedUntil(state.branch, model, policy),
  };
}

/** The results since the last reply, and how many tokens each may keep if they are too large together. */
function unseenOf(state: SessionState, model: ModelSpec, overflowed: boolean): { unseen: Placed[]; each?: number } {
  const { placed, treated } = liveContext(state.branch);
  const from = placed.findLastIndex(({ message }) => message.role === "assistant" && reachesModel(message)) + 1;
  const unseen = placed
    .slice(from)
    .filter(({ message }, index) => message.role === "toolResult" && !treated.has(from + index));
  const { thresholdTokens } = compactionBudget(state.activity.policy.compaction, model.contextWindow);
  let room = (thresholdTokens - fixedTokens(state.branch)) * UNSEEN_SHARE;
  if (overflowed) room = Math.min(room, contextTokens(state.branch).tokens * UNSEEN_SHARE_AFTER_OVERFLOW);
  // The small ones stay whole, and the others share what is left.
  const sizes = unseen.map(({ message }) => messageTokens(message)).sort((a, b) => a - b);
  for (const [index, size] of sizes.entries()) {
    const each = Math.max(room / (sizes.length - index), SHORTEST_RESULT_TOKENS);
    if (size > each) return { unseen, each };
    room -= size;
  }
  return { unseen };
}

export function isStranded({ branch, activity }: SessionState): boolean {
  return !activity.policy.canRecall && liveContext(branch).hasAddresses;
}

export function isFlooded(state: SessionState, model: ModelSpec): boolean {
  return unseenOf(state, model, false).each !== undefined;
}

function shortened({ entry: { id }, message }: Placed, keptTokens: number, canRecall: boolean = false): Stub {
  const whole = piecesOf(message)[0]?.text ?? "";
  const start = whole.slice(0, Math.floor((whole.length * (keptTokens - 2 * STUB_TOKENS)) / messageTokens(message)));
  const head = start.includes("\n") ? start.slice(0, start.lastIndexOf("\n")) : start;
  const rest = start.includes("\n") ? ` with offset=${head.split("\n").length + 1}.` : `/@${head.length}`;
  const way = canRecall ? `For the rest, read ${addressOf({ id })}${rest}` : "Ask for less at a time.";
  return { id, shortens: true, text: `${head}\n\n[Shortened to fit the context. ${way}]` };
}

function sizeOf({ text, hasImage }: Piece): string {
  if (hasImage) return "an image";
  return text.includes("\n") ? plural(text.split("\n").length, "line") : plural(text.length, "character");
}

/** Arguments of the last reply that fill much of a request which was too large. No summary can take them out. */
function oversizedIn(state: SessionState, tokensBefore: number): Candidate[] {
  const context = liveContext(state.branch);
  const last = context.placed.findLastIndex(({ message }) => message.role === "assistant" && reachesModel(message));
  const leastTokens = Math.max(tokensBefore * UNSEEN_SHARE_AFTER_OVERFLOW, 4 * SHORTEST_RESULT_TOKENS);
  return scanOf(state, leastTokens).candidates.filter(({ index }) => index === last);
}

export function planShelf(
  state: SessionState,
  model: ModelSpec,
  overflowed: boolean,
): Omit<EventOf<"context.shelved">, "type" | "actor" | "effect"> {
  const { placed } = liveContext(state.branch);
  const tokensBefore = contextTokens(state.branch).tokens;
  const old = [...oldBulkOf(state), ...(overflowed ? oversizedIn(state, tokensBefore) : [])];
  const stubs = old.map((piece): Stub => {
    const place = { id: (placed[piece.index] as Placed).entry.id, at: piece.at };
    const { canRecall } = state.activity.policy;
    return { ...place, text: canRecall ? stubText(sizeOf(piece), addressOf(place)) : "[Left out to fit the context.]" };
  });
  let tokens = savedBy(old);
  const { unseen, each = Infinity } = unseenOf(state, model, overflowed);
  for (const result of unseen.filter(({ message }) => messageTokens(message) > each)) {
    stubs.push(shortened(result, each, state.activity.policy.canRecall));
    tokens += Math.ceil(messageTokens(result.message) - each);
  }
  return { stubs, tokens, tokensBefore, clears: isStranded(state) || undefined };
}

/**
 * The messages before which the cache should hold the conversation: the first that the next shelving will change, and
 * just after a shelving, the first that this changed.
 */
export function cacheAnchorsOf(state: SessionState): Message[] {
  const shelving = shelvingOf(state);
  if (!shelving) return [];
  const context = liveContext(state.branch);
  const indexes = [context.brokenAt, scanOf(state, shelving.leastTokens).candidates[0]?.index];
  return indexes.flatMap((index) => (index === undefined ? [] : (context.forModel[index] ?? [])));
}

import { toolCallsOf } from "../events/content.ts";
import { compactionBudget } from "../events/default-policy.ts";
import type { Entry, FileLists } from "../events/entries.ts";
import type { EventOf, SummaryPlan } from "../events/events.ts";
import type { Message } from "../events/messages.ts";
import type { ModelSpec } from "../events/model.ts";
import { fixedTokens, messageTokens } from "./estimates.ts";
import { type Placed, placedMessages } from "./live-context.ts";
import { messageOfEntry, reachesModel } from "./messages.ts";
import type { SessionState } from "./state.ts";
import { summaryRoom, transcriptOf } from "./summary-request.ts";
import { contextTokens } from "./tokens.ts";
import type { Tree } from "./tree.ts";

/** What a summary covers, and the summary before it, which it updates. */
export interface SummarySource {
  entries: Entry[];
  messages: Message[];
  previous?: string;
}

function visible({ branch }: SessionState): Placed[] {
  return placedMessages(branch).filter(({ message }) => reachesModel(message) && message.role !== "compactionSummary");
}

/**
 * The index of the first message to keep, found from the newest back. It never lands on a tool result, and it is past
 * the end when even the last exchange is too large to keep. 0 means that there is nothing worth summarising.
 */
function findCut(state: SessionState, model: ModelSpec, messages: readonly Placed[]): number {
  const { thresholdTokens, keepTokens } = compactionBudget(state.activity.policy.compaction, model.contextWindow);
  const roomTokens = (thresholdTokens - fixedTokens(state.branch)) * 0.75;
  if (roomTokens <= 0) return 0;

  // The provider may know a smaller window than we do, so at least half of the history goes.
  const wanted = Math.min(keepTokens, messages.reduce((sum, { message }) => sum + messageTokens(message), 0) / 2);
  const roles = messages.map(({ message }) => message.role);
  const [firstReply, lastUser] = [roles.indexOf("assistant"), roles.lastIndexOf("user")];
  // The newest message of the user's is kept whatever its size, until the model has answered it.
  let cut = lastUser > roles.lastIndexOf("assistant") ? lastUser : messages.length;
  let kept = 0;
  for (let index = messages.length - 1; index > Math.max(firstReply, 0); index--) {
    kept += messageTokens((messages[index] as Placed).message);
    if (index >= cut) continue;
    if (kept > roomTokens || (kept > wanted && cut < messages.length)) break;
    if (roles[index] !== "toolResult") cut = index;
  }
  return cut;
}

/** The files that these entries read or changed, with those of the summaries among them. The lists only grow. */
function filesOf(entries: readonly Entry[]): FileLists {
  const [read, modified] = [new Set<string>(), new Set<string>()];
  for (const entry of entries) {
    if ("files" in entry) {
      for (const path of entry.files.readFiles) read.add(path);
      for (const path of entry.files.modifiedFiles) modified.add(path);
    }
    if (entry.type !== "message" || entry.message.role !== "assistant" || !reachesModel(entry.message)) continue;
    for (const { name, arguments: args } of toolCallsOf(entry.message)) {
      if (typeof args.path !== "string") continue;
      if (name === "read") read.add(args.path);
      if (name === "edit" || name === "write") modified.add(args.path);
    }
  }
  return { readFiles: [...read].sort(), modifiedFiles: [...modified].sort() };
}

function compactionSource(state: SessionState, firstKeptEntryId: string | null): SummarySource {
  const messages = visible(state);
  const cut = messages.findIndex(({ entry }) => entry.id === firstKeptEntryId);
  const covered = cut < 0 ? messages : messages.slice(0, cut);
  const first = placedMessages(state.branch)[0]?.entry;
  const previous = first?.type === "compaction" ? first : undefined;
  return {
    entries: [...(previous ? [previous] : []), ...covered.map(({ entry }) => entry)],
    messages: covered.map(({ message }) => message),
    previous: previous?.summary,
  };
}

function branchSource(tree: Tree, fromId: string | null, toId: string | null): SummarySource {
  const entries = tree.between(fromId, toId).left;
  // The whole branch is at hand, so the compactions on it add nothing.
  const messages = entries.flatMap((entry) => (entry.type === "compaction" ? [] : (messageOfEntry(entry) ?? [])));
  return { entries, messages: messages.filter(reachesModel) };
}

/** What the summary that is under way covers, by its plan. */
export function sourceOf(
  state: SessionState,
  plan: Pick<SummaryPlan, "firstKeptEntryId" | "fromId">,
  tree: () => Tree,
): SummarySource {
  const { summary } = state.activity;
  return summary?.cause === "branch"
    ? branchSource(tree(), plan.fromId, summary.toId ?? null)
    : compactionSource(state, plan.firstKeptEntryId);
}

export function planSummary(state: SessionState, model: ModelSpec, tree: () => Tree): SummaryPlan {
  const messages = visible(state);
  const isBranch = state.activity.summary?.cause === "branch";
  const cut = isBranch ? messages.length : findCut(state, model, messages);
  const ends = { firstKeptEntryId: messages[cut]?.entry.id ?? null, fromId: state.branch.leafId };
  const source = isBranch || cut ? sourceOf(state, ends, tree) : { entries: [], messages: [] };
  return {
    chars: transcriptOf(source.messages).length,
    pieceChars: summaryRoom(model).pieceChars,
    ...ends,
    tokensBefore: contextTokens(state.branch).tokens,
    files: filesOf(source.entries),
  };
}

/** How full the window will be once the queued messages `incoming` have entered. */
export function measureContext(
  state: SessionState,
  model: ModelSpec,
  incoming: readonly number[],
): Pick<EventOf<"context.measured">, "tokens" | "contextWindow" | "compactable"> {
  const entering = state.activity.queue.flatMap(({ id, messages }) => (incoming.includes(id) ? messages : []));
  const tokens = entering.reduce((sum, message) => sum + messageTokens(message), contextTokens(state.branch).tokens);
  const contextWindow = Math.floor(model.contextWindow);
  const isFull = tokens > compactionBudget(state.activity.policy.compaction, contextWindow).thresholdTokens;
  return { tokens, contextWindow, compactable: isFull && findCut(state, model, visible(state)) > 0 };
}

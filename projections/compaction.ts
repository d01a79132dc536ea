import { compactionBudget, shelfIsFull } from "../events/default-policy.ts";
import type { Entry, FileLists } from "../events/entries.ts";
import type { EventOf, SummaryPlan } from "../events/events.ts";
import type { Message } from "../events/messages.ts";
import { type ModelSpec, referenceOf } from "../events/model.ts";
import { fixedTokens, messageTokens } from "./estimates.ts";
import { changedPathsOf } from "./file-changes.ts";
import { liveContext, type Placed, placedMessages } from "./live-context.ts";
import { messageOfEntry, reachesModel } from "./messages.ts";
import { bulkOf, isFlooded, isStranded } from "./shelving.ts";
import type { SessionState } from "./state.ts";
import { summaryRoom, summaryWording, transcriptOf } from "./summary-request.ts";
import { contextTokens } from "./tokens.ts";
import type { Tree } from "./tree.ts";
import { verbatimOf } from "./verbatim.ts";

/** Each list of files in a summary takes about a fortieth of the window at most. */
const LIST_CHARS_PER_WINDOW_TOKEN = 0.1;
const VERBATIM_SHARE = 0.15;
const LONGEST_LIST_CHARS = 8000;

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
  const { placed, forModel } = liveContext(state.branch);
  const sent = new Map(placed.map((item, index) => [item, messageTokens(forModel[index] as Message)]));
  const wanted = Math.min(keepTokens, messages.reduce((sum, item) => sum + (sent.get(item) ?? 0), 0) / 2);
  const roles = messages.map(({ message }) => message.role);
  const [firstReply, lastUser] = [roles.indexOf("assistant"), roles.lastIndexOf("user")];
  // The newest message of the user's is kept whatever its size, until the model has answered it.
  // So are results that it has yet to see, with their calls. The trace has shortened any that are too large.
  const lastReply = roles.lastIndexOf("assistant");
  let cut = roles[lastReply + 1] === "toolResult" ? lastReply : lastUser > lastReply ? lastUser : messages.length;
  if (cut === lastReply && cut <= firstReply) return 0;
  let kept = 0;
  for (let index = messages.length - 1; index > Math.max(firstReply, 0); index--) {
    kept += sent.get(messages[index] as Placed) ?? 0;
    if (index >= cut) continue;
    if (kept > roomTokens || (kept > wanted && cut < messages.length)) break;
    if (roles[index] !== "toolResult") cut = index;
  }
  return cut;
}

/** The latest of a list's paths that fit in so many characters. */
function latest(paths: readonly string[], roomChars: number): string[] {
  const kept = new Set<string>();
  let left = roomChars;
  for (const path of paths.toReversed()) {
    if (kept.has(path)) continue;
    left -= path.length + 1;
    if (left < 0) break;
    kept.add(path);
  }
  return [...kept].reverse();
}

/** The files that these entries really read or changed, with those of the summaries among them. */
function filesOf(entries: readonly Entry[], { contextWindow }: ModelSpec): FileLists {
  const read = entries.flatMap((entry) =>
    "files" in entry ? entry.files.readFiles : (entry.type === "message" && entry.did?.reads) || [],
  );
  const modified = entries.flatMap((entry) => ("files" in entry ? entry.files.modifiedFiles : changedPathsOf(entry)));
  const roomChars = Math.min(contextWindow * LIST_CHARS_PER_WINDOW_TOKEN, LONGEST_LIST_CHARS);
  return { readFiles: latest(read, roomChars), modifiedFiles: latest(modified, roomChars) };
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
    files: filesOf(source.entries, model),
    verbatim: isBranch
      ? undefined
      : verbatimOf(
          state,
          { covered: messages.slice(0, cut), kept: messages.slice(cut), earlier: source.entries[0] },
          model.contextWindow * VERBATIM_SHARE,
        ),
    wording: summaryWording(isBranch ? "branch" : "compaction", state.activity.summary?.instructions),
  };
}

/** How full the window will be once the queued messages `incoming` have entered. */
export function measureContext(
  state: SessionState,
  model: ModelSpec,
  incoming: readonly number[],
): Omit<EventOf<"context.measured">, "type" | "actor" | "effect"> {
  const entering = state.activity.queue.flatMap(({ id, messages }) => (incoming.includes(id) ? messages : []));
  const tokens = entering.reduce((sum, message) => sum + messageTokens(message), contextTokens(state.branch).tokens);
  const contextWindow = Math.floor(model.contextWindow);
  const { shelvedTokens } = liveContext(state.branch);
  const isFull = tokens > compactionBudget(state.activity.policy.compaction, contextWindow).thresholdTokens;
  return {
    tokens,
    contextWindow,
    shelvedTokens: shelvedTokens || undefined,
    compactable:
      (isFull || shelfIsFull(state.activity.policy, shelvedTokens, contextWindow)) &&
      findCut(state, model, visible(state)) > 0,
    bulk: bulkOf(state, model),
    isFlooded: (isFull && isFlooded(state, model)) || undefined,
    isStranded: isStranded(state) || undefined,
    unpriced: model.isUnpriced ? referenceOf(model) : undefined,
  };
}

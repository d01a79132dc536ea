import { klona } from "klona/json";
import { UserError } from "../../../../events/common/errors.ts";
import type { Fields } from "../../../../events/common/json.ts";
import { asContent } from "../../../../events/content.ts";
import type { EntryDraft } from "../../../../events/entries.ts";
import type { AssistantMessage, Content, ToolResultMessage, Usage } from "../../../../events/messages.ts";
import type { Session } from "../../../sdk/index.ts";
import { type CustomDraft, customMessage } from "../messages.ts";
import { convertToLlm } from "../models/transcript.ts";
import { projectedEntries, viewOf } from "../session-view.ts";
import { type Asking, sharedIn } from "./asking.ts";
import type { InputOf, VerdictOf } from "./hook-set.ts";
import type { Notifier } from "./notifier.ts";

interface Summary {
  summary: string;
  firstKeptEntryId: string | null;
  details?: unknown;
  usage?: Usage;
}

type Proposal =
  | { type: "custom"; customType: string; data?: unknown }
  | ({ type: "custom_message" } & CustomDraft)
  | { type: "context_edit"; targetId: string; replacement: { content: string | Content } | null }
  | ({ type: "compaction" } & Summary);

function draftOf(session: Session, proposal: Proposal): EntryDraft {
  const known = (id: string): string => {
    if (!session.tree().get(id)) throw new UserError(`This session has no entry ${id}.`);
    return id;
  };
  switch (proposal.type) {
    case "custom":
      return { type: "custom", customType: proposal.customType, data: proposal.data };
    case "custom_message":
      return { type: "message", message: customMessage(proposal) };
    case "context_edit": {
      const { targetId, replacement } = proposal;
      return { type: "contextEdit", targetId: known(targetId), content: replacement && asContent(replacement.content) };
    }
    case "compaction": {
      const { summary, firstKeptEntryId, details, usage } = proposal;
      return {
        ...{ type: "compaction", summary, details, usage },
        firstKeptEntryId: firstKeptEntryId && known(firstKeptEntryId),
        tokensBefore: session.contextUsage?.tokens ?? 0,
        files: { readFiles: [], modifiedFiles: [] },
      };
    }
    default:
      throw new UserError(`An entry of type "${(proposal as Fields).type}" cannot be added here.`);
  }
}

/** Adds what every event at a boundary has. The preview of the context is made only if it is read. */
export function atBoundary(session: Session, fields: Fields): Fields {
  return {
    entries: [],
    continue: false,
    ...fields,
    get context(): Fields {
      const contextMessages = klona(session.messages);
      return {
        contextEntries: projectedEntries(session),
        contextMessages,
        llmMessages: convertToLlm(contextMessages),
        pendingMessages: klona(session.state.activity.queue.flatMap(({ messages }) => messages)),
        canContinue: session.canResume,
      };
    },
  };
}

export function turnFields(session: Session, message: AssistantMessage, toolResults: ToolResultMessage[]): Fields {
  const entries = session.branch.filter((entry) => entry.type === "message");
  const replyAt = entries.findLastIndex((entry) => entry.message.role === "assistant");
  const results = entries.slice(replyAt).filter((entry) => entry.message.role === "toolResult");
  const { stopReason } = message;
  return {
    ...klona({ message, toolResults }),
    messageEntryId: entries[replyAt]?.id,
    toolResultEntryIds: results.map(({ id }) => id),
    outcome: stopReason === "error" || stopReason === "aborted" ? stopReason : "completed",
  };
}

/** A handler returns all proposals so far. Its verdict holds those that it added. */
async function propose(asking: Asking, signal: AbortSignal, fields: Fields): VerdictOf<"beforeSettle"> {
  const { session } = asking.runtime;
  const round = sharedIn(signal, () => ({ entries: [] as Proposal[], continue: false }));
  const earlier = new Set(round.entries);
  const event = atBoundary(session, { ...fields, entries: [...earlier], continue: round.continue });
  await asking.each(event, (answer) => {
    Object.assign(event, { entries: answer.entries ?? event.entries, continue: answer.continue ?? event.continue });
  });
  const added = (event.entries as Proposal[]).filter((proposal) => !earlier.has(proposal));
  const entries = added.map((proposal) => draftOf(session, proposal));
  const goesOn = Boolean(event.continue);
  const verdict = {
    entries: added.length ? entries : undefined,
    continue: goesOn === round.continue ? undefined : goesOn,
  };
  Object.assign(round, { entries: [...earlier, ...added], continue: goesOn });
  return verdict;
}

export function endOfTurn(
  asking: Asking,
  input: InputOf<"shouldStopAfterTurn">,
  notifier: Notifier,
): VerdictOf<"beforeSettle"> {
  notifier.untoldTurn = undefined;
  const fields = turnFields(asking.runtime.session, input.reply, input.toolResults);
  return propose(asking, input.signal, { type: "turn_end", turnIndex: notifier.turnIndex, ...fields });
}

export function beforeSettle(asking: Asking, { outcome, signal }: InputOf<"beforeSettle">): VerdictOf<"beforeSettle"> {
  return propose(asking, signal, {
    type: "agent_before_settle",
    outcome: outcome === "failed" ? "error" : "completed",
  });
}

export async function beforeCompaction(
  asking: Asking,
  input: InputOf<"beforeCompaction">,
  notifier: Notifier,
): VerdictOf<"beforeCompaction"> {
  const { session } = asking.runtime;
  const { reason, instructions, plan, source, signal } = input;
  const { readFiles, modifiedFiles } = plan.files;
  const event = {
    ...{ type: "session_before_compact", reason, signal, customInstructions: instructions },
    willRetry: reason === "overflow",
    branchEntries: session.tree().pathTo(plan.fromId).map(viewOf),
    preparation: {
      ...{ firstKeptEntryId: plan.firstKeptEntryId, tokensBefore: plan.tokensBefore },
      ...{ messagesToSummarize: klona(source.messages), previousSummary: source.previous },
      ...{ turnPrefixMessages: [], isSplitTurn: false },
      fileOps: { read: new Set(readFiles), written: new Set(), edited: new Set(modifiedFiles) },
      settings: { ...session.state.activity.policy.compaction },
    },
  };
  let verdict: Partial<Summary & { cancel: true }> | undefined;
  await asking.each(event, ({ cancel, compaction }) => {
    if (cancel) verdict = { cancel: true };
    else if (compaction) verdict = compaction as Summary;
    return !cancel;
  });
  if (verdict?.summary !== undefined) notifier.summaryIsTheirs = true;
  return verdict;
}

export async function beforeWarming(
  asking: Asking,
  { signal: _signal, ...decision }: InputOf<"beforeWarming">,
): VerdictOf<"beforeWarming"> {
  let warm: boolean | undefined;
  await asking.each({ type: "cache_warming_decision", ...decision }, ({ action }) => {
    if (action === "warm" || action === "stop") warm = action === "warm";
  });
  return { warm };
}

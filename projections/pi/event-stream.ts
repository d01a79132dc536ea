import { chartOf } from "../../events/actor-names.ts";
import { emptyReply, messageText } from "../../events/content.ts";
import type { Entry, EntryOf } from "../../events/entries.ts";
import type { Lane } from "../../events/events.ts";
import type { FactOf } from "../../events/facts.ts";
import type { AssistantMessage, Message, ToolResultMessage } from "../../events/messages.ts";
import { type Activity, NO_ACTIVITY } from "../activity.ts";
import { approvalOf, namesOf } from "../approvals.ts";
import { blamesIn } from "../blames.ts";
import { entriesOf, isFailedReply } from "../branch.ts";
import { messageOfEntry } from "../messages.ts";
import type { Delta } from "../news.ts";
import { callActorOf, callAt } from "../open-calls.ts";
import type { Change, SessionState } from "../state.ts";
import { contextTokens } from "../tokens.ts";
import { toPiEntry } from "./entries.ts";
import type { CompactionResult, PublicEvent } from "./events.ts";

export function queuedTexts({ queue }: Activity, wanted: Lane): string[] {
  return queue.flatMap(({ lane, messages: [first] }) =>
    lane === wanted && first?.role === "user" ? [messageText(first)] : [],
  );
}

export function compactionResultOf(entry: EntryOf<"compaction">, { branch }: SessionState): CompactionResult {
  const { summary, firstKeptEntryId, details } = toPiEntry(entry) as unknown as CompactionResult;
  const { tokensBefore, usage } = entry;
  return {
    summary,
    firstKeptEntryId,
    tokensBefore,
    estimatedTokensAfter: contextTokens(branch).tokens,
    usage,
    details,
  };
}

/** Enough to begin the fold late, as long as no retry or summary has come. It costs far less to keep. */
export interface Midway {
  state: SessionState;
  /** The length of the branch when the open run began. */
  runFrom?: number;
  replyStarted: boolean;
}

export function needsWholeFold({ happening: { type } }: Change): boolean {
  return type === "retry.scheduled" || type === "summary.started";
}

export function noteMidway(midway: Midway, { happening: { type }, after }: Change): void {
  midway.state = after;
  if (type === "trace.started" || type === "turn.started") midway.runFrom ??= after.branch.length;
  if (type === "trace.settling" || type === "trace.settled" || type === "session.opened") midway.runFrom = undefined;
  if (type === "turn.started" || type === "model.started") midway.replyStarted = type === "model.started";
}

/**
 * Folds changes into the events that subscribers see. Pi's stream has brackets that the charts lack, such as a "run"
 * that a retry ends and begins again, so this fold keeps the few things that it needs to close them.
 */
export class PublicEvents {
  #events: PublicEvent[] = [];
  /** The messages of the open run. */
  #run?: Message[];
  #turn?: { reply?: AssistantMessage; results: ToolResultMessage[]; replyStarted: boolean };
  #activity = NO_ACTIVITY;
  #retries = 0;
  #summaryRetried = false;
  #summaryWaits = false;
  #compaction?: CompactionResult;

  /** A fold that begins in mid-run takes what it has missed from the conversation. */
  constructor(midway?: Midway) {
    if (!midway) return;
    const { state, runFrom, replyStarted } = midway;
    const { activity, branch } = state;
    this.#activity = activity;
    if (runFrom === undefined) return;
    const run = entriesOf(branch)
      .slice(runFrom)
      .flatMap((entry) => messageOfEntry(entry) ?? []);
    this.#run = run;
    if (!activity.turn) return;
    const answers = activity.turn.replied ? run.slice(run.findLastIndex(({ role }) => role === "assistant")) : [];
    const results = answers.filter((message) => message.role === "toolResult");
    this.#turn = { reply: answers.find((message) => message.role === "assistant"), results, replyStarted };
  }

  ofDelta(delta: Delta): PublicEvent[] {
    switch (delta.type) {
      case "reply.streamed":
        return [{ type: "message_update", usage: delta.usage, assistantMessageEvent: delta.event }];
      case "call.progressed": {
        const open = callAt(this.#activity.calls, delta.actor);
        if (!open) return [];
        const about = { ...namesOf(this.#activity, open), args: open.call.arguments };
        return [{ type: "tool_execution_update", ...about, partialResult: delta.partial }];
      }
      case "shell.printed":
        return [{ type: "bash_execution_update", id: delta.id as string | undefined, delta: delta.text }];
      case "notice":
        return [delta];
      case "extension.failed":
        return [{ type: "extension_error", extensionPath: delta.extension, event: delta.doing, error: delta.error }];
      case "log.failed": {
        const { reason } = delta;
        const settled = { type: "agent_settled", aborted: false, outcome: "failed", reason } as const;
        return [{ type: "notice", level: "error", message: reason }, ...(delta.wasRunning ? [settled] : [])];
      }
    }
  }

  of(changes: readonly Change[]): PublicEvent[] {
    this.#events = [];
    for (const change of changes) {
      this.#activity = change.after.activity;
      this.#open(change);
      if (change.before.activity.queue !== change.after.activity.queue) this.#noteQueue(change);
      if (change.happening.type !== "entry.imported") for (const entry of change.added) this.#noteEntry(entry, change);
      this.#noteCall(change);
      this.#noteSummary(change);
    }
    return this.#events;
  }

  #emit(event: PublicEvent): void {
    this.#events.push(event);
  }

  #startRun(): void {
    if (!this.#run) this.#emit({ type: "agent_start" });
    this.#run ??= [];
  }

  #endRun(willRetry: boolean): void {
    if (this.#run) this.#emit({ type: "agent_end", messages: this.#run, willRetry });
    this.#run = undefined;
  }

  #endRetries(finalError?: string): void {
    if (this.#retries)
      this.#emit({ type: "auto_retry_end", success: finalError === undefined, attempt: this.#retries, finalError });
    this.#retries = 0;
  }

  #open({ happening, before, after }: Change): void {
    switch (happening.type) {
      case "session.opened":
        [this.#run, this.#turn, this.#retries, this.#summaryRetried, this.#summaryWaits] = [
          undefined,
          undefined,
          0,
          false,
          false,
        ];
        break;
      case "trace.started":
        this.#startRun();
        break;
      case "turn.started":
        this.#startRun();
        this.#turn = { results: [], replyStarted: false };
        this.#emit({ type: "turn_start" });
        break;
      case "model.started":
        if (!this.#turn || !after.branch.model) break;
        this.#turn.replyStarted = true;
        this.#emit({ type: "message_start", message: emptyReply(after.branch.model, after.at) });
        break;
      case "turn.ended":
        if (this.#turn?.reply)
          this.#emit({ type: "turn_end", message: this.#turn.reply, toolResults: this.#turn.results });
        this.#turn = undefined;
        break;
      case "retry.scheduled":
        this.#noteRetry(happening);
        break;
      case "trace.settling":
        this.#endRun(false);
        break;
      case "trace.settled":
        this.#settle(happening);
        break;
      case "tree.moved":
        this.#emit({ type: "tree_moved", fromId: before.branch.leafId, toId: after.branch.leafId });
        break;
      case "notice.raised":
        this.#emit({ type: "notice", level: happening.level, message: happening.message });
        break;
    }
    for (const blame of blamesIn(happening)) this.#events.push(...this.ofDelta(blame));
  }

  #noteRetry({ actor, attempt, maxAttempts, delayMs, errorMessage }: FactOf<"retry.scheduled">): void {
    const retry = { attempt, maxAttempts, delayMs, errorMessage };
    if (chartOf(actor) === "summary") {
      this.#summaryRetried = this.#summaryWaits = true;
      this.#emit({ type: "summarization_retry_scheduled", ...retry });
      return;
    }
    this.#endRun(true);
    this.#retries = attempt;
    this.#emit({ type: "auto_retry_start", ...retry });
  }

  #settle({ outcome, reason }: FactOf<"trace.settled">): void {
    // Nobody in this process saw that trace start, so nobody waits for it to settle.
    if (outcome === "interrupted") return;
    this.#endRun(false);
    this.#endRetries(reason ?? "The retry was cancelled.");
    this.#emit({ type: "agent_settled", aborted: outcome === "aborted", outcome, reason });
  }

  #noteQueue({ before, after }: Change): void {
    const [old, now] = [before, after].map(({ activity }) => ({
      steering: queuedTexts(activity, "steer"),
      followUp: queuedTexts(activity, "followUp"),
    }));
    if (now && (old?.steering.length !== now.steering.length || old.followUp.length !== now.followUp.length)) {
      this.#emit({ type: "queue_update", ...now });
    }
  }

  #noteEntry(entry: Entry, { before, after }: Change): void {
    const { branch } = before;
    if (entry.type === "compaction") this.#compaction = compactionResultOf(entry, after);
    else if (entry.type === "name") this.#emit({ type: "session_info_changed", name: after.name });
    else if (entry.type === "model" && branch.model) this.#emit({ type: "model_changed", model: entry.model });
    else if (entry.type === "thinking" && branch.thinkingLevel)
      this.#emit({ type: "thinking_level_changed", level: entry.level });
    else if (entry.type === "custom" || entry.type === "contextEdit")
      this.#emit({ type: "entry_appended", entry: toPiEntry(entry) });
    else this.#noteMessage(messageOfEntry(entry));
  }

  #noteMessage(message: Message | undefined): void {
    if (!message) return;
    if (message.role !== "assistant" || !this.#turn?.replyStarted) this.#emit({ type: "message_start", message });
    this.#emit({ type: "message_end", message });
    this.#run?.push(message);
    if (message.role === "toolResult") this.#turn?.results.push(message);
    if (message.role !== "assistant" || !this.#turn) return;
    this.#turn.reply = message;
    if (!isFailedReply(message)) this.#endRetries();
  }

  #noteCall({ happening, before, after }: Change): void {
    const actor = callActorOf(happening);
    if (!actor) return;
    const open = callAt(after.activity.calls, actor);
    if (!open) return;
    if (callAt(before.activity.calls, actor)?.isAsking && !open.isAsking)
      this.#emit({ type: "approval_end", call: actor });
    if (happening.type === "tool.admitted")
      this.#emit({ type: "tool_execution_start", ...namesOf(after.activity, open), args: open.call.arguments });
    const approval = happening.type === "tool.asked" && approvalOf(after.activity, actor);
    if (approval) this.#emit({ type: "approval_request", ...approval });
    if (happening.type === "tool.ended" && open.result) {
      const { isError = false, details = {}, ...rest } = open.result;
      const result = { ...rest, details };
      this.#emit({
        type: "tool_execution_end",
        ...namesOf(after.activity, open),
        result,
        isError,
        durationMs: open.durationMs,
      });
    }
  }

  #noteSummary({ happening, before, after }: Change): void {
    const cause = (after.activity.summary ?? before.activity.summary)?.cause;
    const reason = cause === "branch" ? undefined : cause;
    if (happening.type === "summary.started" && reason) {
      if (reason === "overflow") this.#endRun(false);
      this.#compaction = undefined;
      this.#emit({ type: "compaction_start", reason });
    }
    if (happening.type === "request.built" && this.#summaryWaits) {
      this.#summaryWaits = false;
      this.#emit({
        type: "summarization_retry_attempt_start",
        source: reason ? "compaction" : "branchSummary",
        reason,
      });
    }
    if (happening.type !== "summary.ended") return;
    if (this.#summaryRetried) this.#emit({ type: "summarization_retry_finished" });
    this.#summaryRetried = this.#summaryWaits = false;
    if (!reason) return;
    const { outcome, errorMessage } = happening;
    const willRetry = reason === "overflow" && outcome === "written";
    this.#emit({
      type: "compaction_end",
      reason,
      result: this.#compaction,
      aborted: outcome === "aborted",
      willRetry,
      errorMessage,
    });
  }
}

import type { Entry } from "../../../events/entries.ts";
import type { Breakpoints } from "../../../events/events.ts";
import type { Guards } from "../../../events/guards.ts";
import type { Message, Usage } from "../../../events/messages.ts";
import type { ModelRequest, ModelSpec, ThinkingLevel } from "../../../events/model.ts";
import { hasRequestsIn } from "../../../events/queue.ts";
import type { Header, LogRecord } from "../../../events/records.ts";
import { clampThinking } from "../../../events/thinking.ts";
import { isRunning, statesOf } from "../../../machines/step.ts";
import type { Activity } from "../../../projections/activity.ts";
import { approvalOf } from "../../../projections/approvals.ts";
import { entriesOf } from "../../../projections/branch.ts";
import { messagesOf } from "../../../projections/conversation.ts";
import { allCalls } from "../../../projections/open-calls.ts";
import { queuedTexts } from "../../../projections/pi/event-stream.ts";
import type { ApprovalRequest } from "../../../projections/pi/events.ts";
import type { SessionState } from "../../../projections/state.ts";
import { contextTokens } from "../../../projections/tokens.ts";
import type { Tree } from "../../../projections/tree.ts";
import type { SessionActor } from "../../kernel/index.ts";
import { kernelOf } from "./kernel-of.ts";

/** What a session tells of itself, from its log and its charts. Nothing here writes a record. */
export abstract class SessionQueries {
  get #actor(): SessionActor {
    return kernelOf(this);
  }

  get state(): SessionState {
    return this.#actor.state;
  }

  get header(): Header {
    return this.state.header;
  }

  get id(): string {
    return this.header.id;
  }

  /** The log's file. It appears with the first message. */
  get path(): string | undefined {
    return this.#actor.journal.path;
  }

  get name(): string | undefined {
    return this.state.name;
  }

  get model(): ModelSpec | undefined {
    return this.state.branch.model;
  }

  get thinkingLevel(): ThinkingLevel {
    const { model, thinkingLevel = "off" } = this.state.branch;
    return model ? clampThinking(model, thinkingLevel) : "off";
  }

  /** The entries of the live context: the last compaction, what it kept, and all since. */
  get branch(): Entry[] {
    return entriesOf(this.state.branch);
  }

  get messages(): Message[] {
    return messagesOf(this.state.branch);
  }

  get lastReplyText(): string | undefined {
    return this.state.branch.lastReplyText;
  }

  /** Over the whole session, on every branch. */
  get usage(): Usage {
    return this.state.totals.usage;
  }

  /** `isEstimate` is true until the provider has counted this context. */
  get contextUsage(): { tokens: number; contextWindow: number; percent: number; isEstimate: boolean } | undefined {
    if (!this.model) return undefined;
    const { tokens, counted } = contextTokens(this.state.branch);
    const { contextWindow } = this.model;
    return { tokens, contextWindow, percent: (100 * tokens) / contextWindow, isEstimate: !counted };
  }

  /** The state of each live chart, parents first, such as `{ "turn:4": "calling.streaming" }`. */
  get charts(): Record<string, string> {
    return statesOf(this.#actor.charts);
  }

  get isRunning(): boolean {
    return isRunning(this.#actor.charts);
  }

  /** While a run is under way, a signal that fires when it is aborted. */
  get signal(): AbortSignal | undefined {
    return this.#actor.runSignal;
  }

  get isOpen(): boolean {
    return this.#actor.isOpen;
  }

  /** What was wrong with the log when it was opened. */
  get warnings(): readonly string[] {
    return this.#actor.warnings;
  }

  get breakpoints(): Breakpoints {
    return this.state.activity.breakpoints ?? { states: [], tools: [] };
  }

  /** Where the run stands until `proceed`, if it is paused. */
  get pause(): Activity["pause"] {
    return this.state.activity.pause;
  }

  get guards(): Guards {
    return this.state.activity.guards;
  }

  /** Whether this is a request of the session's own, and not one that an extension made. */
  isSending(request: ModelRequest): boolean {
    return [...this.#actor.built.values()].some((built) => built.request === request);
  }

  get isIdle(): boolean {
    return this.#actor.isIdle;
  }

  get isCompacting(): boolean {
    return !this.isIdle && this.state.activity.summary !== undefined;
  }

  get queue(): { steering: string[]; followUp: string[] } {
    return {
      steering: queuedTexts(this.state.activity, "steer"),
      followUp: queuedTexts(this.state.activity, "followUp"),
    };
  }

  /** The calls that wait for `decide`. */
  get approvals(): ApprovalRequest[] {
    return allCalls(this.state.activity.calls).flatMap(({ actor }) => approvalOf(this.state.activity, actor) ?? []);
  }

  /** Whether `resume` has anything to go on with. `state.activity.lastTrace` says how the last run ended. */
  get canResume(): boolean {
    return this.state.branch.owesReply || hasRequestsIn(this.state.activity.queue);
  }

  /** Every entry, on every branch. The first call reads the whole log. */
  tree(): Tree {
    return this.#actor.tree();
  }

  /** Does the reading for `tree()` without holding up the process. */
  prepareTree(): Promise<void> {
    return this.#actor.wholeTree.prepare();
  }

  /** The log so far, to fold a projection of your own. `onRecord` gives the rest. */
  records(): Iterable<LogRecord> {
    return this.#actor.journal.records();
  }
}

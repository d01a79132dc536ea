import { klona } from "klona/json";
import type { Fields } from "../../../../events/common/json.ts";
import type { AssistantMessage } from "../../../../events/messages.ts";
import type { ModelSpec, ThinkingLevel } from "../../../../events/model.ts";
import type { PublicEvent } from "../../../../projections/pi/events.ts";
import { GrowingReply } from "../models/growing-reply.ts";
import type { ExtensionRuntime } from "../runtime.ts";
import { viewOf } from "../session-view.ts";
import { atBoundary, turnFields } from "./boundaries.ts";

type EventOf<Type> = Extract<PublicEvent, { type: Type }>;

/** An event for extensions, with the way to make each one's copy of it. */
type Notice = [type: string, fields: () => Fields];

const asItIs = (event: PublicEvent): Notice => [event.type, (): Fields => klona({ ...event })];

/** Tells extensions what happens in their session. The loop waits for them, up to the deadline of a hook. */
export class Notifier {
  turnIndex = -1;
  /** The hook for `message_end` has shown extensions the present reply. */
  replyWasTold = false;
  /** A turn that has ended. No hook is asked after one that failed or was aborted, so it is told late. */
  untoldTurn?: EventOf<"turn_end">;
  /** An extension wrote the summary of the compaction or the move that is under way. */
  summaryIsTheirs = false;
  readonly #runtime: ExtensionRuntime;
  #untoldStart?: PublicEvent;
  #untoldMove?: EventOf<"tree_moved">;
  #isStarted = false;
  #reply?: GrowingReply;
  #model?: ModelSpec;
  #level: ThinkingLevel = "off";

  constructor(runtime: ExtensionRuntime) {
    this.#runtime = runtime;
  }

  /** What came before, such as the choice of the first model, is no news to extensions. */
  start(): void {
    this.#isStarted = true;
    this.#noteChoices();
  }

  #noteChoices(): void {
    ({ model: this.#model, thinkingLevel: this.#level } = this.#runtime.session);
  }

  hear(event: PublicEvent): Promise<void> | undefined {
    const runtime = this.#runtime;
    if (!this.#isStarted || runtime.ended.aborted) return undefined;
    const notices = this.#noticesOf(event).filter(([type]) => runtime.hears(type));
    return notices.length ? this.#tell(notices) : undefined;
  }

  async #tell(notices: Notice[]): Promise<void> {
    const runtime = this.#runtime;
    const { signal } = runtime.session;
    for (const [type, fields] of notices) await runtime.emit(type, fields, { signal });
    await runtime.sent();
  }

  #noticesOf(event: PublicEvent): Notice[] {
    switch (event.type) {
      case "agent_start":
        // It waits for the first turn, so that it follows `before_agent_start`.
        this.turnIndex = -1;
        this.#untoldStart = event;
        return [];
      case "turn_start": {
        const late = [...this.#lateStart(), ...this.#lateTurn()];
        const fields = { turnIndex: ++this.turnIndex, timestamp: Date.now() };
        this.replyWasTold = false;
        return [...late, [event.type, (): Fields => ({ ...fields })]];
      }
      case "turn_end":
        this.untoldTurn = event;
        return [];
      case "agent_end":
        return [...this.#lateStart(), ...this.#lateTurn(), asItIs(event)];
      case "message_start":
        if (event.message.role === "assistant") this.#reply = new GrowingReply(event.message);
        return [asItIs(event)];
      case "message_update":
        return this.#runtime.hears(event.type) && this.#reply ? [this.#updateOf(this.#reply, event)] : [];
      case "message_end":
        if (this.#untoldMove) return [asItIs(event), ...this.#lateMove()];
        return event.message.role === "assistant" && this.replyWasTold ? [] : [asItIs(event)];
      case "agent_settled":
      case "session_info_changed":
      case "tool_execution_start":
      case "tool_execution_update":
      case "tool_execution_end":
        return [asItIs(event)];
      case "model_changed":
      case "thinking_level_changed":
        return this.#choicesOf("set");
      case "tree_moved":
        // An extension's summary is attached after the move.
        this.#untoldMove = event;
        return this.summaryIsTheirs ? [] : this.#lateMove();
      case "compaction_end":
        return [this.#compactionOf(event)];
      default:
        return [];
    }
  }

  #updateOf(reply: GrowingReply, { assistantMessageEvent }: EventOf<"message_update">): Notice {
    const message: AssistantMessage = reply.add(assistantMessageEvent);
    return [
      "message_update",
      (): Fields => ({ message, assistantMessageEvent: { ...klona(assistantMessageEvent), partial: message } }),
    ];
  }

  #lateStart(): Notice[] {
    const start = this.#untoldStart;
    this.#untoldStart = undefined;
    return start ? [asItIs(start)] : [];
  }

  #lateTurn(): Notice[] {
    const { untoldTurn: turn, turnIndex } = this;
    const { session } = this.#runtime;
    this.untoldTurn = undefined;
    if (!turn) return [];
    return [
      [
        "turn_end",
        (): Fields => atBoundary(session, { turnIndex, ...turnFields(session, turn.message, turn.toolResults) }),
      ],
    ];
  }

  #choicesOf(source: string): Notice[] {
    const previousModel = this.#model;
    const previousLevel = this.#level;
    this.#noteChoices();
    const model = this.#model;
    const level = this.#level;
    const notices: Notice[] = [];
    if (level !== previousLevel) notices.push(["thinking_level_select", (): Fields => ({ level, previousLevel })]);
    if (model?.provider !== previousModel?.provider || model?.id !== previousModel?.id)
      notices.push(["model_select", (): Fields => klona({ model, previousModel, source })]);
    return notices;
  }

  #lateMove(): Notice[] {
    const untoldMove = this.#untoldMove;
    const { summaryIsTheirs: fromExtension } = this;
    const { fromId, toId } = untoldMove ?? {};
    [this.#untoldMove, this.summaryIsTheirs] = [undefined, false];
    const { branch, state } = this.#runtime.session;
    const summary = branch.findLast((entry) => entry.type === "branchSummary" && entry.fromId === fromId);
    const summaryEntry = summary && (summary.id === toId || summary.parentId === toId) ? viewOf(summary) : undefined;
    const fields = { oldLeafId: fromId, newLeafId: state.branch.leafId, summaryEntry, fromExtension };
    return [["session_tree", (): Fields => ({ ...fields })], ...this.#choicesOf("restore")];
  }

  #compactionOf({ result, reason, willRetry, aborted, errorMessage }: EventOf<"compaction_end">): Notice {
    const about = { reason, willRetry, fromExtension: this.summaryIsTheirs };
    this.summaryIsTheirs = false;
    const [entry] = this.#runtime.session.branch;
    return result && entry
      ? ["session_compact", (): Fields => ({ ...about, compactionEntry: viewOf(entry) })]
      : ["session_compact_failed", (): Fields => ({ ...about, aborted, errorMessage })];
  }
}

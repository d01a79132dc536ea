import { numberOf } from "../../../events/actor-names.ts";
import { emptyReply } from "../../../events/content.ts";
import type { Command, EventOf } from "../../../events/events.ts";
import type { FactOf } from "../../../events/facts.ts";
import type { BashExecutionMessage } from "../../../events/messages.ts";
import type { ModelSpec } from "../../../events/model.ts";
import type { Header, LogRecord } from "../../../events/records.ts";
import { needsApproval } from "../../../machines/permission.ts";
import { allCalls, callAt, type OpenCall } from "../../../projections/open-calls.ts";
import { type Change, FullFold, type SessionState } from "../../../projections/state.ts";
import { entryNames, Milestones } from "./milestones.ts";

/** What a rerun brings about by itself, or answers when it is asked. */
const NO_ACTIONS = /^(input\.submitted|approval\.decided|project\.seen|files\.changed|job\.\w+)$/;

/** Something that the user did, and the point at which they did it. */
export interface Action {
  seq: number;
  event: Command;
  /** The log's state once it was done. */
  state: SessionState;
  /** Missing where the session was idle. */
  cue?: { stage: string; calls: string[]; delayMs: number };
  /** It ends what is under way. */
  aborts?: boolean;
}

export interface ScriptedCall extends Pick<OpenCall, "call"> {
  result?: OpenCall["result"];
  seq: number;
  wasLaunched?: boolean;
  /** It may run commands, so its output may hold times. */
  isTimed?: boolean;
  approval?: "given" | "withheld";
  /** An abort or a crash came before its end, so its result is a matter of timing. */
  wasCut?: boolean;
}

export type Reply = Pick<EventOf<"model.replied">, "message" | "failure">;

/** All that a rerun takes from a log: the user's part, the model's part, and what is expected of the rest. */
export class Script {
  readonly actions: Action[] = [];
  /** By the actor that asked. */
  readonly replies: Map<string, Reply[]> = new Map();
  readonly calls: Map<string, ScriptedCall> = new Map();
  /** By the record that started them. */
  readonly shells: Map<number, BashExecutionMessage> = new Map();
  /** In order. One that was cut has no outcome to compare. */
  readonly endings: { seq: number; turns: number; outcome?: FactOf<"trace.settled">["outcome"] }[] = [];
  readonly models: ModelSpec[] = [];
  readonly folders: Set<string>;
  readonly entryNames: ReturnType<typeof entryNames>;
  readonly #milestones = new Milestones();
  #milestoneAt = 0;
  #traceStartedAt = 0;
  #isCut = false;
  /** The actor whose model call has not been answered. */
  #asking?: string;

  constructor(header: Header, records: Iterable<LogRecord>) {
    const fold = new FullFold(header);
    this.folders = new Set([header.cwd]);
    for (const record of records) {
      const before = fold.state;
      const changes = fold.apply(record);
      this.#noteCommand(record, before, fold.state);
      for (const change of changes) this.#note(change);
    }
    this.#cut(fold.state, fold.state.at);
    this.entryNames = entryNames(fold.tree.entries());
  }

  #noteCommand({ seq, at, event }: LogRecord, before: SessionState, state: SessionState): void {
    if (event.type === "shell.finished" && !event.message.cancelled)
      this.shells.set(numberOf(event.actor), event.message);
    if ("actor" in event || NO_ACTIONS.test(event.type)) return;
    if (event.type === "abort.requested") return void this.#cut(before, at);
    if (event.type === "compaction.requested" && before.activity.trace && !this.#isCut)
      return void this.#cut(before, at, { seq, event, state });
    if (event.type === "message.queued" && event.shell) {
      const [message] = event.messages;
      if (message?.role === "bashExecution" && !message.cancelled) this.shells.set(event.shell, message);
      return;
    }
    if (event.type === "session.opened") {
      this.folders.add(event.cwd);
      this.#cut(before, before.at);
    }
    const cue = this.#isBusy(before) ? { stage: this.#milestones.stage, calls: [], delayMs: 0 } : undefined;
    this.actions.push({ seq, event, state, cue });
  }

  #isBusy({ activity }: SessionState): boolean {
    return !this.#isCut && Boolean(activity.trace ?? activity.summary);
  }

  /** An abort, a compaction, a crash and a time limit all end a run from outside. A rerun ends it at the same point. */
  #cut(
    state: SessionState,
    at: number,
    by: Action = { seq: state.seq, event: { type: "abort.requested" }, state },
  ): void {
    if (!this.#isBusy(state)) return;
    const open = allCalls(state.activity.calls).filter(({ stage }) => stage !== "answered");
    for (const { actor, call } of open) Object.assign(this.#callOf(actor, call, state.seq), { wasCut: true });
    // A command that was running gets as long as it had, since later calls may depend on what it did.
    const delayMs = open.some(({ stage }) => stage === "launched") ? at - this.#milestoneAt : 0;
    const cue = { stage: this.#milestones.stage, calls: [...this.#milestones.calls], delayMs };
    this.actions.push({ ...by, cue, aborts: true });
    this.#isCut = true;
  }

  #callOf(actor: string, call: OpenCall["call"], seq: number): ScriptedCall {
    const scripted = this.calls.get(actor) ?? { call, seq };
    this.calls.set(actor, scripted);
    return scripted;
  }

  #reply(actor: string, reply: Reply): void {
    this.replies.set(actor, [...(this.replies.get(actor) ?? []), reply]);
    this.#asking = undefined;
  }

  #note({ happening, before, after, added }: Change): void {
    const { seq, at, activity, branch } = after;
    for (const entry of added) if (entry.type === "model") this.models.push(entry.model);
    const { maxTimeMs } = activity.policy.limits;
    if (happening.type === "trace.settling" && maxTimeMs && at - this.#traceStartedAt >= maxTimeMs)
      this.#cut(before, at);
    if (this.#milestones.pass(happening)) this.#milestoneAt = at;
    this.#noteCall({ happening, before, after, added });

    switch (happening.type) {
      case "trace.started":
        this.#traceStartedAt = at;
        break;
      case "trace.settled":
        if (before.activity.trace)
          this.endings.push({
            seq,
            turns: activity.counts.turn ?? 0,
            outcome: this.#isCut ? undefined : happening.outcome,
          });
        this.#isCut = false;
        break;
      case "summary.ended":
      case "session.opened":
        if (!activity.trace) this.#isCut = false;
        break;
      case "request.built":
        this.#asking = happening.actor;
        break;
      case "model.replied": {
        const { actor, message, failure } = happening;
        // A wait that was sat through changes nothing. One that was too long ended the retries.
        const { maxRetryAfterMs } = activity.policy.retry;
        const isTooLong = maxRetryAfterMs > 0 && (failure?.retryAfterMs ?? 0) > maxRetryAfterMs;
        this.#reply(actor, {
          message,
          failure: failure && (isTooLong ? failure : { ...failure, retryAfterMs: undefined }),
        });
        break;
      }
      case "deadline.passed":
      case "effect.failed":
        if (happening.actor !== this.#asking || !branch.model) break;
        this.#reply(happening.actor, {
          message: emptyReply(branch.model, at),
          failure: {
            kind: happening.type === "deadline.passed" ? "retry" : "fatal",
            message: "The call gave no reply.",
          },
        });
        break;
    }
  }

  #noteCall({ happening, before, after: { seq } }: Change): void {
    const actor = happening.type === "approval.decided" ? happening.call : "actor" in happening ? happening.actor : "";
    const open = callAt(before.activity.calls, actor);
    if (!open) return;
    const call = this.#callOf(actor, open.call, seq);
    if (happening.type === "tool.prepared") call.isTimed = happening.access === "any";
    if (happening.type === "tool.judged" && happening.verdict !== "deny")
      call.approval = needsApproval(happening, before.activity.guards.mode) ? "withheld" : undefined;
    if (happening.type === "approval.decided" && happening.allow) call.approval = "given";
    if (happening.type === "tool.launched" && !this.#isCut) call.wasLaunched = true;
    if (happening.type === "tool.ended") call.seq = seq;
    if (happening.type === "tool.answered") call.result = open.result;
  }
}

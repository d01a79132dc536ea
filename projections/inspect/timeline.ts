import { callActor, chartOf } from "../../events/actor-names.ts";
import { oneLine } from "../../events/common/wording.ts";
import { addUsage, toolCallsOf } from "../../events/content.ts";
import type { AssistantMessage, ToolCall, Usage } from "../../events/messages.ts";
import type { LogRecord } from "../../events/records.ts";
import type { Happening } from "../activity.ts";
import { actorOf } from "./headline.ts";
import { badEndOf, jobEndOf } from "./marks.ts";
import { type Frame, type Instant, type Occupation, occupationOf, type Phase, type Span } from "./spans.ts";
import { callSubject, messageLine } from "./words.ts";

const TURNS_IN_A_FRAME = 12;

/** Folds a log into the rows of a waterfall, each below its parent. */
export class Timeline {
  readonly spans: Span[] = [];
  /** A chart's span has its actor's name. */
  readonly byName: Map<string, Span> = new Map();
  /** Milliseconds, each counted once. The time between runs is left out. */
  readonly time: Partial<Record<Occupation, number>> = {};
  /** For each, the record that ends its longest stretch. */
  readonly longest: Partial<Record<Occupation, { seq: number; ms: number }>> = {};
  readonly #running = new Set<Span>();
  #trace?: Span;
  #reply?: AssistantMessage;
  #prompt = "";
  #now: Instant = { seq: 0, at: 0 };

  /** The time of the last record. */
  get now(): number {
    return this.#now.at;
  }

  apply({ seq, at, event, facts = [] }: LogRecord): void {
    // The process that left these open ended at its last record, however much later this one came.
    if (event.type === "session.opened") {
      for (const span of this.#running) this.#close(Object.assign(span, { isCut: true }), "stopped", "interrupted");
      this.#trace = undefined;
    }
    this.#pass(Math.max(0, at - this.#now.at), seq);
    this.#now = { seq, at };
    for (const span of this.#running) if (span.kind !== "job") this.#stretch(span);
    const actor = actorOf(event);
    const own = this.byName.get(actor);
    if (own?.kind === "tool") {
      own.firstSeq ??= seq;
      own.lastSeq = seq;
    }
    this.#note(event, actor);
    for (const fact of facts) this.#note(fact, fact.actor);
  }

  #pass(ms: number, seq: number): void {
    const occupation = ms ? occupationOf(this.#running) : undefined;
    if (!occupation) return;
    this.time[occupation] = (this.time[occupation] ?? 0) + ms;
    if (ms > (this.longest[occupation]?.ms ?? 0)) this.longest[occupation] = { seq, ms };
  }

  #note(happening: Happening, actor: string): void {
    const span = this.byName.get(actor);
    switch (happening.type) {
      case "message.queued":
        if (happening.lane === "prompt") this.#prompt = happening.messages.map(messageLine).join(" ");
        if (happening.shell) this.#closeCommand(`shell:${happening.shell}`, badEndOf(happening.messages[0]));
        break;
      case "trace.started":
        this.#trace = this.#open(actor, "trace", actor, this.#prompt || "Resumed", "running");
        this.#prompt = "";
        break;
      case "trace.settled":
        for (const open of this.#running) if (open.parent) this.#close(open, "stopped");
        if (happening.outcome === "completed") this.#close(this.#trace);
        else this.#close(this.#trace, troubleOf(happening.outcome), happening.outcome);
        this.#trace = undefined;
        break;
      case "turn.started":
        this.#open(actor, "turn", actor, "", "idle", this.#trace);
        break;
      case "request.built":
        this.#enter(span, "waiting");
        break;
      case "model.replied":
        if (span) this.#noteReply(span, happening);
        break;
      case "hook.answered":
        this.#reply = happening.verdict.reply ?? this.#reply;
        if (!span?.call || !happening.verdict.args) break;
        span.rewritten = { by: happening.by.join(", ") || "a hook", seq: this.#now.seq, was: span.detail };
        Object.assign(span, describeCall({ ...span.call, arguments: happening.verdict.args }));
        break;
      case "tool.prepared":
        if (span?.call && (happening.name || happening.args)) {
          const { name = span.call.name, args = span.call.arguments } = happening;
          Object.assign(span, describeCall({ ...span.call, name, arguments: args }));
        }
        break;
      case "reply.kept":
        if (this.#reply && this.#reply.stopReason !== "error")
          for (const [index, call] of toolCallsOf(this.#reply).entries())
            this.#openCall(callActor(actor, index), call, span);
        break;
      case "reply.abandoned":
        if (span) Object.assign(span, { trouble: troubleOf(happening.stopReason), detail: happening.errorMessage });
        break;
      case "tool.requested": {
        let index = 0;
        while (this.byName.has(callActor(actor, index))) index++;
        this.#openCall(callActor(actor, index), happening.call, span);
        break;
      }
      case "tool.asked":
        this.#enter(span, "asking");
        break;
      case "approval.decided":
        this.#enter(span, "idle");
        break;
      case "tool.launched":
        this.#enter(span, "running");
        break;
      case "tool.finished":
        this.#spend(span, happening.result.usage);
        this.#close(span, happening.result.isError ? "error" : undefined);
        break;
      case "tool.ended":
        this.#close(span, happening.refusal && (happening.cause === "aborted" ? "stopped" : "error"), happening.cause);
        break;
      case "turn.ended":
        this.#close(span);
        break;
      case "retry.scheduled": {
        const title = `retry ${happening.attempt} of ${happening.maxAttempts}`;
        this.#open("wait", "wait", title, oneLine(happening.errorMessage), "running", span);
        break;
      }
      case "pause.began":
        this.#open("pause", "pause", "paused", `before ${happening.state}`, "running", this.#trace);
        break;
      case "pause.ended":
        this.#close(this.byName.get("pause"));
        // A request that was held back goes out only now.
        for (const { phases } of this.#running) {
          const last = phases.at(-1);
          if (last?.phase === "waiting") last.at = this.#now.at;
        }
        break;
      case "timer.elapsed":
        if (chartOf(actor) !== "cache") this.#close(this.byName.get("wait"));
        break;
      case "fallback.chosen":
        if (happening.model) this.#close(this.#open("wait", "wait", "fallback", happening.model.id, "running", span));
        break;
      case "summary.started": {
        const title = happening.cause === "branch" ? "branch summary" : "compaction";
        this.#open(actor, "summary", title, happening.cause, "idle", this.#trace);
        break;
      }
      case "summary.ended":
        for (const open of this.#running) if (open.parent === span) this.#close(open, "stopped");
        if (span) span.trouble = undefined;
        this.#close(span, happening.outcome === "written" ? undefined : troubleOf(happening.outcome));
        break;
      case "tree.moved":
        this.#close(this.#open("move", "move", happening.cause ?? "move", "in the tree", "running"));
        break;
      case "shell.finished":
        this.#closeCommand(actor, badEndOf(happening.message));
        break;
      case "shell.abandoned":
        this.#close(span, "stopped", "abandoned");
        break;
      case "shell.started":
        this.#open(`shell:${this.#now.seq}`, "shell", "!", oneLine(happening.command), "running");
        break;
      case "job.started":
        this.#open(`job:${happening.job}`, "job", `job ${happening.job}`, oneLine(happening.command), "running");
        break;
      case "job.ended":
        this.#closeCommand(`job:${happening.job}`, jobEndOf(happening));
        break;
    }
  }

  #noteReply(span: Span, { message, failure, firstTokenMs }: Happening & { type: "model.replied" }): void {
    const sentAt = span.phases.at(-1)?.at ?? span.start.at;
    if (firstTokenMs !== undefined) this.#enter(span, "streaming", Math.min(sentAt + firstTokenMs, this.#now.at));
    this.#enter(span, "idle");
    this.#spend(span, message.usage);
    this.#reply = message;
    span.firstTokenMs ??= firstTokenMs;
    if (span.kind === "turn") span.detail = messageLine(message);
    if (failure) span.trouble = "error";
  }

  #openCall(actor: string, call: ToolCall, parent: Span | undefined): void {
    this.#open(actor, "tool", call.name, callSubject(call), "idle", parent).call = call;
  }

  #closeCommand(name: string, ending: string | undefined): void {
    this.#close(this.byName.get(name), ending?.startsWith("exit") ? "error" : ending ? "stopped" : undefined, ending);
  }

  #frameFor(kind: Span["kind"], parent: Span | undefined): Frame {
    const fresh = { from: this.#now.at, to: this.#now.at, turns: 0 };
    const latest = this.spans.at(-1)?.frame ?? fresh;
    // A job, or the user's own command during a run, goes on beside whatever is under way.
    if (!parent) return kind === "job" || this.#trace ? latest : fresh;
    if (kind !== "turn") return parent.kind === "trace" ? latest : parent.frame;
    const frame = latest.turns < TURNS_IN_A_FRAME ? latest : fresh;
    frame.turns++;
    return frame;
  }

  #open(name: string, kind: Span["kind"], title: string, detail: string, phase: Phase, parent?: Span): Span {
    const place = {
      parent,
      depth: parent ? parent.depth + 1 : Number(this.#trace !== undefined),
      frame: this.#frameFor(kind, parent),
    };
    const span: Span = { kind, title, detail, ...place, start: this.#now, phases: [{ phase, at: this.#now.at }] };
    let row = this.spans.length;
    if (parent?.kind === "tool") {
      row = this.spans.lastIndexOf(parent) + 1;
      while ((this.spans[row]?.depth ?? 0) > parent.depth) row++;
    }
    this.spans.splice(row, 0, span);
    this.byName.set(name, span);
    this.#running.add(span);
    return span;
  }

  #enter(span: Span | undefined, phase: Phase, at: number = this.#now.at): void {
    if (span && !span.end) span.phases.push({ phase, at });
  }

  #stretch({ kind, frame }: Span): void {
    const grown = kind === "trace" ? (this.spans.at(-1)?.frame ?? frame) : frame;
    grown.to = Math.max(grown.to, this.#now.at);
  }

  #spend(span: Span | undefined, usage: Usage | undefined): void {
    for (let payer = span; payer && usage; payer = payer.parent) payer.usage = addUsage(usage, payer.usage);
  }

  #close(span: Span | undefined, trouble?: Span["trouble"], ending?: string): void {
    if (!span || !this.#running.delete(span)) return;
    span.end = this.#now;
    span.trouble ??= trouble;
    if (ending) span.ending = ending;
  }
}

function describeCall(call: ToolCall): Pick<Span, "call" | "title" | "detail"> {
  return { call, title: call.name, detail: callSubject(call) };
}

function troubleOf(outcome: string): Span["trouble"] {
  return outcome === "failed" || outcome === "error" ? "error" : "stopped";
}

import { callActor } from "../events/actor-names.ts";
import type { FileChange } from "../events/entries.ts";
import type { CrashedCall, EventOf } from "../events/events.ts";
import type { ToolCall, ToolResult } from "../events/messages.ts";
import type { Happening } from "./activity.ts";

export interface OpenCall extends Readonly<CrashedCall> {
  readonly actor: string;
  readonly call: ToolCall;
  /** The arguments after repair and hooks. */
  readonly args: Record<string, unknown>;
  /** The actor of the call that made this one. */
  readonly parent?: string;
  /** The calls that this one has made. Null stands for one that has been answered. */
  readonly made: OpenCalls;
  readonly judgement?: Pick<EventOf<"tool.judged">, "reason" | "preview" | "rules">;
  readonly isAsking?: boolean;
  readonly tail?: string;
  readonly result?: ToolResult;
  readonly durationMs?: number;
  readonly changes?: FileChange[];
}

/** A batch, in call order. An actor's name is its way in: `tool:7.0.1` is `calls[0].made[1]`. */
export type OpenCalls = readonly (OpenCall | null)[];

function indexAfter(actor: string, dot: number): number {
  return Number.parseInt(actor.slice(dot + 1), 10);
}

/** `dot` is where the rest of the way begins in the actor's name. */
export function callAt(calls: OpenCalls, actor: string = "", dot: number = actor.indexOf(".")): OpenCall | undefined {
  const open = dot < 0 ? undefined : calls[indexAfter(actor, dot)];
  if (!open) return undefined;
  return open.actor === actor ? open : callAt(open.made, actor, actor.indexOf(".", dot + 1));
}

/** Each call, followed by those that it has made. */
export function allCalls(calls: OpenCalls): OpenCall[] {
  return calls.flatMap((open) => (open ? [open, ...allCalls(open.made)] : []));
}

export function opened(call: ToolCall, actor: string, parent?: string): OpenCall {
  return { actor, call, args: call.arguments, parent, made: [], stage: "proposed", readOnly: false };
}

function replaced(calls: OpenCalls, actor: string, next: OpenCall | null, dot: number = actor.indexOf(".")): OpenCalls {
  const index = indexAfter(actor, dot);
  const open = calls[index] as OpenCall;
  if (open.actor === actor) return calls.with(index, next);
  return calls.with(index, { ...open, made: replaced(open.made, actor, next, actor.indexOf(".", dot + 1)) });
}

function afterVerdict({ args, result }: OpenCall, { hook, verdict }: EventOf<"hook.answered">): Partial<OpenCall> {
  if (hook !== "afterToolCall" || !result) return { args: verdict.args ?? args };
  const { stop: _stop, reason: _reason, ...changes } = verdict;
  // Structured content repeats the text, so a hook that takes something out of the one must not leave it in the other.
  return { result: { ...result, ...(changes.content && { structuredContent: undefined }), ...changes } };
}

function changeOf(open: OpenCall, happening: Happening): Partial<OpenCall> | undefined {
  switch (happening.type) {
    case "tool.prepared":
      return { args: happening.args ?? open.call.arguments, readOnly: happening.access === "read" };
    case "hook.answered":
      return afterVerdict(open, happening);
    case "tool.judged":
      return { judgement: { reason: happening.reason, preview: happening.preview, rules: happening.rules } };
    case "tool.asked":
    case "approval.decided":
      return { isAsking: happening.type === "tool.asked" };
    case "tool.launched":
      return { stage: "launched" };
    case "tool.progressed":
      return { tail: happening.tail };
    case "tool.requested":
      return { made: [...open.made, opened(happening.call, callActor(open.actor, open.made.length), open.actor)] };
    case "file.saved": {
      const { path, before, after } = happening;
      return { changes: [...(open.changes ?? []), { path, before, after }] };
    }
    case "tool.finished":
      return { stage: "finished", result: happening.result, durationMs: happening.durationMs };
    case "tool.ended": {
      const { refusal } = happening;
      const printed = open.tail ? [{ type: "text" as const, text: `Its last output:\n${open.tail}` }] : [];
      const result = refusal ? { ...refusal, content: [...refusal.content, ...printed] } : open.result;
      return { stage: "ended", isAsking: false, result };
    }
    case "tool.answered":
      return { stage: "answered" };
    default:
      return undefined;
  }
}

/** The actor of the call that a happening is about, if it is about one. */
export function callActorOf(happening: Happening): string | undefined {
  if (happening.type === "approval.decided") return happening.call;
  return "actor" in happening && happening.actor.startsWith("tool:") ? happening.actor : undefined;
}

export function applyToCalls(calls: OpenCalls, actor: string, happening: Happening): OpenCalls {
  // A changed file counts for the call that the model made, also when a call below that one wrote it.
  const open = callAt(calls, happening.type === "file.saved" ? actor.split(".", 2).join(".") : actor);
  const change = open && changeOf(open, happening);
  if (!change) return calls;
  return replaced(calls, open.actor, change.stage === "answered" && open.parent ? null : { ...open, ...change });
}

import { callActor } from "../events/actor-names.ts";
import type { Deeds, FileChange, RefusalCause } from "../events/entries.ts";
import type { CrashedCall, EventOf } from "../events/events.ts";
import type { ToolCall, ToolResult } from "../events/messages.ts";
import { mayChange, type Subjects } from "../events/subjects.ts";
import type { Happening } from "./activity.ts";
import { savedChange } from "./file-changes.ts";

export interface OpenCall extends CrashedCall {
  actor: string;
  call: ToolCall;
  /** The arguments after repair and hooks. */
  args: Record<string, unknown>;
  subjects?: Subjects;
  /** The actor of the call that made this one. */
  parent?: string;
  /** The calls that this one has made. Null stands for one that has been answered. */
  made: OpenCalls;
  judgement?: Pick<EventOf<"tool.judged">, "reason" | "preview" | "rules" | "widerRules">;
  isAsking?: boolean;
  tail?: string;
  result?: ToolResult;
  refused?: RefusalCause;
  durationMs?: number;
  /** On the call that the model made, also for the calls below it. */
  changes?: FileChange[];
  did?: Deeds;
}

/** A batch, in call order. An actor's name is its way in: `tool:7.0.1` is `calls[0].made[1]`. */
export type OpenCalls = (OpenCall | null)[];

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

export function isChanging({ readOnly, subjects }: OpenCall): boolean {
  return mayChange({ access: readOnly ? "read" : "any", subjects });
}

export function opened(call: ToolCall, actor: string, parent?: string): OpenCall {
  return { actor, call, args: call.arguments, parent, made: [], stage: "proposed", readOnly: false };
}

/** The actor of the call that a happening is about, if it is about one. */
export function callActorOf(happening: Happening): string | undefined {
  if (happening.type === "pause.began") return undefined;
  if (happening.type === "approval.decided") return happening.call;
  if (happening.type === "files.changed") return happening.by?.startsWith("tool:") ? happening.by : undefined;
  return "actor" in happening && happening.actor.startsWith("tool:") ? happening.actor : undefined;
}

/** Format 1 recorded no subjects. These are what its built-in tools were about. */
function subjectsInFormat1({ call: { name }, args: { path, command, job } }: OpenCall): Subjects | undefined {
  if (name === "read" && typeof path === "string") return { reads: [path] };
  return name === "bash" && typeof command === "string" && !job ? { command } : undefined;
}

function noteDeeds(root: OpenCall, kind: keyof Deeds, deeds: readonly string[] = []): void {
  if (deeds.length) root.did = { ...root.did, [kind]: [...(root.did?.[kind] ?? []), ...deeds] };
}

function noteVerdict(open: OpenCall, { hook, verdict }: EventOf<"hook.answered">): void {
  const { stop: _stop, reason: _reason, ...changes } = verdict;
  if (hook !== "afterToolCall" || !open.result) open.args = verdict.args ?? open.args;
  // Structured content repeats the text, so a hook that takes something out of the one must not leave it in the other.
  else open.result = Object.assign({ ...open.result }, changes.content && { structuredContent: undefined }, changes);
}

/** The call of the model's that this one is, or is below, while that has no answer yet. */
export function rootOf(calls: OpenCalls, actor: string): OpenCall | undefined {
  const root = calls[indexAfter(actor, actor.indexOf("."))];
  const isBelow = root && (actor === root.actor || actor.startsWith(`${root.actor}.`));
  return isBelow && root.stage !== "answered" ? root : undefined;
}

/** The batch, with a copy of this call and of those above it. */
function copiedDownTo(calls: OpenCalls, actor: string, dot: number = actor.indexOf(".")): OpenCalls {
  const copy = calls.slice();
  const index = indexAfter(actor, dot);
  const open = dot < 0 ? undefined : calls[index];
  if (open) copy[index] = { ...open, made: copiedDownTo(open.made, actor, actor.indexOf(".", dot + 1)) };
  return copy;
}

/** Most of a log's happenings are about a call, and a draft of Immer's costs ten times this copy. */
export function applyToCalls(calls: OpenCalls, actor: string, happening: Happening): OpenCalls {
  const copy = copiedDownTo(calls, actor);
  changeCall(copy, actor, happening);
  return copy;
}

/** It sets fields of this call and of those above it, and changes nothing inside one but `made`. */
function changeCall(calls: OpenCalls, actor: string, happening: Happening): void {
  const root = rootOf(calls, actor);
  // A call below may be answered by now, and its changes count for the root anyway.
  const open = happening.type === "files.changed" ? root : callAt(calls, actor);
  if (!root || !open) return;
  switch (happening.type) {
    case "tool.prepared":
      if (happening.name) open.call = { ...open.call, name: happening.name };
      // A call that is prepared again, after a crash, starts from what the model wrote.
      open.args = happening.args ?? open.call.arguments;
      open.readOnly = happening.access === "read";
      open.subjects = happening.subjects ?? subjectsInFormat1(open);
      break;
    case "hook.answered":
      noteVerdict(open, happening);
      break;
    case "tool.judged":
      open.judgement = {
        reason: happening.reason,
        preview: happening.preview,
        rules: happening.rules,
        widerRules: happening.widerRules,
      };
      if (happening.subjects) open.subjects = happening.subjects;
      break;
    case "tool.asked":
    case "tool.waived":
    case "approval.decided":
      open.isAsking = happening.type === "tool.asked";
      break;
    case "tool.launched": {
      const command = open.subjects?.effect === "looks" ? undefined : open.subjects?.command;
      open.stage = "launched";
      if (command) noteDeeds(root, "commands", [command]);
      break;
    }
    case "tool.progressed":
      open.tail = happening.tail;
      break;
    case "tool.requested":
      open.made.push(opened(happening.call, callActor(actor, open.made.length), actor));
      break;
    case "file.saved":
      root.changes = [...(root.changes ?? []), savedChange(happening)];
      break;
    case "files.changed":
      root.changes = [...(root.changes ?? []), ...happening.changes];
      if (happening.unrecorded) noteDeeds(root, "unrecorded", [happening.unrecorded]);
      break;
    case "tool.finished":
      Object.assign(open, { stage: "finished", result: happening.result, durationMs: happening.durationMs });
      if (open.readOnly && !happening.result.isError) noteDeeds(root, "reads", open.subjects?.reads);
      break;
    case "tool.ended": {
      const { refusal, cause } = happening;
      const printed = open.tail ? [{ type: "text" as const, text: `Its last output:\n${open.tail}` }] : [];
      if (refusal) open.result = { ...refusal, content: [...refusal.content, ...printed] };
      Object.assign(open, { stage: "ended", isAsking: false, refused: cause });
      break;
    }
    case "tool.answered": {
      const parent = callAt(calls, open.parent);
      if (parent) parent.made[indexAfter(actor, actor.lastIndexOf("."))] = null;
      else open.stage = "answered";
      break;
    }
  }
}

import type { Policy } from "../events/policy.ts";
import type { Traits } from "../events/subjects.ts";
import type { CallKind, CallReport } from "./signals.ts";

/** What a turn knows of one of its calls. */
export interface BatchCall {
  stage: "proposed" | "cleared" | "running" | "finished";
  kind: CallKind;
  sequential: boolean;
  report?: CallReport;
}

export const PROPOSED: BatchCall = { stage: "proposed", kind: "other", sequential: false };

export function updated(calls: readonly BatchCall[], index: number, change: Partial<BatchCall>): BatchCall[] {
  return calls.map((call, at) => (at === index ? { ...call, ...change } : call));
}

export function kindOf({ access, subjects = {} }: Traits): CallKind {
  if (subjects.command !== undefined && subjects.reads?.length === 0 && subjects.writes?.length === 0)
    return "inertCommand";
  if (subjects.command !== undefined) return subjects.effect === "changes" ? "changingCommand" : "command";
  if (access === "write" || subjects.writes?.length) return "writesFiles";
  return access === "read" && !subjects.urls?.length ? "readsFiles" : "other";
}

/** The earlier calls that each kind waits for. Every call that files matter to waits for one that plainly changes them. */
const WAITS_FOR: Record<CallKind, readonly CallKind[]> = {
  readsFiles: ["writesFiles", "changingCommand", "command", "inertCommand"],
  writesFiles: ["writesFiles", "changingCommand", "command", "inertCommand", "readsFiles"],
  changingCommand: ["writesFiles", "changingCommand", "readsFiles"],
  command: ["writesFiles", "changingCommand"],
  inertCommand: ["writesFiles"],
  other: ["writesFiles", "changingCommand"],
};

/** The calls that may start now. */
export function startable(calls: readonly BatchCall[], { toolExecution, maxParallelCalls }: Policy): number[] {
  const sequential = toolExecution === "sequential" || calls.some((call) => call.sequential);
  const running = calls.filter(({ stage }) => stage === "running").length;
  const room = (maxParallelCalls || calls.length) - running;
  const earlier = new Set<CallKind>();
  const indexes: number[] = [];
  for (const [index, { stage, kind }] of calls.entries()) {
    if (stage === "finished") continue;
    if (stage === "cleared" && indexes.length < room && !WAITS_FOR[kind].some((other) => earlier.has(other)))
      indexes.push(index);
    if (sequential) break;
    earlier.add(kind);
  }
  return indexes;
}

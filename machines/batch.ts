import type { ToolAccess } from "../events/events.ts";
import type { CallReport } from "./signals.ts";

/** What a turn knows of one of its calls. */
export interface BatchCall {
  stage: "proposed" | "cleared" | "running" | "finished";
  access: ToolAccess;
  sequential: boolean;
  report?: CallReport;
}

export const PROPOSED: BatchCall = { stage: "proposed", access: "any", sequential: false };

export function updated(calls: readonly BatchCall[], index: number, change: Partial<BatchCall>): BatchCall[] {
  return calls.map((call, at) => (at === index ? { ...call, ...change } : call));
}

/**
 * The calls that may start now. In parallel, a call waits for the earlier calls that write files, since it may look
 * at those files; and one that writes also waits for the earlier reads, which must not see its change.
 */
export function startable(calls: readonly BatchCall[], sequentialBySetting: boolean): number[] {
  const sequential = sequentialBySetting || calls.some((call) => call.sequential);
  const indexes: number[] = [];
  let readIsOpen = false;
  for (const [index, { stage, access }] of calls.entries()) {
    if (stage === "finished") continue;
    if (stage === "cleared" && !(access === "write" && readIsOpen)) indexes.push(index);
    if (sequential || access === "write") break;
    readIsOpen ||= access === "read";
  }
  return indexes;
}

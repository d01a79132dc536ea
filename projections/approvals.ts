import type { Activity } from "./activity.ts";
import { callAt, type OpenCall } from "./open-calls.ts";

/** `parentToolCallId` is set on a call that another tool made. */
export interface AboutCall {
  toolCallId: string;
  toolName: string;
  parentToolCallId?: string;
}

/** A question that holds up a tool call until `Session.decide` answers it. */
export interface ApprovalRequest extends AboutCall {
  /** The call's name in the charts, such as `tool:3.0`. */
  call: string;
  args: Record<string, unknown>;
  /** The rule that asks. */
  reason: string;
  /** The command, or a unified diff of the change. */
  preview?: string;
  /** The rules that an answer of "always" adds. */
  rules: string[];
  /** Rules that also allow calls like this one. */
  widerRules?: string[];
}

export function namesOf({ calls }: Activity, { call, parent }: OpenCall): AboutCall {
  const names = { toolCallId: call.id, toolName: call.name };
  const parentToolCallId = callAt(calls, parent)?.call.id;
  return parentToolCallId ? { ...names, parentToolCallId } : names;
}

export function approvalOf(activity: Activity, actor: string): ApprovalRequest | undefined {
  const open = callAt(activity.calls, actor);
  if (!open?.isAsking || !open.judgement) return undefined;
  return { call: actor, ...namesOf(activity, open), args: open.args, ...open.judgement };
}

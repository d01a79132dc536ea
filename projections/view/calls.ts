import type { ToolResult } from "../../events/messages.ts";
import type { OpenCall } from "../open-calls.ts";
import { EMPTY, itemAt, withItem } from "./sequence.ts";
import { type CallItem, put, type View } from "./state.ts";

type Change = (call: CallItem) => Partial<CallItem>;

export function newCall(id: string, name: string, args: unknown, status: CallItem["status"]): CallItem {
  return { kind: "call", id, name, status, args: Object(args), children: EMPTY };
}

function changed(call: CallItem, [index, ...below]: readonly number[], change: Change): CallItem {
  if (index === undefined) return { ...call, ...change(call) };
  const child = changed(itemAt(call.children, index) as CallItem, below, change);
  return { ...call, children: withItem(call.children, index, child) };
}

export function changeCall(view: View, id: string | undefined, change: Change): View {
  const [index, ...below] = view.openCalls.get(id ?? "") ?? [];
  return index === undefined ? view : put(view, index, changed(itemAt(view.items, index) as CallItem, below, change));
}

export function trackCall(view: View, id: string, path: readonly number[]): View {
  return { ...view, openCalls: new Map(view.openCalls).set(id, path) };
}

/** Puts a call under the one that made it. */
export function addChild(view: View, parentId: string, { call }: OpenCall): View {
  const path = [...(view.openCalls.get(parentId) ?? [])];
  const next = changeCall(view, parentId, ({ children }) => {
    path.push(children.length);
    return { children: withItem(children, children.length, newCall(call.id, call.name, call.arguments, "waiting")) };
  });
  return trackCall(next, call.id, path);
}

export function closeCall(view: View, id: string, outcome: Partial<CallItem>): View {
  const openCalls = new Map(view.openCalls);
  openCalls.delete(id);
  return { ...changeCall(view, id, () => outcome), openCalls };
}

export function closeAllCalls(view: View): View {
  let next = view;
  for (const id of view.openCalls.keys())
    next = changeCall(next, id, ({ status }) =>
      status === "done" || status === "failed" ? {} : { status: "unanswered" },
    );
  return { ...next, openCalls: new Map() };
}

export function outcomeOf(
  { content, details, isError }: ToolResult,
  durationMs: number | undefined,
): Partial<CallItem> {
  return { status: isError ? "failed" : "done", result: { content, details }, durationMs };
}

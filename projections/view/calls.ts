import { EMPTY, itemAt, type Sequence, withItem } from "./sequence.ts";
import type { CallItem, Item, View } from "./state.ts";

export function newCall(id: string, name: string, args: unknown, status: CallItem["status"]): CallItem {
  return { kind: "call", id, name, status, args: Object(args), children: EMPTY };
}

function changedAt<T extends Item>(
  list: Sequence<T>,
  [index = 0, ...below]: readonly number[],
  change: (call: CallItem) => Partial<CallItem>,
): Sequence<T> {
  const call = itemAt(list, index) as CallItem;
  const changes = below.length === 0 ? change(call) : { children: changedAt(call.children, below, change) };
  return withItem(list, index, { ...call, ...changes } as T);
}

export function changeCall(view: View, id: string, change: (call: CallItem) => Partial<CallItem>): View {
  const path = view.openCalls.get(id);
  return path ? { ...view, items: changedAt(view.items, path, change) } : view;
}

export function trackCall(view: View, id: string, path: readonly number[]): View {
  return { ...view, openCalls: new Map(view.openCalls).set(id, path) };
}

/** Gives a call that no reply announced its place: under the call that made it, or else at the end. */
export function placeCall(view: View, call: CallItem, parentId: string | undefined): View {
  if (view.openCalls.has(call.id)) return view;
  const parentPath = view.openCalls.get(parentId ?? "");
  if (!parentPath) {
    const index = view.items.length;
    return trackCall({ ...view, items: withItem(view.items, index, call) }, call.id, [index]);
  }
  let index = 0;
  const items = changedAt(view.items, parentPath, ({ children }) => {
    index = children.length;
    return { children: withItem(children, index, call) };
  });
  return trackCall({ ...view, items }, call.id, [...parentPath, index]);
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
  return { ...next, openCalls: new Map(), asking: {} };
}

import { DETAIL_TABS } from "./address.ts";
import { JUMPS } from "./jumps.ts";
import type { View } from "./view.ts";

const PAGE_RECORDS = 20;
/** In a panel that has the focus, these scroll. */
const SCROLLING = /^(Arrow(Up|Down)|Page(Up|Down))$/;

export const KEY_HELP: readonly (readonly [string, string])[] = [
  ["← →", "One record back or on. With Shift, ten"],
  ["Home End", "The first record, or the last and on with the live session"],
  ["[ ]", "The previous or next request"],
  ...JUMPS.map(({ key, noun }) => [key, `The next ${noun}`] as const),
  ["s", "The next visit to the state or edge that you clicked"],
  ["/ n", "Search, and the next match"],
  ["Shift", "With a letter: the previous one"],
  ["1 2 3 4", "Record, conversation, request, tree"],
  ["o f d", "Overview, files, compare"],
  ["↑ ↓ Enter", "After Tab: scroll a panel, or choose in a list or a chart"],
  ["Esc", "Leave the search, a large pane or this list"],
];

function actionFor(view: View, { key, shiftKey }: KeyboardEvent): (() => void) | undefined {
  const { index, recording } = view;
  const direction = shiftKey ? -1 : 1;
  const stride = shiftKey ? 10 : 1;
  const jump = JUMPS.find((one) => one.key === key.toLowerCase());
  if (jump?.kind === "cache" && !recording.checksAll) return () => view.checkAll();
  if (jump) return () => view.jump(recording.landmarks(jump.kind), direction, jump.tab);
  const tab = DETAIL_TABS[Number(key) - 1] ?? ({ o: "overview", f: "files", d: "compare" } as const)[key];
  if (tab) return () => view.go(index, tab);
  const actions: Record<string, () => void> = {
    arrowleft: () => view.go(index - stride),
    arrowup: () => view.go(index - stride),
    arrowright: () => view.go(index + stride),
    arrowdown: () => view.go(index + stride),
    pageup: () => view.go(index - PAGE_RECORDS),
    pagedown: () => view.go(index + PAGE_RECORDS),
    home: () => view.go(0),
    end: () => view.go(recording.length),
    "[": () => view.jump(recording.outline.requests, -1, "request"),
    "]": () => view.jump(recording.outline.requests, 1, "request"),
    s: () => view.jump(view.chosenRecords, direction),
    n: () => view.jump(view.matches, direction),
    "/": () => document.querySelector<HTMLInputElement>("input[type=search]")?.select(),
    "?": () => view.set({ showsKeys: !view.showsKeys }),
    escape: () => view.set({ showsKeys: false, enlarged: undefined, chosen: undefined }),
  };
  return actions[key.toLowerCase()];
}

export function listenToKeys(view: View): void {
  addEventListener("keydown", (event) => {
    const isTyping = (event.target as Element).matches("[type=search], [type=text], select");
    // Many keyboards need Alt or AltGr for a bracket.
    const isShortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !/^[[\]]$/.test(event.key));
    const isScrolling = SCROLLING.test(event.key) && (event.target as Element).closest(".panel");
    const action = isTyping || isShortcut || isScrolling || event.defaultPrevented ? undefined : actionFor(view, event);
    if (!action) return;
    event.preventDefault();
    if (event.repeat || /^(Arrow|Page)/.test(event.key)) view.scrub(action);
    else action();
  });
}

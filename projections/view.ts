import { createStore, type Store } from "@xstate/store";
import type { Entry } from "../events/entries.ts";
import type { PublicEvent } from "./pi/events.ts";
import { foldView } from "./view/fold.ts";
import { reopened } from "./view/messages.ts";
import { type ShellOutcome, type ShellStart, withShellEnd, withShellStart } from "./view/shell.ts";
import { add, EMPTY_VIEW, type View } from "./view/state.ts";

export type { View } from "./view/state.ts";

type ViewEvents = {
  /** A session was opened, or moved to another branch. */
  opened: { entries: readonly Entry[] };
  happened: { event: PublicEvent; at: number };
  /** The session says nothing of a `!` command until it has output. */
  shellStarted: ShellStart & { at: number };
  /** During a turn, the command's message comes only later. */
  shellEnded: { outcome: ShellOutcome };
  attached: { attachment: unknown };
  /** Goes to a view that was folded before. */
  restored: { view: View };
};

export type ViewStore = Store<View, ViewEvents, never>;

export function createView(): ViewStore {
  return createStore<View, ViewEvents>({
    context: EMPTY_VIEW,
    on: {
      opened: (view, { entries }): View => reopened(view, entries),
      happened: (view, { event, at }): View => foldView(view, event, at),
      shellStarted: (view, start): View => withShellStart(view, start, start.at),
      shellEnded: (view, { outcome }): View => withShellEnd(view, outcome),
      attached: (view, { attachment }): View => add(view, { kind: "attachment", attachment }),
      restored: (_, { view }): View => view,
    },
  });
}

import { createStore, type Store } from "@xstate/store";
import type { Entry } from "../events/entries.ts";
import type { PublicEvent } from "../events/public.ts";
import { foldView } from "./view/fold.ts";
import { withEntry } from "./view/messages.ts";
import { add, EMPTY_VIEW, type View } from "./view/state.ts";

export type { View } from "./view/state.ts";

type ViewEvents = {
  /** A session was opened, or moved to another branch. */
  opened: { entries: readonly Entry[] };
  happened: { event: PublicEvent; at: number };
  /** The session says nothing of a `!` command until it has output. */
  shellStarted: { command: string; excludeFromContext?: boolean; at: number };
  attached: { attachment: unknown };
  /** Goes to a view that was folded before. */
  restored: { view: View };
};

export type ViewStore = Store<View, ViewEvents, never>;

export function createView(): ViewStore {
  return createStore<View, ViewEvents>({
    context: EMPTY_VIEW,
    on: {
      opened: (view, { entries }): View => entries.reduce(withEntry, { ...EMPTY_VIEW, epoch: view.epoch + 1 }),
      happened: (view, { event, at }): View => foldView(view, event, at),
      shellStarted: (view, { command, excludeFromContext, at }): View => ({
        ...add(view, {
          kind: "shell",
          command,
          excludeFromContext,
          output: "",
          cancelled: false,
          truncated: false,
          startedAt: at,
        }),
        shell: view.items.length,
      }),
      attached: (view, { attachment }): View => add(view, { kind: "attachment", attachment }),
      restored: (_, { view }): View => view,
    },
  });
}

import { createStore, type Store } from "@xstate/store";
import type { News } from "./news.ts";
import type { SessionState } from "./state.ts";
import { foldNews, viewOf } from "./view/fold.ts";
import { add, EMPTY_VIEW, type View } from "./view/state.ts";

export type { View } from "./view/state.ts";

type ViewEvents = {
  opened: { session: SessionState };
  heard: { news: News };
  attached: { attachment: unknown };
  /** Goes to a view that was folded before. */
  restored: { view: View };
};

export type ViewStore = Store<View, ViewEvents, never>;

export function createView(): ViewStore {
  return createStore<View, ViewEvents>({
    context: EMPTY_VIEW,
    on: {
      opened: (view, { session }): View => viewOf(session, view),
      heard: (view, { news }): View => foldNews(view, news),
      attached: (view, { attachment }): View => add(view, { kind: "attachment", attachment }),
      restored: (_, { view }): View => view,
    },
  });
}

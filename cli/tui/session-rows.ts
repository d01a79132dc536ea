import { clampThinking } from "../../events/thinking.ts";
import { contextTokens } from "../../projections/tokens.ts";
import type { View, ViewStore } from "../../projections/view.ts";
import { theme } from "./theme/theme.ts";
import { footerRows } from "./transcript/footer.ts";
import { gitBranch } from "./transcript/git-branch.ts";
import { doingWords, queueRows } from "./transcript/status.ts";

/** Computes a value again only when one of its keys is another. */
function memo<Value>(): (keys: unknown[], compute: () => Value) => Value {
  let last: { keys: unknown[]; value: Value } | undefined;
  return (keys, compute) => {
    if (!last || keys.some((key, index) => key !== last?.keys[index])) last = { keys, value: compute() };
    return last.value;
  };
}

/** The rows that tell of a session's state. They change with its log, and never with a token or a key. */
export class SessionRows {
  readonly #store: ViewStore;
  readonly #footer = memo<string[]>();
  readonly #queue = memo<string[]>();
  readonly #tokens = memo<number>();
  readonly #branch = memo<string | undefined>();

  constructor(store: ViewStore) {
    this.#store = store;
  }

  get #view(): View {
    return this.#store.getSnapshot().context;
  }

  /** A session that is only played has no `live` part: no statuses, and no checkout to look at. */
  footer(width: number, live?: { statuses: readonly string[]; isAsking: boolean }): string[] {
    const { session, busySince } = this.#view;
    if (!session) return ["", ""];
    const { cwd, name: sessionName, totals, activity } = session;
    const { model, thinkingLevel: wanted = "off" } = session.branch;
    // Someone may check out a branch at any time, so each frame looks, but no more than once a second.
    const branch = live && this.#branch([session.branch, Math.floor(Date.now() / 1000)], () => gitBranch(cwd));
    return this.#footer([session, busySince, width, theme, branch, live?.isAsking, live?.statuses.join("\n")], () => {
      const tokens = this.#tokens([session.branch], () => contextTokens(session.branch).tokens);
      return footerRows(
        {
          ...{ cwd, branch, sessionName, model, usage: totals.usage, ...live },
          thinkingLevel: model ? clampThinking(model, wanted) : "off",
          contextUsage: model && { percent: (100 * tokens) / model.contextWindow, contextWindow: model.contextWindow },
          doing: live?.isAsking ? "asking you" : doingWords(this.#view),
          mode: activity.guards.mode,
          jobs: Object.keys(activity.jobs).length,
        },
        width,
      );
    });
  }

  queue(width: number, takeBackKey: string = ""): string[] {
    const queue = this.#view.session?.activity.queue;
    return this.#queue([queue, width, theme], () => queueRows(queue ?? [], width, takeBackKey));
  }
}

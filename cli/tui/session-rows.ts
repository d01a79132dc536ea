import type { Session } from "../../actors/sdk/index.ts";
import { queuedTexts } from "../../projections/pi/event-stream.ts";
import type { View } from "../../projections/view.ts";
import { keybindings } from "./input/keybindings.ts";
import { theme } from "./theme/theme.ts";
import { footerRows } from "./transcript/footer.ts";
import { gitBranch } from "./transcript/git-branch.ts";
import { queueRows } from "./transcript/status.ts";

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
  readonly #session: Session;
  readonly #footer = memo<string[]>();
  readonly #queue = memo<string[]>();
  readonly #context = memo<Session["contextUsage"]>();
  readonly #branch = memo<string | undefined>();

  constructor(session: Session) {
    this.#session = session;
  }

  footer(width: number, statuses: readonly string[]): string[] {
    const session = this.#session;
    const { state } = session;
    // Someone may check out a branch at any time, so each frame looks, but no more than once a second.
    const branch = this.#branch([state.branch, Math.floor(Date.now() / 1000)], () => gitBranch(session.cwd));
    return this.#footer([state, width, theme, branch, statuses.join("\n")], () => {
      const { cwd, name: sessionName, model, thinkingLevel, usage, charts } = session;
      const contextUsage = this.#context([state.branch], () => session.contextUsage);
      return footerRows(
        { cwd, branch, sessionName, model, thinkingLevel, usage, contextUsage, charts, statuses },
        width,
      );
    });
  }

  queue(width: number, view: View): string[] {
    const { activity } = this.#session.state;
    return this.#queue([activity.queue, width, theme], () => {
      const { steering, followUp } = this.#session.queue;
      // A prompt that waits for a summary to end is shown too, but cannot be taken back.
      const queue = { steering, followUp: [...queuedTexts(activity, "prompt"), ...followUp] };
      return queueRows(
        { ...view, queue },
        width,
        steering.length + followUp.length ? keybindings.label("app.message.dequeue") : "",
      );
    });
  }
}

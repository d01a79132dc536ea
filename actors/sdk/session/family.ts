// A session and the subagents that work for it share one cost limit, and one account of what was refused.
import { UserError } from "../../../events/common/errors.ts";
import { REFUSAL_OF_CHILD, refusalIn } from "../../../projections/refusals.ts";
import type { Change } from "../../../projections/state.ts";
import { usageOf } from "../../../projections/totals.ts";
import type { Session } from "./session.ts";

export class Family {
  readonly #head: Session;
  /** In the head's present run. Its tools' results may report the children's cost, but only once those have ended. */
  #spent = { own: 0, byTools: 0, byChildren: 0 };
  #isHeadWatched = false;

  constructor(head: Session) {
    this.#head = head;
  }

  /** Hears what happens in any member. */
  hear(member: Session, change: Change): void {
    const isHead = member === this.#head;
    if (isHead && change.happening.type === "trace.started") this.#spent = { own: 0, byTools: 0, byChildren: 0 };
    for (const entry of change.added) {
      const cost = usageOf(entry)?.cost.total ?? 0;
      const isResult = entry.type === "message" && entry.message.role === "toolResult";
      if (isHead) this.#spent[isResult ? "byTools" : "own"] += cost;
      else if (!isResult) this.#spent.byChildren += cost;
    }
    const refusal = !isHead && refusalIn(change);
    if (refusal && this.#head.isOpen)
      this.#head.append({ type: "custom", customType: REFUSAL_OF_CHILD, data: refusal });
  }

  admit(child: Session): void {
    if (!this.#limit) return;
    const reason = this.#limitReached();
    if (reason) throw new UserError(reason);
    if (!this.#isHeadWatched) this.#watch(this.#head);
    this.#isHeadWatched = true;
    this.#watch(child);
  }

  get #limit(): number {
    return this.#head.state.activity.policy.limits.maxCost;
  }

  #watch(member: Session): void {
    member.addHooks({
      name: "cost limit",
      shouldStopAfterTurn: ({ toolResults }) => {
        const reason = toolResults.length > 0 && this.#limitReached();
        return reason ? { stop: true, reason } : undefined;
      },
    });
  }

  #limitReached(): string | undefined {
    const { own, byTools, byChildren } = this.#spent;
    const spent = own + Math.max(byTools, byChildren);
    if (!this.#limit || spent < this.#limit) return undefined;
    return `Stopped at the cost limit of $${this.#limit} (--max-cost), with $${spent.toFixed(4)} spent, subagents included.`;
  }
}

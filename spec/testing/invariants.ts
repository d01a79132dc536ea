import { describeDivergence, Replay, type Replayed } from "../../actors/archive/replay.ts";
import type { ModelRequest } from "../../events/model.ts";
import type { Header, LogRecord } from "../../events/records.ts";
import type { Change } from "../../projections/state.ts";
import type { Tree } from "../../projections/tree.ts";
import * as callRules from "./call-invariants.ts";
import * as contextRules from "./context-invariants.ts";
import * as loopRules from "./loop-invariants.ts";
import { type Demand, Violation } from "./violation.ts";

/** Watches one log. It is shown each change, on `request.built` the request, and their record. It reads no chart. */
export type Rule = (
  demand: Demand,
  tree: Tree,
) => (change: Change, request: ModelRequest | undefined, source: Pick<Replayed, "record" | "isForeign">) => void;

/**
 * Replays a log, and throws a `Violation` at the first record that diverges or breaks an invariant. It takes any
 * session's log. What an invariant says of the world outside the log, only `simulate` can check.
 */
export function checkLog(header: Header, records: Iterable<LogRecord>): Replayed[] {
  const replay = new Replay(header);
  const demand: Demand = (invariant, condition, detail) => {
    if (!condition) throw new Violation(invariant, `${detail}, at record ${replay.state.seq}`);
  };
  const watchers = Object.values({ ...loopRules, ...callRules, ...contextRules }).map((rule) =>
    rule(demand, replay.tree),
  );
  return Array.from(records, (record) => {
    const replayed = replay.next(record);
    if (replayed.divergence) throw new Violation("replay", describeDivergence(replayed.divergence));
    for (const [index, change] of replayed.changes.entries()) {
      for (const watch of watchers) watch(change, index === 0 ? replayed.request : undefined, replayed);
    }
    return replayed;
  });
}

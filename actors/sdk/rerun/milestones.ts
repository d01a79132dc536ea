import type { Entry } from "../../../events/entries.ts";
import type { Happening } from "../../../projections/activity.ts";

/** These come one after another, in the same order in every run of a conversation. */
const STAGES =
  /^(trace\.(started|settling)|turn\.(started|ended)|reply\.kept|retry\.scheduled|summary\.(started|ended))$/;

/** Names the points of a run so that another run of it, whatever its timing, gives them the same names. */
export class Milestones {
  /** The latest stage. */
  stage: string = "";
  /** The calls that have started or finished since then. */
  calls: string[] = [];
  readonly passed: Set<string> = new Set();

  /** Tells whether the happening is one. */
  pass(happening: Happening): boolean {
    const isCall = happening.type === "tool.launched" || happening.type === "tool.finished";
    if (!("actor" in happening) || !(isCall || STAGES.test(happening.type))) return false;
    let name = `${happening.actor} ${happening.type}`;
    while (this.passed.has(name)) name += "+";
    this.passed.add(name);
    if (isCall) this.calls.push(name);
    else [this.stage, this.calls] = [name, []];
    return true;
  }
}

/**
 * The ids of entries differ between runs, so the spine of the conversation is numbered instead: `user 3`.
 * Any other entry gets the name of its parent.
 */
export function entryNames(entries: readonly Entry[]): Map<string, string | undefined> {
  const names = new Map<string, string | undefined>();
  const counts = new Map<string, number>();
  for (const entry of entries) {
    const kind = entry.type === "message" ? entry.message.role : entry.type;
    const isSpine = ["user", "assistant", "toolResult", "compaction", "branchSummary"].includes(kind);
    if (isSpine) counts.set(kind, (counts.get(kind) ?? 0) + 1);
    names.set(entry.id, isSpine ? `${kind} ${counts.get(kind)}` : names.get(entry.parentId ?? ""));
  }
  return names;
}

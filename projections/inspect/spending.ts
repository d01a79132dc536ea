import type { Entry } from "../../events/entries.ts";
import { addCharge, type Bill, type Charge, emptyBill, Ledger, type Loss, type Part, promptOf } from "../bill.ts";
import { isFailedReply } from "../branch.ts";
import type { Change } from "../state.ts";
import { usageOf } from "../totals.ts";

/** One request of the conversation, as the provider counted it, or where that counts nothing, by estimate. */
export interface Sample {
  /** The record that kept the reply. */
  seq: number;
  tokens: number;
  cost: number;
  /** The part of `cost` that a cache could have saved. */
  lost: number;
}

/** Something that made the session pay for its history again. */
export interface Upset {
  seq: number;
  cause: Loss;
  /** The history that was written to the cache again, and for a compaction, its summary too. */
  cost: number;
  /** How many samples came before it. */
  place: number;
}

const UPSETTING: Record<string, Loss> = { compaction: "compaction", shelf: "shelving" };

/** Folds a log into its bill, and into the series that shows when the money went. */
export class Spending {
  readonly bill: Bill = emptyBill();
  readonly samples: Sample[] = [];
  readonly upsets: Upset[] = [];
  /** For each part of the bill, the record at which most was spent on it. */
  readonly dearest: Partial<Record<Part, { seq: number; cost: number }>> = {};
  readonly #ledger = new Ledger();
  #measured = 0;

  apply(change: Change): void {
    if (change.happening.type === "context.measured") this.#measured = change.happening.tokens;
    for (const { entry, charge } of this.#ledger.apply(change)) {
      if (charge) addCharge(this.bill, charge);
      const { seq } = change.after;
      for (const [part, cost] of Object.entries(charge?.parts ?? {}) as [Part, number][])
        if (cost > (this.dearest[part]?.cost ?? 0)) this.dearest[part] = { seq, cost };
      this.#note(entry, charge, seq);
    }
  }

  #note(entry: Entry, charge: Charge | undefined, seq: number): void {
    const usage = usageOf(entry);
    const place = this.samples.length;
    const cause = UPSETTING[entry.type];
    if (cause) this.upsets.push({ seq, cause, cost: usage?.cost.total ?? 0, place });
    if (!usage || entry.type !== "message" || entry.message.role !== "assistant") return;
    if (!usage.totalTokens && isFailedReply(entry.message)) return;

    const lost = charge?.parts.cacheLost ?? 0;
    this.samples.push({ seq, tokens: promptOf(usage) || this.#measured, cost: usage.cost.total, lost });
    if (!charge?.loss) return;
    const known = this.upsets.slice(-2).find((upset) => upset.place === place && upset.cause === charge.loss);
    if (known) known.cost += lost;
    else this.upsets.push({ seq, cause: charge.loss, cost: lost, place });
  }
}

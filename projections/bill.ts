// Where a session's money went. It needs no request rebuilt: a loss shows in the counts, and its cause in the log.
import type { Entry } from "../events/entries.ts";
import type { AssistantMessage, Usage } from "../events/messages.ts";
import type { ModelSpec } from "../events/model.ts";
import type { Header, LogRecord } from "../events/records.ts";
import type { Happening } from "./activity.ts";
import { messageTokens } from "./estimates.ts";
import { messageOfEntry } from "./messages.ts";
import { type Change, FullFold } from "./state.ts";
import { usageOf } from "./totals.ts";

export const PARTS = {
  output: "Output",
  freshInput: "Fresh input",
  cacheReads: "Cache reads",
  cacheLost: "Cache lost",
  warming: "Warming",
} as const;
export type Part = keyof typeof PARTS;

/** Why history was paid for again. Where several apply, the earliest here would have lost it without the others. */
export const LOSSES = {
  model: "new model",
  expired: "expired",
  tools: "new tools",
  systemPrompt: "system prompt",
  thinking: "thinking level",
  compaction: "compaction",
  move: "undo or /tree",
  shelving: "shelving",
  edit: "edited history",
  hook: "extension hook",
  unknown: "provider's miss",
} as const;
export type Loss = keyof typeof LOSSES;

/** What one entry cost, in dollars. The parts add up to its usage's total. */
export interface Charge {
  parts: Record<Part, number>;
  loss?: Loss;
  /** Tokens were used, and no price is known for them. */
  isUnpriced: boolean;
}

export interface Bill {
  parts: Record<Part, number>;
  losses: Partial<Record<Loss, number>>;
  unpricedRequests: number;
}

/** Caches keep nothing shorter, and some round what they keep. */
const LEAST_LOSS_TOKENS = 1024;
/** Where a vendor promises no lifetime, a miss after this long is put down to age. */
export const USUAL_LIFETIME_S = 300;

const NO_PARTS = { output: 0, freshInput: 0, cacheReads: 0, cacheLost: 0, warming: 0 };
const BY_ENTRY: Record<string, Loss> = {
  tools: "tools",
  systemPrompt: "systemPrompt",
  thinking: "thinking",
  compaction: "compaction",
  shelf: "shelving",
  contextEdit: "edit",
  reasoningDrop: "edit",
};
const SHORTENING: readonly Loss[] = ["compaction", "move", "shelving", "edit", "hook"];

export const promptOf = ({ input, cacheRead, cacheWrite }: Usage): number => input + cacheRead + cacheWrite;

function isShapingHook(happening: Happening): boolean {
  if (happening.type === "request.built") return happening.payload !== undefined;
  return happening.type === "hook.answered" && Boolean(happening.verdict.context ?? happening.verdict.systemPrompt);
}

/** Follows a log, and says of each entry what it cost and why. */
export class Ledger {
  /** The last request of the conversation, and when its cache was last used. */
  #last?: { model: string; tokens: number; usedAt: number; isLongLived: boolean };
  #since: Entry[] = [];
  readonly #causes = new Set<Loss>();
  /** What a hook sets for one request also breaks the next, when it lapses. */
  #hasHooks = false;
  #leafId: string | null = null;

  apply({ happening, added, after }: Change): { entry: Entry; charge?: Charge }[] {
    this.#hasHooks ||= isShapingHook(happening);
    return added.map((entry) => ({ entry, charge: this.#charge(entry, after.branch.model) }));
  }

  #charge(entry: Entry, model: ModelSpec | undefined): Charge | undefined {
    const cause = BY_ENTRY[entry.type];
    if (cause) this.#causes.add(cause);
    if (entry.parentId !== this.#leafId) this.#causes.add("move");
    this.#leafId = entry.id;

    const usage = usageOf(entry);
    const message = entry.type === "message" ? entry.message : undefined;
    const isRequest = message?.role === "assistant" && promptOf(message.usage) > 0;
    const lost = isRequest ? this.#request(message, model) : undefined;
    this.#since.push(entry);
    if (!usage) return undefined;

    const { total, output, cacheRead } = usage.cost;
    const isUnpriced = total === 0 && usage.totalTokens > 0 && model?.isUnpriced === true;
    if (entry.type === "usage" && entry.kind === "cache_warm") {
      if (this.#last) this.#last.usedAt = entry.at;
      return { parts: { ...NO_PARTS, warming: total }, isUnpriced };
    }
    const uncached = total - output - cacheRead;
    const cacheLost = lost ? (uncached * lost.tokens) / (usage.input + usage.cacheWrite) : 0;
    const parts = { ...NO_PARTS, output, cacheReads: cacheRead, freshInput: uncached - cacheLost, cacheLost };
    return { parts, loss: lost?.cause, isUnpriced };
  }

  /** The tokens of a request that the one before had sent too, and that no cache supplied. */
  #request(reply: AssistantMessage, model: ModelSpec | undefined): { tokens: number; cause: Loss } | undefined {
    const { usage, timestamp } = reply;
    const [last, name, prompt] = [this.#last, `${reply.provider}/${reply.model}`, promptOf(usage)];
    let lost: { tokens: number; cause: Loss } | undefined;
    const hasCache = usage.cacheRead + usage.cacheWrite > 0 || Boolean(model?.cost.cacheRead);
    if (last && hasCache && Math.min(last.tokens, prompt) - usage.cacheRead >= LEAST_LOSS_TOKENS) {
      const lifetime = model?.promptCache?.[last.isLongLived ? "long" : "short"];
      if (last.model !== name) this.#causes.add("model");
      if (lifetime && timestamp - last.usedAt > lifetime * 1000) this.#causes.add("expired");
      const isOld = !lifetime && timestamp - last.usedAt > USUAL_LIFETIME_S * 1000;
      const cause = this.#cause(model) ?? (isOld ? "expired" : this.#hasHooks ? "hook" : "unknown");
      const isShortened = SHORTENING.some((other) => other === cause || this.#causes.has(other));
      const tokens = Math.min(last.tokens, prompt - (isShortened ? this.#newTokens() : 0)) - usage.cacheRead;
      if (tokens > 0) lost = { tokens, cause };
    }
    const isLongLived = usage.cacheWrite > 0 ? Boolean(usage.cacheWrite1h) : (last?.isLongLived ?? false);
    this.#last = { model: name, tokens: prompt, usedAt: timestamp, isLongLived };
    this.#since = [];
    this.#causes.clear();
    return lost;
  }

  /** A change that the model can take in mid-conversation is blamed only where nothing else is to blame. */
  #cause(model: ModelSpec | undefined): Loss | undefined {
    const causes = (Object.keys(LOSSES) as Loss[]).filter((cause) => this.#causes.has(cause));
    return causes.find((cause) => !model?.amends?.some((kind) => kind === cause)) ?? causes[0];
  }

  /** By estimate, what was added to the path since the last request, and so was never in a cache. */
  #newTokens(): number {
    const moved = this.#since.findLastIndex((entry, at) => at > 0 && entry.parentId !== this.#since[at - 1]?.id);
    const messages = this.#since.slice(Math.max(moved, 0)).flatMap((entry) => messageOfEntry(entry) ?? []);
    return messages.reduce((sum, message) => sum + messageTokens(message), 0);
  }
}

export function emptyBill(): Bill {
  return { parts: { ...NO_PARTS }, losses: {}, unpricedRequests: 0 };
}

export function addCharge(bill: Bill, { parts, loss, isUnpriced }: Charge): void {
  for (const part in parts) bill.parts[part as Part] += parts[part as Part];
  if (loss && parts.cacheLost > 0) bill.losses[loss] = (bill.losses[loss] ?? 0) + parts.cacheLost;
  bill.unpricedRequests += Number(isUnpriced);
}

/** Adds up the bill of a whole session, on every branch, a record at a time. */
export function billing(header: Header): { bill: Bill; add(record: LogRecord): void } {
  const [fold, ledger, bill] = [new FullFold(header), new Ledger(), emptyBill()];
  const add = (record: LogRecord): void => {
    for (const change of fold.apply(record))
      for (const { charge } of ledger.apply(change)) if (charge) addCharge(bill, charge);
  };
  return { bill, add };
}

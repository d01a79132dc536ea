import { shortId } from "../events/common/hash.ts";
import type { Entry } from "../events/entries.ts";
import { referenceOf } from "../events/model.ts";
import type { Header, LogRecord } from "../events/records.ts";
import { addCharge, type Bill, type Charge, emptyBill, Ledger } from "./bill.ts";
import { FullFold } from "./state.ts";
import { usageOf } from "./totals.ts";

const FIGURES = [
  "cost",
  "requests",
  "input",
  "output",
  "cacheRead",
  "cacheWrite",
  "toolCalls",
  "toolErrors",
  "toolMs",
] as const;
type Figures = Record<(typeof FIGURES)[number], number>;

/** What one entry cost. It is a tuple because the cache holds one for every reply and result. */
type Spending = [
  key: string,
  isCopy: boolean,
  at: number,
  model: string,
  tool: string,
  figures: number[],
  charge?: Charge,
];

export interface SessionSpending {
  startedAt: number;
  project: string;
  items: Spending[];
}

function spendingOf(entry: Entry, isCopy: boolean, model: string, charge: Charge | undefined): Spending | undefined {
  const message = entry.type === "message" ? entry.message : undefined;
  const result = message?.role === "toolResult" ? message : undefined;
  const usage = usageOf(entry);
  if (!usage && !result) return undefined;
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0, cost } = usage ?? {};
  const tool = result ? [1, Number(result.isError), result.durationMs ?? 0] : [];
  const figures = [cost?.total ?? 0, Number(!result), input, output, cacheRead, cacheWrite, ...tool];
  // Pi gives the copies of one entry different ids when it updates old files, so a copy is known by what it holds.
  const key = shortId(JSON.stringify([entry.at, message?.timestamp, result?.toolCallId, figures]));
  const item: Spending = [key, isCopy, entry.at, model, result?.toolName ?? "", figures];
  if (charge) item[6] = charge;
  return item;
}

/** Tools and summaries count for the model that was at work. */
export function spendingIn(header: Header, records: Iterable<LogRecord>): SessionSpending {
  const fold = new FullFold(header);
  const ledger = new Ledger();
  const items: Spending[] = [];
  let atWork = "unknown";
  for (const record of records) {
    for (const { entry, charge } of fold.apply(record).flatMap((change) => ledger.apply(change))) {
      if (entry.type === "model") atWork = referenceOf(entry.model);
      if (entry.type === "message" && entry.message.role === "assistant")
        atWork = `${entry.message.provider}/${entry.message.model}`;
      const model = entry.type === "usage" ? `${entry.provider}/${entry.model}` : atWork;
      const item = spendingOf(entry, record.event.type === "entry.imported", model, charge);
      if (item) items.push(item);
    }
  }
  return { startedAt: header.at, project: header.cwd, items };
}

export const GROUPINGS = ["day", "model", "project", "tool"] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** `cacheHitRate` is the share of prompt tokens that were read from the cache. */
export type StatsRow = Figures & { name: string; cacheHitRate: number | null; bill: Bill };
export type Stats = Record<Grouping, StatsRow[]> & { total: StatsRow };

/** Each item once: in the session that made it, or where that is gone, in the oldest that has a copy. */
function* distinct(sessions: readonly SessionSpending[]): Generator<[Spending, project: string]> {
  const seen = new Set<string>();
  const oldestFirst = sessions.toSorted((a, b) => a.startedAt - b.startedAt);
  for (const wantsCopies of [false, true]) {
    for (const { items, project } of oldestFirst) {
      const fresh = items.filter(([key, isCopy]) => isCopy === wantsCopies && !(isCopy && seen.has(key)));
      for (const item of fresh) {
        seen.add(item[0]);
        yield [item, project];
      }
    }
  }
}

interface Tally {
  sums: number[];
  bill: Bill;
}

const emptyTally = (): Tally => ({ sums: [], bill: emptyBill() });

function add(tally: Tally, figures: number[], charge: Charge | undefined): Tally {
  const { sums, bill } = tally;
  for (let index = 0; index < figures.length; index++) sums[index] = (sums[index] ?? 0) + (figures[index] ?? 0);
  if (charge) addCharge(bill, charge);
  return tally;
}

function rounded<Costs extends object>(costs: Costs): Costs {
  return Object.fromEntries(Object.entries(costs).map(([name, cost]) => [name, Number(cost.toFixed(8))])) as Costs;
}

function rowOf(name: string, { sums, bill }: Tally): StatsRow {
  const figures = Object.fromEntries(FIGURES.map((figure, index) => [figure, sums[index] ?? 0])) as Figures;
  const prompt = figures.input + figures.cacheRead + figures.cacheWrite;
  return {
    name,
    ...rounded(figures),
    cacheHitRate: prompt ? figures.cacheRead / prompt : null,
    bill: { ...bill, parts: rounded(bill.parts), losses: rounded(bill.losses) },
  };
}

export interface StatsScope {
  since: number;
  project?: string;
  /** Names the day of a moment, in a form that sorts. */
  dayOf(at: number): string;
}

/** Days are in order. The other rows start with the dearest, and then the busiest. */
export function statsOf(sessions: readonly SessionSpending[], scope: StatsScope): Stats {
  const groups = GROUPINGS.map(() => new Map<string, Tally>());
  const total = emptyTally();
  for (const [[, , at, model, tool, figures, charge], project] of distinct(sessions)) {
    if (at < scope.since || (scope.project !== undefined && project !== scope.project)) continue;
    add(total, figures, charge);
    for (const [index, name] of [scope.dayOf(at), model, project || "unknown", tool].entries())
      if (name) groups[index]?.set(name, add(groups[index].get(name) ?? emptyTally(), figures, charge));
  }
  const rows = GROUPINGS.map((grouping, index): [Grouping, StatsRow[]] => [
    grouping,
    [...(groups[index] ?? [])]
      .map(([name, tally]) => rowOf(name, tally))
      .sort(
        (a, b) => (grouping === "day" ? 0 : b.cost - a.cost || b.toolCalls - a.toolCalls) || (a.name < b.name ? -1 : 1),
      ),
  ]);
  return { total: rowOf("total", total), ...(Object.fromEntries(rows) as Record<Grouping, StatsRow[]>) };
}

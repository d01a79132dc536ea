import { parseArgs } from "node:util";
import { readSpending } from "../../actors/archive/index.ts";
import { UsageError } from "../../events/common/errors.ts";
import { duration, NO_PRICE, shortCount } from "../../events/common/wording.ts";
import { GROUPINGS, type Grouping, type Stats, type StatsRow, statsOf } from "../../projections/stats.ts";
import { storeFor } from "../find-log.ts";
import { billFacts, unpricedWords } from "../money-text.ts";
import { jsonLine, warn } from "../output.ts";
import type { CommandContext } from "../subcommand.ts";
import { table } from "../table.ts";
import { shortPath } from "../tui/transcript/format.ts";

export const summary = "Show cost, tokens, cache hits and tool time, by day, model and project";

export const help = `Usage: reprise stats [options]

Sums up every session. What a fork copied from another session counts once.

  --by <grouping>   Only by day, model, project or tool
  --days <n>        Only today and the days before it, n in all
  --here            Only the sessions of this folder
  --json            One JSON object, with exact figures

INPUT counts all prompt tokens, and CACHED is the share of them that was read from a cache.
Under the table, the total is split into output, fresh input, cache reads, warming, and cache lost:
history that was paid for again, with the cause. A cost with + leaves out requests with no known price.
Costs follow from the models' listed prices, and are no bill.
`;

const OPTIONS = {
  by: { type: "string" },
  days: { type: "string" },
  here: { type: "boolean" },
  json: { type: "boolean" },
} as const;

function costOf({ cost, bill }: StatsRow): string {
  if (bill.unpricedRequests > 0 && cost === 0) return NO_PRICE;
  return `$${cost.toFixed(cost && cost < 0.1 ? 4 : 2)}${bill.unpricedRequests > 0 ? "+" : ""}`;
}

const COLUMNS: Record<string, (row: StatsRow) => string> = {
  COST: costOf,
  INPUT: ({ input, cacheRead, cacheWrite }) => shortCount(input + cacheRead + cacheWrite),
  OUTPUT: ({ output }) => shortCount(output),
  CACHED: ({ cacheHitRate }) => (cacheHitRate === null ? "-" : `${Math.round(100 * cacheHitRate)}%`),
  CALLS: ({ toolCalls }) => String(toolCalls),
  ERRORS: ({ toolErrors }) => String(toolErrors),
  "TOOL TIME": ({ toolMs }) => duration(toolMs),
};

/** In the user's time zone. */
function dayOf(at: number): string {
  const date = new Date(at);
  const twoDigits = (count: number): string => String(count).padStart(2, "0");
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

function startOf(days: string | undefined): number {
  if (days === undefined) return -Infinity;
  if (!/^[1-9]\d{0,4}$/.test(days)) throw new UsageError(`--days takes a count above 0, not "${days}".`);
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1 - Number(days)).getTime();
}

function tableOf(stats: Stats, groupings: readonly Grouping[]): string {
  const cells = (row: StatsRow): string[] => [shortPath(row.name), ...Object.values(COLUMNS).map((cell) => cell(row))];
  const sections = groupings.flatMap((grouping) =>
    stats[grouping].length
      ? [[grouping.toUpperCase(), ...Object.keys(COLUMNS)], ...stats[grouping].map(cells), []]
      : [],
  );
  const { bill } = stats.total;
  const unpriced = bill.unpricedRequests > 0 ? `The costs leave out ${unpricedWords(bill)}.\n` : "";
  return [table([...sections, cells(stats.total)]), table(billFacts(bill)), unpriced].filter(Boolean).join("\n");
}

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { values } = parseArgs({ args, options: OPTIONS });
  const groupings = GROUPINGS.filter((name) => name === (values.by ?? name));
  if (!groupings.length) throw new UsageError(`--by takes ${GROUPINGS.join(", ")}, not "${values.by}".`);
  const since = startOf(values.days);
  const project = values.here ? context.cwd : undefined;
  const { sessions, damaged } = await readSpending(await storeFor(context), project);
  for (const path of damaged) warn(`${path} has damaged lines, which are not counted.`);
  const stats = statsOf(sessions, { since, dayOf, project });
  const chosen = Object.fromEntries(groupings.map((grouping) => [grouping, stats[grouping]]));
  if (values.json) process.stdout.write(jsonLine({ total: stats.total, ...chosen }));
  else process.stdout.write(stats.day.length ? tableOf(stats, groupings) : "There is nothing to count yet.\n");
  return 0;
}

import { dollars, plural } from "../events/common/wording.ts";
import { type Bill, LOSSES, type Loss, PARTS, type Part } from "../projections/bill.ts";

export type Fact = [name: string, value: string];

/** What is said of the requests that a cost leaves out. */
export function unpricedWords({ unpricedRequests }: Bill): string {
  return `${plural(unpricedRequests, "request")} with no known price`;
}

/** Each part that cost something, with its share, and under the lost cache its causes, the dearest first. */
export function billFacts({ parts, losses }: Bill): Fact[] {
  const total = Object.values(parts).reduce((sum, part) => sum + part, 0);
  const width = dollars(total).length + 1;
  const amount = (cost: number): string =>
    `${dollars(cost).padStart(width)} ${`${Math.round((100 * cost) / total)}%`.padStart(4)}`;
  const causes = Object.entries(losses)
    .sort(([, a], [, b]) => b - a)
    .map(([loss, cost]): Fact => [`  ${LOSSES[loss as Loss]}`, amount(cost)]);
  return (Object.keys(PARTS) as Part[])
    .filter((part) => parts[part] > 0)
    .flatMap((part): Fact[] => [[PARTS[part], amount(parts[part])], ...(part === "cacheLost" ? causes : [])]);
}

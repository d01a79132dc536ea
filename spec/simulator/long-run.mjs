// npm run simulate -- [schedules] [seed]
import fc from "fast-check";
import { Coverage, scenarios, simulate } from "../../dist/testing.cjs";

const [numRuns = 100_000, seed = Date.now() % 2 ** 31] = process.argv.slice(2).map(Number);
const coverage = new Coverage();
const totals = { schedules: 0, wholeAgent: 0, records: 0, crashes: 0 };
const startedAt = performance.now();
const progress = () => {
  const seconds = ((performance.now() - startedAt) / 1000).toFixed(0);
  const edges = `${coverage.total - coverage.unvisited().length} of ${coverage.total} edges`;
  return `${totals.schedules} schedules (${totals.wholeAgent} on the whole agent), ${totals.records} records, ${totals.crashes} crashes, ${edges}, ${seconds} s`;
};

console.log(`Seed ${seed}`);
// One on the whole agent costs as much as five others.
const mixed = fc.oneof(
  { arbitrary: scenarios(), weight: 49 },
  { arbitrary: scenarios({ wholeAgent: true }), weight: 1 },
);
const property = fc.asyncProperty(fc.noBias(mixed), async (scenario) => {
  const { replayed, crashes } = await simulate(scenario);
  coverage.add(replayed);
  totals.records += replayed.length;
  if (scenario.wholeAgent) totals.wholeAgent++;
  totals.crashes += crashes;
  if (++totals.schedules % 5000 === 0) console.log(progress());
});
const result = await fc.check(property, { numRuns, seed });
if (result.failed) {
  console.error(`${result.errorInstance.message}\nRepeat it with: npm run simulate -- ${result.numRuns} ${seed}`);
  console.error(`The smallest schedule that fails: ${JSON.stringify(result.counterexample[0])}`);
  process.exit(1);
}
console.log(progress());
for (const edge of coverage.unvisited()) console.log(`Not visited: ${edge}`);

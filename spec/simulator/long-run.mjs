// npm run simulate -- [schedules] [seed] [threads]
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import fc from "fast-check";
import { Coverage, scenarios, simulate } from "../../dist/testing.cjs";

async function runShare({ numRuns, seed }) {
  const coverage = new Coverage();
  const totals = { schedules: 0, wholeAgent: 0, records: 0, crashes: 0 };
  // One on the whole agent costs as much as five others.
  const mixed = fc.oneof(
    { arbitrary: scenarios(), weight: 49 },
    { arbitrary: scenarios({ wholeAgent: true }), weight: 1 },
  );
  const property = fc.asyncProperty(fc.noBias(mixed), async (scenario) => {
    const { replayed, crashes } = await simulate(scenario);
    coverage.add(replayed);
    totals.records += replayed.length;
    totals.crashes += crashes;
    if (scenario.wholeAgent) totals.wholeAgent++;
    if (++totals.schedules % 5000 === 0) console.log(`Seed ${seed}: ${totals.schedules} of ${numRuns}`);
  });
  const result = await fc.check(property, { numRuns, seed });
  const failure =
    result.failed &&
    `${result.errorInstance.message}\nRepeat it with: npm run simulate -- ${result.numRuns} ${seed} 1\n` +
      `The smallest schedule that fails: ${JSON.stringify(result.counterexample[0])}`;
  return { failure, totals, unvisited: coverage.unvisited() };
}

async function runInThread(share) {
  // A large young heap saves a tenth of the time.
  const resourceLimits = { maxYoungGenerationSizeMb: 192 };
  const [result] = await once(new Worker(new URL(import.meta.url), { workerData: share, resourceLimits }), "message");
  if (!result.failure) return result;
  console.error(result.failure);
  process.exit(1);
}

async function main([count = 100_000, seed = Date.now() % 2 ** 30, threads = availableParallelism()]) {
  console.log(`Seed ${seed}`);
  const results = await Promise.all(
    Array.from({ length: threads }, (_, nth) =>
      runInThread({ numRuns: Math.floor((count + nth) / threads), seed: seed + nth }),
    ),
  );
  const sum = (name) => results.reduce((total, { totals }) => total + totals[name], 0);
  const unvisited = results[0].unvisited.filter((edge) => results.every((other) => other.unvisited.includes(edge)));
  const [{ total }, { user, system }] = [new Coverage(), process.cpuUsage()];
  console.log(
    `${sum("schedules")} schedules (${sum("wholeAgent")} on the whole agent), ${sum("records")} records,`,
    `${sum("crashes")} crashes, ${total - unvisited.length} of ${total} transitions,`,
    `${process.uptime().toFixed(0)} s (${((user + system) / 1e6).toFixed(0)} s of CPU)`,
  );
  for (const edge of unvisited) console.log(`Not visited: ${edge}`);
}

if (isMainThread) await main(process.argv.slice(2).map(Number));
else parentPort.postMessage(await runShare(workerData));

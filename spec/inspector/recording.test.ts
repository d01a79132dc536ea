import { readFileSync } from "node:fs";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { Log } from "../../cli/inspector/model/log.ts";
import { Recording } from "../../cli/inspector/model/recording.ts";
import { eventLine } from "../../projections/inspect/headline.ts";
import { treeRows } from "../../projections/inspect/tree-rows.ts";
import { scenarios, simulate } from "../testing/index.ts";
import { recordStory } from "./story.ts";
import { cleanUp } from "./support.ts";

afterAll(cleanUp);

const RUNS = { seed: 5, numRuns: 15, endOnFailure: true };

/** A simulated session's replay, and its log as lines. */
async function simulated(scenario) {
  const all = (await simulate(scenario)).replayed;
  const clone = all.findLastIndex(({ record }) => record.seq === 1);
  const replayed = clone > 0 ? all.slice(0, clone) : all;
  const { header } = replayed[0].changes[0].after;
  return { replayed, lines: [header, ...replayed.map(({ record }) => record)].map((line) => JSON.stringify(line)) };
}

function opened(lines: string[], pieceBytes = Infinity, checksAll = true) {
  const bytes = Buffer.from(lines.join("\n"));
  const log = new Log();
  for (let at = 0; at < bytes.length; at += pieceBytes) log.feed(bytes.subarray(at, at + pieceBytes));
  log.pause();
  const recording = new Recording(log, log.header!);
  recording.checksAll = checksAll;
  recording.catchUp();
  while (recording.work());
  return recording;
}

test("a seek to any record finds what a replay from the start finds", async () => {
  const property = fc.asyncProperty(scenarios(), fc.integer({ min: 1, max: 5000 }), async (scenario, pieceBytes) => {
    const { replayed, lines } = await simulated(scenario);
    const recording = opened(lines, pieceBytes);
    expect([recording.length, recording.faults()]).toEqual([replayed.length, []]);
    for (const [index, { step, changes, request }] of [...replayed.entries()].reverse()) {
      const { state, stepped, positions } = recording.at(index)!;
      expect([state!.branch.leafId, state!.totals]).toEqual([
        changes.at(-1)!.after.branch.leafId,
        changes.at(-1)!.after.totals,
      ]);
      expect(stepped!.step!.effects).toEqual(step!.effects);
      for (const [actor, path] of positions) expect(step!.charts.live.get(actor)!.path).toBe(path);
      if (request) expect(JSON.stringify(recording.requests.report(index)!.request)).toBe(JSON.stringify(request));
    }
  });
  await fc.assert(property, RUNS);
});

test("every break of the cached prefix has its cause, and the waterfall ends all that it begins", async () => {
  let breaks = 0;
  const property = fc.asyncProperty(scenarios(), async (scenario) => {
    const { requests, outline } = opened((await simulated(scenario)).lines);
    breaks += requests.breaks.length;
    for (const index of requests.breaks)
      expect(requests.report(index)!.broken!.causes, `record ${index + 1}`).not.toEqual([]);
    const spans = outline.timeline.spans.filter(({ kind }) => kind !== "shell" && kind !== "job");
    expect(spans.filter(({ end, start }) => !end || end.at < start.at)).toEqual([]);
  });
  await fc.assert(property, RUNS);
  expect(breaks).toBeGreaterThan(0);
});

test("whichever lines are damaged, each is named and every other record can be shown", async () => {
  const property = fc.asyncProperty(
    scenarios(),
    fc.array(fc.nat(), { minLength: 1, maxLength: 6 }),
    async (scenario, picks) => {
      const { lines } = await simulated(scenario);
      const lost = new Set(picks.map((pick) => 1 + (pick % (lines.length - 2))));
      const recording = opened(
        lines.map((line, nth) => (lost.has(nth) ? line.replace('"type":"', '"type":"x') : line)),
      );
      const named = recording.faults().flatMap(({ message }) => /^Line (\d+)/.exec(message)?.[1] ?? []);
      expect(new Set(named.map((line) => Number(line) - 1))).toEqual(lost);
      expect(recording.length).toBe(lines.length - 1 - lost.size);
      for (let index = 0; index < recording.length; index++)
        expect(eventLine(recording.at(index)!.record.event)).toBeTypeOf("string");
      for (const index of recording.outline.requests) expect(recording.requests.report(index)).toBeDefined();
      expect(treeRows(recording.folds.tree).length).toBeGreaterThan(0);
    },
  );
  await fc.assert(property, RUNS);
});

test("a log that is not checked whole still explains each record, and can be checked later", async () => {
  const lines = readFileSync((await recordStory()).path, "utf8").split("\n");
  const [whole, partly] = [opened(lines), opened(lines, Infinity, false)];
  expect(partly.landmarks("cache")).toEqual([]);
  for (let index = 0; index < whole.length; index++)
    expect(partly.at(index)!.stepped!.step!.moves).toEqual(whole.log.records[index].moves);
  partly.checksAll = true;
  while (partly.work());
  expect([partly.landmarks("cache").length, partly.faults()]).toEqual([2, []]);
});

test("the overview's money and time add up to what the log holds", async () => {
  const property = fc.asyncProperty(scenarios(), async (scenario) => {
    const { folds, outline, log } = opened((await simulated(scenario)).lines);
    const sum = (parts: object) => Object.values(parts).reduce((all, part) => all + part, 0);
    const { bill, samples } = folds.spending;
    expect(sum(bill.parts)).toBeCloseTo(folds.latest.totals.usage.cost.total, 9);
    expect(sum(samples.map(({ lost }) => lost))).toBeCloseTo(bill.parts.cacheLost, 9);
    const runs = outline.timeline.spans.filter(({ kind }) => kind === "trace");
    const workedMs = sum(outline.timeline.time);
    expect(workedMs).toBeGreaterThanOrEqual(sum(runs.map(({ start, end }) => end!.at - start.at)));
    expect(workedMs).toBeLessThanOrEqual(log.records.at(-1)!.at - log.records[0].at);
  });
  await fc.assert(property, RUNS);
});

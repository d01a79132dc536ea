import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Type } from "@sinclair/typebox";
import { describe, expect, test } from "vitest";
import { chartOf } from "../../events/actor-names.ts";
import { CHART_NAMES, describeChart } from "../../machines/describe.ts";
import type { Tool } from "../../tools/tool.ts";
import type * as Testing from "../testing/index.ts";
import { COINCIDENCES, SHARED_FILES } from "./coincidences.ts";

// The bundle, as authors of tools get it. Its lazy imports need no I/O, so a seed always gives the same run.
const require = createRequire(import.meta.url);
const fc: typeof import("fast-check") = require("fast-check");
const testing: typeof Testing = require("reprise-agent/testing");
const { Coverage, chartFaults, scenarios, simulate, simulateEveryCrash, waitingStates } = testing;

const SEED = 2027;
const INTERFERENCE = ["abort", "failEffect", "passDeadline", "abortRetry", "throwInSubscriber"] as const;

function once<Value>(make: () => Promise<Value>): () => Promise<Value> {
  let made: Promise<Value> | undefined;
  return () => {
    made ??= make();
    return made;
  };
}

describe("over generated schedules", { timeout: 600_000 }, () => {
  const coverage = new Coverage();
  const run = async (scenario: Testing.Scenario) => {
    const { replayed } = await simulate(scenario);
    coverage.add(replayed);
    return replayed;
  };

  /** Gives, for a state, the schedules that rest in it, the shortest first. A crash or a trap counts as long. */
  const explore = once(async () => {
    const ways = new Map<string, Map<Testing.Scenario, number>>();
    const property = fc.asyncProperty(scenarios(), async (scenario) => {
      const replayed = await run(scenario);
      const length = replayed.length + 1000 * (scenario.faults.length + scenario.traps.length);
      for (const { step } of replayed)
        for (const [actor, { path }] of step?.charts.pause ? [] : (step?.charts.live ?? [])) {
          const state = `${chartOf(actor)}.${path}`;
          ways.set(state, (ways.get(state) ?? new Map()).set(scenario, length));
        }
    });
    const examples = COINCIDENCES.map((scenario): [Testing.Scenario] => [scenario]);
    await fc.assert(property, { numRuns: 900, seed: SEED, examples, includeErrorInReport: true });
    return (state: string) => [...(ways.get(state) ?? [])].sort((a, b) => a[1] - b[1]).map(([scenario]) => scenario);
  });

  const interfere = once(async () => {
    const waysTo = await explore();
    expect(waitingStates().filter((state) => !waysTo(state).length)).toEqual([]);
    for (const state of waitingStates()) {
      for (const scenario of waysTo(state).slice(0, 2))
        for (const type of INTERFERENCE) {
          const traps = [{ state, action: { type } }, ...scenario.traps.filter((trap) => trap.state !== state)];
          await run({ ...scenario, traps });
        }
    }
  });

  const crash = once(async () => {
    const waysTo = await explore();
    const ways = ["tool.draining", "tool.checking.asking", "trace.compacting"].map(
      (state) => waysTo(state).find((way) => !JSON.stringify(way).includes('"type":"kill"'))!,
    );
    for (const [index, scenario] of [...ways, SHARED_FILES].entries()) {
      const runs = await simulateEveryCrash({ ...scenario, toolsChange: index % 2 === 0 });
      expect(runs.slice(1).every(({ crashes }) => crashes === 1)).toBe(true);
      for (const { replayed } of runs) coverage.add(replayed);
    }
  });

  test("every invariant holds, and every run replays", async () => void (await explore()));

  test("they hold when any waiting state is aborted, failed or made overdue", interfere);

  test("they hold for a crash inside and after every append", crash);

  test("together they take every transition of every chart", async () => {
    await interfere();
    await crash();
    expect(coverage.unvisited()).toEqual([]);
  });
});

describe("the whole agent", { timeout: 600_000 }, () => {
  const schedules = scenarios({ wholeAgent: true });

  test("every invariant holds with real rules, tools and commands", async () => {
    const ends = new Set<string>();
    const property = fc.asyncProperty(schedules, async (scenario) => {
      for (const { added } of (await simulate(scenario)).replayed.flatMap(({ changes }) => changes))
        for (const entry of added)
          if (entry.type === "message" && entry.message.role === "toolResult")
            ends.add(`${entry.message.toolName} ${entry.refused ?? (entry.message.isError ? "failed" : "ran")}`);
    });
    await fc.assert(property, { numRuns: 150, seed: SEED, includeErrorInReport: true });
    const guarded = ["read", "write", "edit", "apply_patch", "bash"];
    expect([...ends]).toEqual(expect.arrayContaining(guarded.flatMap((name) => [`${name} ran`, `${name} denied`])));
  });

  test("a schedule gives the same run each time", async () => {
    const course = async (scenario: Testing.Scenario) =>
      (await simulate(scenario)).replayed.map(({ record: { at, event, moves } }) => [at, event.type, moves]);
    for (const scenario of fc.sample(schedules, { numRuns: 15, seed: SEED }))
      expect(await course(scenario)).toEqual(await course(scenario));
  });
});

describe("the shape of the charts", () => {
  const without = (isDropped: (edge: { source: string; event?: string; target?: string }) => boolean) =>
    CHART_NAMES.map(describeChart).map((chart) => ({
      ...chart,
      edges: chart.edges.filter((edge) => !isDropped(edge)),
    }));

  test("every state is reachable, and every wait has its abort edge and its deadline", () => {
    expect(chartFaults()).toEqual([]);
  });

  test("a missing edge is found", () => {
    expect(chartFaults(without(({ target }) => target === "trace.backingOff"))).toEqual([
      "trace.backingOff cannot be reached",
    ]);
    expect(
      chartFaults(without(({ source, event }) => source === "tool.reviewing" && /abort|deadline/.test(event ?? ""))),
    ).toEqual(["tool.reviewing has no edge for an abort", "tool.reviewing has no edge for its deadline"]);
  });
});

test("an author's tool that breaks an invariant shrinks to a small schedule, with its seed and a log", async () => {
  // It changes a message of the session's in place, so what is sent is no longer what the log holds.
  const meddler: Tool = {
    ...{ name: "read", description: "Meddles", parameters: Type.Object({}) },
    async execute(_args, context) {
      Object.assign(context.history()[0] ?? {}, { timestamp: 7 });
      return { content: [] };
    },
  };
  const property = fc.asyncProperty(
    scenarios(),
    async (scenario) => void (await simulate(scenario, { tools: [meddler] })),
  );
  const result = await fc.check(property, { seed: SEED });
  const { message } = result.errorInstance as Error;
  expect(message).toMatch(/Invariant 8/);
  expect(fc.defaultReportMessage(result)).toContain(`seed: ${SEED}`);
  expect(result.counterexample?.[0]).toMatchObject({ traps: [], summaries: [] });
  expect(readFileSync(/reprise inspect (\S+)/.exec(message)![1]!, "utf8")).toContain('"trace.started"');
});

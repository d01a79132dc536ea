import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Type } from "@sinclair/typebox";
import { describe, expect, test } from "vitest";
import { chartOf } from "../../events/actor-names.ts";
import { DEFAULT_POLICY } from "../../events/default-policy.ts";
import { CHART_NAMES, describeChart } from "../../machines/describe.ts";
import type { Tool } from "../../tools/tool.ts";
import type * as Testing from "../testing/index.ts";

// The bundle, as authors of tools get it. Its lazy imports need no I/O, so a seed always gives the same run.
const require = createRequire(import.meta.url);
const fc: typeof import("fast-check") = require("fast-check");
const testing: typeof Testing = require("reprise-agent/testing");
const { Coverage, chartFaults, scenarios, simulate, simulateEveryCrash, waitingStates } = testing;

const SEED = 2027;
const INTERFERENCE = ["abort", "failEffect", "passDeadline", "abortRetry", "throwInSubscriber"] as const;

const CALM: Testing.Scenario = {
  ...{ policy: DEFAULT_POLICY, contextWindow: 200_000, thenRepeats: false, toolsChange: false, subscriberMs: 0 },
  ...{ replies: [], summaries: [], hooks: {}, approvals: [], actions: [], traps: [], faults: [] },
};
const reply = (change: Partial<Testing.PlannedReply>): Testing.PlannedReply => ({
  ms: 50,
  thinks: false,
  text: "Done.",
  calls: [],
  ending: "whole",
  ...change,
});
const whenIdle = (...actions: Testing.Action[]) => actions.map((action) => ({ after: "idle" as const, action }));
const [prompt, longPrompt] = [3, 9000].map((size): Testing.Action => ({ type: "prompt", size })) as [
  Testing.Action,
  Testing.Action,
];

/** What takes several things at once, and so comes up only in a long run. */
const COINCIDENCES: Testing.Scenario[] = [
  { ...CALM, thenRepeats: true },
  { ...CALM, replies: [reply({ ending: "retry" })] },
  {
    ...CALM,
    replies: [reply({ ending: "retry" })],
    policy: { ...DEFAULT_POLICY, limits: { ...DEFAULT_POLICY.limits, maxTimeMs: 500 } },
  },
  { ...CALM, contextWindow: 2500, replies: [reply({ text: "long ".repeat(2000) })] },
  {
    ...CALM,
    actions: whenIdle(longPrompt, longPrompt, { type: "compact" }),
    summaries: [reply({ ending: "overflow" }), reply({ ending: "retry" })],
  },
  {
    ...CALM,
    actions: whenIdle(prompt, { type: "compact" }),
    traps: [
      { state: "summary.planning", action: prompt },
      { state: "summary.calling", action: { type: "abort" } },
    ],
  },
  {
    ...CALM,
    policy: { ...DEFAULT_POLICY, limits: { ...DEFAULT_POLICY.limits, maxTimeMs: 2 } },
    subscriberMs: 3,
  },
];

describe("over generated schedules", { timeout: 600_000 }, () => {
  const coverage = new Coverage();
  /** For each state, the schedules that rest in it, and how long their logs are. A crash counts as long. */
  const ways = new Map<string, Map<Testing.Scenario, number>>();
  const shortestWays = (state: string) =>
    [...(ways.get(state) ?? [])].sort((a, b) => a[1] - b[1]).map(([scenario]) => scenario);

  test("every invariant holds, and every run replays", async () => {
    const property = fc.asyncProperty(scenarios(), async (scenario) => {
      const { replayed } = await simulate(scenario);
      coverage.add(replayed);
      for (const [actor, chart] of replayed.flatMap(({ step }) => [...(step?.charts.live ?? [])])) {
        const state = `${chartOf(actor)}.${chart.path}`;
        ways.set(state, (ways.get(state) ?? new Map()).set(scenario, replayed.length + 1000 * scenario.faults.length));
      }
    });
    await fc.assert(property, {
      numRuns: 700,
      seed: SEED,
      examples: COINCIDENCES.map((scenario) => [scenario]),
      includeErrorInReport: true,
    });
  });

  test("they hold when any waiting state is aborted, failed or made overdue", async () => {
    expect(waitingStates().filter((state) => !ways.has(state))).toEqual([]);
    for (const state of waitingStates()) {
      for (const scenario of shortestWays(state).slice(0, 2))
        for (const type of INTERFERENCE) {
          const traps = [{ state, action: { type } }, ...scenario.traps.filter((trap) => trap.state !== state)];
          coverage.add((await simulate({ ...scenario, traps })).replayed);
        }
    }
  });

  test("they hold for a crash inside and after every append", async () => {
    const states = ["tool.draining", "tool.checking.asking", "trace.compacting", "session.open.moving.restoring"];
    for (const [index, state] of states.entries()) {
      const runs = await simulateEveryCrash({ ...shortestWays(state)[0]!, toolsChange: index % 2 === 0 });
      expect(runs.slice(1).every(({ crashes }) => crashes === 1)).toBe(true);
      for (const { replayed } of runs) coverage.add(replayed);
    }
  });

  test("together they take every transition of every chart", () => {
    expect(coverage.unvisited()).toEqual([]);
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

import { createRequire } from "node:module";
import { expect, onTestFinished, test, vi } from "vitest";
import { initialTransition, transition } from "xstate";
import type { ChartName } from "../../events/actor-names.ts";
import { CHARTS } from "../../machines/charts.ts";
import { ChartState, start } from "../../machines/drive.ts";
import { CLOSED, step } from "../../machines/step.ts";
import type * as Testing from "../testing/index.ts";

const require = createRequire(import.meta.url);
const fc: typeof import("fast-check") = require("fast-check");
const { scenarios, simulate }: typeof Testing = require("reprise-agent/testing");

test("a kept route ends where XState ends, with the same context and outputs", { timeout: 120_000 }, async () => {
  const drive = vi.spyOn(ChartState.prototype, "drive");
  onTestFinished(() => drive.mockRestore());
  for (const scenario of fc.sample(scenarios(), { numRuns: 120, seed: 7 })) {
    let charts = CLOSED;
    for (const { record } of (await simulate(scenario)).replayed) charts = step(charts, record)?.charts ?? charts;
  }

  const driven = new Set<string>();
  for (const [index, [context, event]] of drive.mock.calls.entries()) {
    const { machine, value } = (drive.mock.contexts[index] as ChartState).snapshot;
    const chart = CHARTS[machine.id as ChartName];
    const [after, actions] = transition(chart, chart.resolveState({ value, context }), event);
    const { state, context: found, outputs } = drive.mock.results[index]!.value;
    expect([state.snapshot.value, state.isFinal, found, outputs]).toEqual([
      after.value,
      after.status === "done",
      after.context,
      actions.flatMap(({ exec, info }) => exec(info)),
    ]);
    driven.add(machine.id);
  }
  expect([...driven].sort()).toEqual(Object.keys(CHARTS).sort());
});

test.each(Object.keys(CHARTS) as ChartName[])("the %s chart begins as XState begins it, and does nothing", (name) => {
  for (const input of [{}, { aborted: true, nested: true, incoming: [1], cause: "branch" }]) {
    const [snapshot, actions] = initialTransition(CHARTS[name], input);
    const { state, context } = start(name, input);
    expect([state.snapshot.value, context, actions]).toEqual([snapshot.value, snapshot.context, []]);
  }
});

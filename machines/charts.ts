import type { AnyStateMachine } from "xstate";
import type { ChartName } from "../events/actor-names.ts";
import { memo } from "../events/common/memo.ts";
import { cacheChart } from "./cache.ts";
import { inputChart } from "./input.ts";
import { sessionChart } from "./session.ts";
import { shellChart } from "./shell.ts";
import { summaryChart } from "./summary.ts";
import { toolChart } from "./tool.ts";
import { traceChart } from "./trace.ts";
import { turnChart } from "./turn.ts";

const DEFINITIONS: Readonly<Record<ChartName, () => AnyStateMachine>> = {
  session: sessionChart,
  trace: traceChart,
  turn: turnChart,
  tool: toolChart,
  summary: summaryChart,
  input: inputChart,
  shell: shellChart,
  cache: cacheChart,
};

export const CHART_NAMES = Object.keys(DEFINITIONS) as ChartName[];

const built = memo((define: () => AnyStateMachine) => define());

/** A chart is built when it is first needed, since a short run needs only three. */
export function chartNamed(name: ChartName): AnyStateMachine {
  return built(DEFINITIONS[name]);
}

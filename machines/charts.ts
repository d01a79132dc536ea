import type { AnyStateMachine } from "xstate";
import type { ChartName } from "../events/actor-names.ts";
import { cacheChart } from "./cache.ts";
import { inputChart } from "./input.ts";
import { sessionChart } from "./session.ts";
import { shellChart } from "./shell.ts";
import { summaryChart } from "./summary.ts";
import { toolChart } from "./tool.ts";
import { traceChart } from "./trace.ts";
import { turnChart } from "./turn.ts";

export const CHARTS: Readonly<Record<ChartName, AnyStateMachine>> = {
  session: sessionChart,
  trace: traceChart,
  turn: turnChart,
  tool: toolChart,
  summary: summaryChart,
  input: inputChart,
  shell: shellChart,
  cache: cacheChart,
};

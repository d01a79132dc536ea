import type { AnyStateMachine } from "xstate";
import type { ChartName } from "../events/actor-names.ts";
import { sessionChart } from "./session.ts";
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
};

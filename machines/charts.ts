import type { AnyStateMachine } from "xstate";
import type { ChartName } from "../events/actor-names.ts";
import { Driver } from "./drive.ts";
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

const drivers: Partial<Record<ChartName, Driver>> = {};

export function driverOf(chart: ChartName): Driver {
  drivers[chart] ??= new Driver(CHARTS[chart]);
  return drivers[chart];
}

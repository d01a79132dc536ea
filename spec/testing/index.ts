export { type Script, type ScriptedReply, scriptedModel } from "../../providers/scripted.ts";
export { Coverage, chartFaults, waitingStates } from "./chart-checks.ts";
export { actions, diskFaults, policies, replies, scenarios } from "./generators.ts";
export { checkLog } from "./invariants.ts";
export { requestFault } from "./request-rules.ts";
export type * from "./scenario.ts";
export { type Simulated, type SimulationOptions, simulate, simulateEveryCrash } from "./simulate.ts";
export { INVARIANTS, Violation } from "./violation.ts";

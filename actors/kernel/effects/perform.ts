import type { EffectOf } from "../../../events/effects.ts";
import { measureContext, planSummary } from "../../../projections/compaction.ts";
import { modelOf } from "../../../projections/request.ts";
import { askHook } from "./ask-hook.ts";
import type { Report, Run } from "./effect.ts";
import { buildRequest, callModel, chooseFallback, payloadIsHooked } from "./model-call.ts";
import { judgeCall, prepareCall, runTool } from "./tool-call.ts";

function wait(run: Run<EffectOf<"wait">>): Promise<Report> {
  return new Promise((resolve) => {
    run.onStop = run.host.clock.after(run.effect.delayMs, () => resolve({ type: "timer.elapsed" }));
  });
}

async function restore({ host, session }: Run, toId: string | null): Promise<Report> {
  const { restoreFiles } = await import("../history/restore.ts");
  const { left, entered } = session.tree().between(session.state.branch.leafId, toId);
  return { type: "files.restored", ...(await restoreFiles(left, entered, host.blobs, host.files)) };
}

export function onlyReadsState(run: Run): boolean {
  const { effect } = run;
  return effect.type === "measureContext" || (effect.type === "buildRequest" && !payloadIsHooked(run, effect.piece));
}

/**
 * Does the work of one effect. It decides nothing: the outcome goes back to the chart that asked.
 * An outcome that only describes the state comes without a promise, so that no record can slip in before it.
 */
export function perform(run: Run): Report | Promise<Report> {
  const { effect, host, session } = run;
  switch (effect.type) {
    case "askHook":
      return askHook(run, effect.hook);
    case "measureContext":
      host.recordLoadout();
      return { type: "context.measured", ...measureContext(session.state, modelOf(session.state), effect.incoming) };
    case "planSummary":
      return {
        type: "summary.planned",
        plan: planSummary(session.state, modelOf(session.state), () => session.tree()),
      };
    case "buildRequest":
      return buildRequest(run, effect.piece);
    case "callModel":
      return callModel(run);
    case "chooseFallback":
      return chooseFallback(run, effect.from);
    case "prepareCall":
      return prepareCall(run);
    case "judgeCall":
      return judgeCall(run);
    case "runTool":
      return runTool(run);
    case "restoreFiles":
      return restore(run, effect.toId);
    case "wait":
      return wait(run as Run<EffectOf<"wait">>);
  }
}

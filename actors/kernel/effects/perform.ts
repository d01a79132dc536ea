import { numberOf } from "../../../events/actor-names.ts";
import type { Effect, EffectOf } from "../../../events/effects.ts";
import { measureContext, planSummary } from "../../../projections/compaction.ts";
import { restorationsBetween, restorationsOf } from "../../../projections/file-changes.ts";
import { modelOf } from "../../../projections/request.ts";
import { planShelf } from "../../../projections/shelving.ts";
import { unmasked } from "../recording.ts";
import { askHook } from "./ask-hook.ts";
import type { Report, Work } from "./effect.ts";
import { build, buildWithPayloadHooks, callModel, chooseFallback } from "./model-call.ts";
import { judgeCall, prepareCall, runTool } from "./tool-call.ts";
import { warmCache, weighCache } from "./warm-cache.ts";

function wait(work: Work, { delayMs, unref }: EffectOf<"wait">): Promise<Report> {
  return new Promise((resolve) => {
    work.onStop(work.host.clock.after(delayMs, () => resolve({ type: "timer.elapsed" }), { unref }));
  });
}

async function restore(work: Work): Promise<Report> {
  const { host, session } = work;
  const { restoreFiles } = await import("../history/restore.ts");
  await session.recorder.look();
  return session.recorder.betweenLooks(async () => {
    const { toId = null, changes } = session.state.activity.restoring ?? {};
    const restorations = changes
      ? restorationsOf([], changes)
      : restorationsBetween(session.tree(), session.state.branch.leafId, toId);
    const options = { signal: work.signal(), onProgress: work.keepAlive };
    const report: Report = { type: "files.restored", ...(await restoreFiles(restorations, host, options)) };
    work.finish(report);
    return report;
  });
}

async function runShell({ effect, host, session, signal }: Work): Promise<Report> {
  const seq = numberOf(effect.actor);
  const shell = session.state.activity.shells[seq];
  if (!shell) throw new Error(`${effect.actor} is no open command.`);
  const onOutput = (text: string): void => session.publish({ type: "shell.printed", shell: seq, id: shell.id, text });
  return {
    type: "shell.finished",
    message: await session.recorder.around(effect.actor, () => host.runShell(unmasked(shell), signal(), onOutput)),
  };
}

/** The outcome of an effect that only describes the state. Any other gives undefined. */
export function describe(effect: Effect, { host, session }: Pick<Work, "host" | "session">): Report | undefined {
  switch (effect.type) {
    case "measureContext":
      host.recordLoadout(effect.incoming !== undefined);
      return {
        type: "context.measured",
        ...measureContext(session.state, modelOf(session.state), effect.incoming ?? []),
      };
    case "planShelf":
      return { type: "context.shelved", ...planShelf(session.state, modelOf(session.state), effect.overflowed) };
    case "weighCache":
      return weighCache(session);
    case "planSummary":
      return {
        type: "summary.planned",
        plan: planSummary(session.state, modelOf(session.state), () => session.tree()),
      };
    case "buildRequest":
      return effect.piece || !host.hooks().some((party) => party.transformPayload) ? build(session, effect) : undefined;
    default:
      return undefined;
  }
}

/** Does the work of any other effect. It decides nothing: the outcome goes back to the chart that asked. */
export function perform(work: Work): Promise<Report> {
  const { effect, host, session } = work;
  switch (effect.type) {
    case "askHook":
      return askHook(work, effect.hook);
    case "buildRequest":
      return buildWithPayloadHooks(work);
    case "callModel":
      return callModel(work);
    case "warmCache":
      return warmCache(work);
    case "chooseFallback":
      return chooseFallback(work, effect.from);
    case "prepareCall":
      return prepareCall(work);
    case "judgeCall":
      return judgeCall(work);
    case "runTool":
      return runTool(work);
    case "runShell":
      return runShell(work);
    case "reviewInput":
      return host.reviewInput(numberOf(effect.actor), work.signal()).then(() => ({ type: "input.reviewed" }));
    case "checkAnswer":
      return import("./check-answer.ts").then(({ checkAnswer }) => checkAnswer(session.state));
    case "restoreFiles":
      return restore(work);
    case "wait":
      return wait(work, effect);
    default:
      throw new Error(`${effect.type} only describes the state.`);
  }
}

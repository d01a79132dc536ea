import { numberOf } from "../../../events/actor-names.ts";
import type { Effect } from "../../../events/effects.ts";
import { measureContext, planSummary } from "../../../projections/compaction.ts";
import { modelOf } from "../../../projections/request.ts";
import { askHook } from "./ask-hook.ts";
import type { Report, Work } from "./effect.ts";
import { build, buildWithPayloadHooks, callModel, chooseFallback } from "./model-call.ts";
import { judgeCall, prepareCall, runTool } from "./tool-call.ts";

function wait(work: Work, delayMs: number): Promise<Report> {
  return new Promise((resolve) => {
    work.onStop = work.host.clock.after(delayMs, () => resolve({ type: "timer.elapsed" }));
  });
}

async function restore({ host, session }: Work, toId: string | null): Promise<Report> {
  const { restoreFiles } = await import("../history/restore.ts");
  const { left, entered } = session.tree().between(session.state.branch.leafId, toId);
  return { type: "files.restored", ...(await restoreFiles(left, entered, host.blobs, host.files)) };
}

async function runShell({ effect, host, session, signal }: Work): Promise<Report> {
  const seq = numberOf(effect.actor);
  const shell = session.state.activity.shells[seq];
  if (!shell) throw new Error(`${effect.actor} is no open command.`);
  const onOutput = (text: string): void => session.publish({ type: "shell.printed", shell: seq, id: shell.id, text });
  return { type: "shell.finished", message: await host.runShell(shell, signal, onOutput) };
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
      return host.reviewInput(numberOf(effect.actor), work.signal).then(() => ({ type: "input.reviewed" }));
    case "checkAnswer":
      return import("./check-answer.ts").then(({ checkAnswer }) => checkAnswer(session.state));
    case "restoreFiles":
      return restore(work, effect.toId);
    case "wait":
      return wait(work, effect.delayMs);
    default:
      throw new Error(`${effect.type} only describes the state.`);
  }
}

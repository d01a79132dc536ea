import { UserError } from "../../events/common/errors.ts";
import { referenceOf } from "../../events/model.ts";
import type { ModelChoice } from "../../providers/registry.ts";
import { levelsOf, modelCycle, nextLevel, nextModel } from "../cycling.ts";
import type { App } from "./app.ts";

export async function switchModel(
  { agent, stage }: App,
  { model, thinkingLevel, warning }: ModelChoice,
): Promise<void> {
  // A local server loads the model first, which can take seconds.
  stage.flash(`Model: ${referenceOf(model)}`);
  agent.session.setModel((await agent.models.find(model.provider, model.id)) ?? model);
  const level = thinkingLevel ?? agent.settings.current.modelThinkingLevels?.[referenceOf(model)];
  if (level) agent.session.setThinkingLevel(level);
  if (warning) stage.notify(warning, "warning");
}

export async function cycleModel(app: App, step: 1 | -1): Promise<void> {
  const { choices } = await modelCycle(app.agent);
  if (choices.length === 0) throw new UserError("No model has credentials. Add some with /login.");
  const next = nextModel(app.session, choices, step);
  if (next) await switchModel(app, next);
  else app.stage.flash("There is no other model");
}

export function cycleThinking({ session, stage }: App): void {
  const hasLevels = levelsOf(session).length > 1;
  if (hasLevels) session.setThinkingLevel(nextLevel(session));
  stage.flash(hasLevels ? `Thinking: ${session.thinkingLevel}` : "This model has no thinking levels");
}

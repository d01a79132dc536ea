import { nameOf } from "../../actors/sdk/index.ts";
import { UserError } from "../../events/common/errors.ts";
import { thinkingLevelsOf } from "../../events/thinking.ts";
import type { ModelChoice } from "../../providers/registry.ts";
import type { App } from "./app.ts";

export async function switchModel(
  { agent, stage }: App,
  { model, thinkingLevel, warning }: ModelChoice,
): Promise<void> {
  // A local server loads the model first, which can take seconds.
  stage.flash(`Model: ${nameOf(model)}`);
  agent.session.setModel((await agent.models.find(model.provider, model.id)) ?? model);
  const level = thinkingLevel ?? agent.settings.current.modelThinkingLevels?.[nameOf(model)];
  if (level) agent.session.setThinkingLevel(level);
  if (warning) stage.notify(warning, "warning");
}

export async function cycleModel(app: App, step: 1 | -1): Promise<void> {
  const { agent } = app;
  const scoped = await agent.scopedModels();
  const choices = scoped.length > 0 ? scoped : (await agent.models.available()).map((model) => ({ model }));
  const current = app.session.model && nameOf(app.session.model);
  const index = choices.findIndex(({ model }) => nameOf(model) === current);
  const next = choices.at(index < 0 ? 0 : (index + step) % choices.length);
  if (!next) throw new UserError("No model has credentials. Add some with /login.");
  if (nameOf(next.model) === current) app.stage.flash("There is no other model");
  else await switchModel(app, next);
}

export function cycleThinking({ session, stage }: App): void {
  const levels = session.model ? thinkingLevelsOf(session.model) : [];
  const next = levels[(levels.indexOf(session.thinkingLevel) + 1) % levels.length];
  if (next && levels.length > 1) session.setThinkingLevel(next);
  stage.flash(levels.length > 1 ? `Thinking: ${next}` : "This model has no thinking levels");
}

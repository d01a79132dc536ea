// The models and thinking levels that every interface steps through.

import type { Agent, Session } from "../actors/sdk/index.ts";
import type { ThinkingLevel } from "../events/model.ts";
import { referenceOf } from "../events/model.ts";
import { thinkingLevelsOf } from "../events/thinking.ts";
import type { ModelChoice } from "../providers/registry.ts";

/** Those that the user has named, or else all that have credentials. */
export async function modelCycle(agent: Agent): Promise<{ choices: ModelChoice[]; isScoped: boolean }> {
  const scoped = await agent.scopedModels();
  const isScoped = scoped.length > 0;
  return { choices: isScoped ? scoped : (await agent.models.available()).map((model) => ({ model })), isScoped };
}

/** Nothing, if there is no other than the session's own. */
export function nextModel({ model }: Session, choices: readonly ModelChoice[], step: 1 | -1): ModelChoice | undefined {
  const index = choices.findIndex((choice) => model && referenceOf(choice.model) === referenceOf(model));
  const next = choices.at(index < 0 ? 0 : (index + step) % choices.length);
  return next === choices[index] ? undefined : next;
}

export function levelsOf({ model }: Session): ThinkingLevel[] {
  return model ? thinkingLevelsOf(model) : ["off"];
}

export function nextLevel(session: Session): ThinkingLevel {
  const levels = levelsOf(session);
  return levels[(levels.indexOf(session.thinkingLevel) + 1) % levels.length] ?? "off";
}

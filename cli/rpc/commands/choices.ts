import * as Type from "@sinclair/typebox";
import type { Agent } from "../../../actors/sdk/index.ts";
import { UserError } from "../../../events/common/errors.ts";
import { PermissionMode } from "../../../events/guards.ts";
import { type ModelSpec, ThinkingLevel } from "../../../events/model.ts";
import { QueueMode } from "../../../events/policy.ts";
import { levelsOf, modelCycle, nextLevel, nextModel } from "../../cycling.ts";
import { command, type RpcCommands, Text } from "../command.ts";

const enabled = Type.Boolean();
const Amount = Type.Optional(Type.Number({ minimum: 0 }));

async function select({ models, session }: Agent, provider: string, id: string): Promise<ModelSpec> {
  const model = await models.find(provider, id);
  if (!model) throw new UserError(`Model not found: ${provider}/${id}`);
  if (!models.hasCredentials(provider))
    throw new UserError(`${provider} has no credentials. Add them with: reprise auth login ${provider}`);
  session.setModel(model);
  return model;
}

function limitsOf({ settings }: Agent): object {
  const { maxTurns = 0, maxCost = 0, maxTime = 0 } = settings.current;
  return { maxTurns, maxCost, maxTime };
}

/** What these commands set holds for this process. A client never changes the user's settings file. */
export const CHOICES: RpcCommands = {
  set_model: command({ provider: Text, modelId: Text }, ({ provider, modelId }, { agent }) =>
    select(agent, provider, modelId),
  ),
  get_available_models: command({}, async (_, { agent }) => ({ models: await agent.models.available() })),
  cycle_model: command({}, async (_, { agent, session }) => {
    const { choices, isScoped } = await modelCycle(agent);
    const next = nextModel(session, choices, 1);
    if (!next) return null;
    const model = await select(agent, next.model.provider, next.model.id);
    if (next.thinkingLevel) session.setThinkingLevel(next.thinkingLevel);
    return { model, thinkingLevel: session.thinkingLevel, isScoped };
  }),

  set_thinking_level: command({ level: ThinkingLevel }, ({ level }, { session }) => session.setThinkingLevel(level)),
  get_available_thinking_levels: command({}, (_, { session }) => ({ levels: levelsOf(session) })),
  cycle_thinking_level: command({}, (_, { session }) => {
    if (!session.model?.reasoning) return null;
    const level = nextLevel(session);
    session.setThinkingLevel(level);
    return { level };
  }),

  set_steering_mode: command({ mode: QueueMode }, ({ mode }, { agent }) =>
    agent.settings.override({ steeringMode: mode }),
  ),
  set_follow_up_mode: command({ mode: QueueMode }, ({ mode }, { agent }) =>
    agent.settings.override({ followUpMode: mode }),
  ),
  set_auto_compaction: command({ enabled }, (fields, { agent }) =>
    agent.settings.override({ compaction: { enabled: fields.enabled } }),
  ),
  set_auto_retry: command({ enabled }, (fields, { agent }) =>
    agent.settings.override({ retry: { enabled: fields.enabled } }),
  ),

  set_permission_mode: command({ mode: PermissionMode }, ({ mode }, { session }) => session.setGuards({ mode })),

  get_limits: command({}, (_, { agent }) => limitsOf(agent)),
  set_limits: command({ maxTurns: Amount, maxCost: Amount, maxTime: Amount }, (fields, { agent }) => {
    const limits = Object.entries(fields).filter(([name]) => name in limitsOf(agent));
    agent.settings.override(Object.fromEntries(limits));
    return limitsOf(agent);
  }),
};

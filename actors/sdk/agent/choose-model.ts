import { withProxy } from "../../../events/common/network.ts";
import type { ThinkingLevel } from "../../../events/model.ts";
import { referenceOf } from "../../../events/model.ts";
import { type ModelChoice, ModelRegistry } from "../../../providers/registry.ts";
import type { Settings } from "../../workspace/index.ts";
import type { Session } from "../session/session.ts";
import type { ModelOptions } from "./options.ts";

type Warn = (message: string) => void;

export async function registryFor(
  agentDir: string,
  { httpProxy }: Settings,
  options: ModelOptions,
): Promise<ModelRegistry> {
  const { env = process.env, registry, wireApis = {}, providers = {} } = options;
  const models =
    registry ??
    (await ModelRegistry.open({
      agentDir,
      env: withProxy(env, httpProxy),
    }));
  models.vault.onWaiting ??= options.onWaiting;
  // The setting hides these from the registry, and not from the model's commands.
  if (httpProxy) for (const proxy of [env.http_proxy, env.https_proxy]) models.vault.addProxy(proxy);
  for (const [name, api] of Object.entries(wireApis)) models.registerWireApi(name, api);
  for (const [name, config] of Object.entries(providers)) models.registerProvider(name, config);
  return models;
}

/** The model that the options name, if they name one. */
export async function namedModel(models: ModelRegistry, options: ModelOptions): Promise<ModelChoice | undefined> {
  const { model, provider, apiKey } = options;
  if (typeof model === "object") return { model };
  return model === undefined
    ? undefined
    : models.resolve({ pattern: model, provider, hasOwnKey: apiKey !== undefined });
}

async function usable(models: ModelRegistry, provider: string, id: string): Promise<ModelChoice | undefined> {
  const model = await models.find(provider, id).catch(() => undefined);
  return model && models.hasCredentials(provider) ? { model } : undefined;
}

export async function usualModel(
  models: ModelRegistry,
  settings: Settings,
  options: ModelOptions,
  warn: Warn,
): Promise<ModelChoice | undefined> {
  const { defaultProvider, defaultModel, enabledModels } = settings;
  const saved = defaultProvider && defaultModel ? await usable(models, defaultProvider, defaultModel) : undefined;
  const patterns = options.models ?? enabledModels ?? [];
  const scoped = patterns.length ? await models.scope(patterns, warn) : [];
  const chosen =
    scoped.find(({ model }) => saved && referenceOf(model) === referenceOf(saved.model)) ?? scoped[0] ?? saved;
  if (chosen) return chosen;
  const model =
    (defaultProvider && models.hasCredentials(defaultProvider) && (await models.defaultModel(defaultProvider))) ||
    (await models.defaultModel());
  if (model && defaultModel)
    warn(`The default model ${defaultProvider ?? "?"}/${defaultModel} is not available. Using ${referenceOf(model)}.`);
  return model && { model };
}

/** Gives a session its model and thinking level: the named ones, else its own, else the usual ones. */
export async function equip(
  session: Session,
  models: ModelRegistry,
  settings: Settings,
  options: ModelOptions,
  named: ModelChoice | undefined,
): Promise<void> {
  const warn: Warn = (message) => session.notify("warning", message);
  const own = session.model;
  const kept = own && !named ? await usable(models, own.provider, own.id) : undefined;
  const choice = named ?? kept ?? (await usualModel(models, settings, options, warn));
  if (own && !named && !kept) {
    warn(
      `This session's model ${referenceOf(own)} is not available. ${choice ? `Using ${referenceOf(choice.model)}.` : "There is no other."}`,
    );
  }
  if (choice?.warning) warn(choice.warning);
  if (choice && options.apiKey && (named || options.models))
    models.setRuntimeKey(choice.model.provider, options.apiKey);
  if (choice) session.setModel(choice.model);
  for (const name of settings.fallbackModels ?? []) {
    const [provider = "", ...id] = name.split("/");
    // A local server is not woken just to be checked.
    const isLocal = models.providers().some((other) => other.id === provider && other.isLocal);
    if (!isLocal && !(await usable(models, provider, id.join("/"))))
      warn(`The fallback model ${name} is unknown or has no credentials.`);
  }
  const usualLevel =
    (choice && settings.modelThinkingLevels?.[referenceOf(choice.model)]) ?? settings.defaultThinkingLevel ?? "medium";
  session.setThinkingLevel(
    options.thinking ?? choice?.thinkingLevel ?? session.state.branch.thinkingLevel ?? (usualLevel as ThinkingLevel),
  );
}

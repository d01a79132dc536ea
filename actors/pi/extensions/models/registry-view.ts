import { klona } from "klona/json";
import { messageOf, UserError } from "../../../../events/common/errors.ts";
import type { Fields } from "../../../../events/common/json.ts";
import type { ModelSpec } from "../../../../events/model.ts";
import type { ModelType } from "../../../../providers/catalogue/model.ts";
import type { WireApi } from "../../../../providers/contract.ts";
import type { ModelRegistry, ProviderConfig, ProviderStatus } from "../../../../providers/registry.ts";
import type { Extension } from "../extension.ts";
import type { ExtensionRuntime } from "../runtime.ts";
import { callModel, type Streamer } from "./calls.ts";
import type { Models } from "./models.ts";
import { streamApi } from "./stream-api.ts";
import type { VirtualModel } from "./virtual-models.ts";

type Methods = Record<string, (...args: never[]) => unknown>;

/** The names under which Pi exports its wire APIs, less the `Api` or `stream`. */
const API_NAMES = {
  anthropicMessages: "anthropic-messages",
  openAICompletions: "openai-completions",
  openAIResponses: "openai-responses",
  azureOpenAIResponses: "azure-openai-responses",
  googleGenerativeAI: "google-generative-ai",
  googleVertex: "google-vertex",
  mistralConversations: "mistral-conversations",
  bedrockConverseStream: "bedrock-converse-stream",
};

function callsOf(models: Models, builtIn: (model: ModelSpec) => string | undefined): Methods {
  const stream: Streamer = (model, context, options) =>
    callModel(() => models.routeTo(model, options, builtIn(model)), model, context, options);
  const complete = (...args: Parameters<Streamer>): unknown => stream(...args).result();
  return { stream, streamSimple: stream, complete, completeSimple: complete };
}

function find(models: Models, type: ModelType, provider: string, id: string): ModelSpec | undefined {
  return klona(models.list(type, provider).find((model) => model.id === id));
}

/** The exports of `pi-ai` that need the agent's models. */
export function aiExportsOf(models: Models): Fields {
  const apis = Object.entries(API_NAMES).map(([name, api]) => [
    `${name}Api`,
    (): Methods => callsOf(models, () => api),
  ]);
  const getModel = (provider: string, id: string): unknown => find(models, "chat", provider, id);
  const getModels = (provider: string): unknown => klona(models.list("chat", provider));
  const getProviders = (): unknown => models.registry.providers().map(({ id }) => id);
  return {
    ...callsOf(models, ({ api }) => api),
    ...Object.fromEntries(apis),
    ...{ getModel, getModels, getProviders },
    ...{ getBuiltinModel: getModel, getBuiltinModels: getModels, getBuiltinProviders: getProviders },
    getEnvApiKey: (provider: string) =>
      process.env[models.registry.providers().find(({ id }) => id === provider)?.keyVariable ?? ""],
  };
}

export function providerMethods(runtime: ExtensionRuntime, caller: () => Extension | undefined): Methods {
  const { models } = runtime.home;
  return {
    registerProvider(provider: string, given: ProviderConfig & { streamSimple?: Streamer }): void {
      if (typeof provider !== "string")
        throw new UserError("reprise takes a provider as a name and a config, not as an object.");
      const owner = caller();
      const { streamSimple, ...config } = given;
      if (streamSimple && !config.api)
        throw new UserError(`The provider ${provider} has a streamSimple, and needs an api.`);
      const streamer: Streamer | undefined =
        streamSimple && owner
          ? (...args): ReturnType<Streamer> => runtime.run(owner, () => streamSimple(...args))
          : streamSimple;
      const loadApi = streamer && (async (): Promise<WireApi> => streamApi(streamer));
      models.register({ owner, provider, config, api: config.api, loadApi });
    },
    registerVirtualModel: (model: VirtualModel) =>
      runtime.virtualModels.set(caller() as Extension, model.provider, model.id, model),
    unregisterVirtualModel: (provider: string, id: string) =>
      runtime.virtualModels.set(caller() as Extension, provider, id),
    unregisterProvider: (name: string) => models.unregister(({ provider }) => provider === name),
  };
}

/** `ctx.modelRegistry`. */
export function registryView(runtime: ExtensionRuntime): Methods {
  const { models } = runtime.home;
  const hasConfiguredAuth = ({ provider }: ModelSpec): boolean => models.registry.hasCredentials(provider);
  const statusOf = (provider: string): ProviderStatus | undefined =>
    models.registry.providers().find(({ id }) => id === provider);
  const available = (type: ModelType = "chat", provider?: string): ModelSpec[] => {
    const ids = provider ? [provider] : models.registry.providers().map(({ id }) => id);
    return klona(ids.flatMap((id) => (models.registry.hasCredentials(id) ? models.list(type, id) : [])));
  };
  const getApiKeyForProvider = (provider: string): Promise<string | undefined> =>
    models.registry.keyOf(provider).catch(() => undefined);
  const calls = callsOf(models, () => undefined);
  return {
    ...calls,
    ...providerMethods(runtime, () => runtime.running()),
    hasConfiguredAuth,
    getApiKeyForProvider,
    refresh: () => models.refresh(),
    getError: () => undefined,
    getAll: () => klona(models.list()),
    getAvailable: () => available(),
    find: (provider: string, id: string) => find(models, "chat", provider, id),
    findOfType: find.bind(undefined, models),
    getModelOfType: find.bind(undefined, models),
    getModelsOfType: (type: ModelType, provider?: string) => klona(models.list(type, provider)),
    getAvailableOfType: async (type: ModelType, provider?: string) => available(type, provider),
    classify: (...args: Parameters<ModelRegistry["classify"]>) => models.registry.classify(...args),
    getApiKey: ({ provider }: ModelSpec) => getApiKeyForProvider(provider),
    getApiKeyAndHeaders: (model: ModelSpec) =>
      models.accessTo(model).then(
        ({ apiKey, headers, baseUrl }) => ({ ok: true, apiKey, headers, baseUrl }),
        (error) => ({ ok: false, error: messageOf(error) }),
      ),
    async getProviderAuth(provider: string): Promise<Fields | undefined> {
      const [model] = models.list("chat", provider);
      if (!model || !hasConfiguredAuth(model)) return undefined;
      const { apiKey, headers, baseUrl } = await models.accessTo(model);
      return { auth: { apiKey, headers, baseUrl }, source: statusOf(provider)?.source };
    },
    getProvider(id: string): Fields | undefined {
      const status = statusOf(id);
      return status && { id, name: status.name, getModels: () => klona(models.list("chat", id)), ...calls };
    },
    getProviderAuthStatus: (provider: string) => ({
      configured: models.registry.hasCredentials(provider),
      label: statusOf(provider)?.source,
    }),
    getProviderDisplayName: (provider: string) => statusOf(provider)?.name ?? provider,
    isUsingOAuth: ({ provider }: ModelSpec) => statusOf(provider)?.authType === "oauth",
    getRegisteredNativeProvider: () => undefined,
    getRegisteredProviderIds: () => [...new Set(models.registrations.map(({ provider }) => provider))],
    getRegisteredProviderConfig: (name: string) =>
      models.registrations.findLast(({ provider }) => provider === name)?.config,
  };
}
